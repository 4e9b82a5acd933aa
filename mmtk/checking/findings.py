"""Problems of one sort, and how they are shown."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError

Severity = Literal["error", "warning"]
_SHOWN_IN_A_WARNING, _SHOWN_IN_AN_ERROR = 3, 20


def _with_remedy(fault: UserError) -> UserError:
    fault.remedy = fault.remedy or ("correct that line" if fault.line else "check the file and its name")
    return fault


@dataclass(frozen=True)
class Finding:
    """An error is something that cannot be used as it is. A warning can, but is probably not what was meant.

    Only the subjects that are shown get described, so a hundred thousand cost little more than ten.
    """

    severity: Severity
    topic: str
    subjects: Collection[Any]
    describe: Callable[[Any], UserError] = _with_remedy

    def __len__(self) -> int:
        return len(self.subjects)

    def problems(self, most: int | None = None) -> Iterator[UserError]:
        return map(self.describe, islice(self.subjects, most))

    def text(self, most: int | None) -> str:
        """A heading and a line for each problem. A remedy that they share stands once."""
        shown = list(self.problems(most))
        remedy = shown[0].remedy if len(shown) > 1 and len({problem.remedy for problem in shown}) == 1 else ""
        lines = [str(problem).removesuffix(f"; {remedy}" if remedy else "") for problem in shown]
        lines += [f"and {len(self) - len(shown):,} more"] * (len(shown) < len(self))
        return "\n  ".join([f"{self.topic} ({len(self):,})", *lines, *[f"remedy: {remedy}"] * bool(remedy)])

    def as_error(self) -> UserError:
        return next(self.problems()) if len(self) == 1 else UserError(self.text(_SHOWN_IN_AN_ERROR))


def warn(batch: Batch, findings: Iterable[Finding]) -> None:
    for finding in filter(None, findings):
        batch.say(f"warning: {next(finding.problems()) if len(finding) == 1 else finding.text(_SHOWN_IN_A_WARNING)}")


def fail(batch: Batch, finding: Finding) -> None:
    """For a finding whose subjects are utterances."""
    for utterance in finding.subjects:
        batch.fail(utterance, finding.describe(utterance))
