"""The beams of -t f [i l]: f, then wider by i each time that no path ends, up to l."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from mmtk.htk.command import Command, MisuseError
from mmtk.search.options import Pruning

BEAM_FLAG = {"t": "f [f f]  beam, the step by which to widen it, and its limit [none]"}
_MOST_STEPS = 1000


@dataclass(frozen=True)
class SteppedPruning(Pruning):
    step: float = 0.0
    limit: float = 0.0

    def widening(self) -> Iterator[Pruning]:
        yield self
        steps = int(min(max(self.limit - self.beam, 0) / self.step, _MOST_STEPS)) if self.step > 0 else 0
        yield from (replace(self, beam=self.beam + index * self.step) for index in range(1, steps + 1))


def beams_of(command: Command, max_active: int = 0) -> SteppedPruning:
    if len(rest := command.values("t")[1:]) == 1:
        raise MisuseError("-t takes one number or three")
    step, limit = map(float, rest or ("0", "0"))
    return SteppedPruning(command.number("t", 0) or math.inf, max_active, step=step, limit=limit)
