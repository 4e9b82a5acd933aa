"""Scores readings against the truth. Labels of one term are not independent, so intervals are bootstrapped by term."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from mmtk.core.dictionary import Dictionary
from mmtk.core.intervals import most_overlapping
from mmtk.formats.results import Result
from mmtk.ink.readings import Placed, Reading, Truth
from mmtk.ink.spellings import key_of
from mmtk.language.g2p.model import Phones
from mmtk.scoring.edit_distance import edit_distance
from mmtk.scoring.intervals import bootstrap
from mmtk.scoring.significance import mcnemar
from mmtk.search.lexicon import spoken_phones

_MOST_REFERENCES = 64


class Case(NamedTuple):
    """A label that no reading overlaps has an empty one, and a reading of no label has an empty truth."""

    truth: Truth
    reading: Reading

    @property
    def misspelt(self) -> bool:
        return key_of(self.reading.written) != key_of(self.truth.written)

    @property
    def wrong(self) -> bool:
        return self.misspelt or key_of(self.reading.expansion) != key_of(self.truth.expansion)


def pair_up(truths: list[Truth], readings: list[Placed]) -> tuple[list[Case], list[Case]]:
    """The true labels of the meetings that were read, and the readings that are left over."""
    by_meeting = defaultdict(list)
    for placed in readings:
        by_meeting[placed.meeting].append(placed)
    found = [
        (truth, most_overlapping(truth, by_meeting[truth.meeting])) for truth in truths if truth.meeting in by_meeting
    ]
    used = {placed for _, placed in found}
    extra = [Case(Truth(*placed[:3], ""), placed.reading) for placed in readings if placed not in used]
    return [Case(truth, placed.reading if placed else Reading("")) for truth, placed in found], extra


def reference_pronunciations(term: str, dictionary: Dictionary) -> list[Phones]:
    words = product(*([spoken_phones(p.phones) for p in dictionary.lookup(word)] for word in term.split()))
    return [sum(parts, ()) for parts, _ in zip(words, range(_MOST_REFERENCES), strict=False)]


def _phone_errors(phones: Phones, references: list[Phones]) -> tuple[int, int]:
    return min((edit_distance(reference, phones), len(reference)) for reference in references)


class Scorer:
    def __init__(self, system: str, seed: int) -> None:
        self.system, self.seed = system, seed

    def _row(
        self,
        condition: str,
        metric: str,
        counts: Iterable[tuple[Case, float, float]],
        statistic: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> Iterator[Result]:
        """Each case has a part and a whole."""
        by_term, size = defaultdict[str, np.ndarray](lambda: np.zeros(2)), 0
        for case, part, whole in counts:
            by_term[key_of(case.truth.term or case.reading.term)] += (part, whole)
            size += 1
        if size:
            percent = statistic or (lambda sums: 100 * sums[0] / np.maximum(sums[1], 1e-9))
            estimate = bootstrap(np.array(list(by_term.values())), percent, self.seed)
            yield Result(condition, self.system, metric, *estimate[:3], str(size))

    def share(
        self, condition: str, metric: str, cases: Iterable[Case], test: Callable[[Case], float]
    ) -> Iterator[Result]:
        return self._row(condition, metric, ((case, test(case), 1) for case in cases))

    def labels(self, cases: list[Case], known: Dictionary | None) -> Iterator[Result]:
        full, short = ([case for case in cases if bool(case.truth.expansion) == side] for side in (False, True))
        groups = {
            "all": cases,
            "in full": full,
            "abbreviated": short,
            "unspoken": [c for c in cases if not c.truth.said],
        }
        if known:
            groups["new words"] = [c for c in full if not all(map(known.lookup, c.truth.written.split()))]
            groups["known words"] = [c for c in full if all(map(known.lookup, c.truth.written.split()))]
        for name, group in groups.items():
            yield from self.share(f"spelling: {name}", "error", group, lambda case: case.misspelt)
        for name in ("all", "in full"):
            yield from self.share(f"spelling and meaning: {name}", "error", groups[name], lambda case: case.wrong)
        yield from self.share("abbreviations: spelt and expanded", "right", short, lambda case: not case.wrong)
        yield from self.share("abbreviations: expanded", "right", short, _right_term)

    def enrolments(self, cases: list[Case], extra: list[Case]) -> Iterator[Result]:
        if enrolled := [case for case in cases + extra if case.reading.enrolled]:
            yield from self.share(
                "enrolments: wrong", "percent", enrolled, lambda c: not (c.truth.said and _right_term(c))
            )
            spoken = [case for case in cases if case.truth.said]
            yield from self.share(
                "enrolments: of spoken labels, rightly",
                "percent",
                spoken,
                lambda c: c.reading.enrolled and _right_term(c),
            )

    def late_speech(self, cases: list[Case]) -> Iterator[Result]:
        if late := [case for case in cases if case.reading.before_late_speech]:
            before = [key_of(case.reading.before_late_speech) != key_of(case.truth.written) for case in late]
            repaired = sum(was and not case.misspelt for was, case in zip(before, late, strict=True))
            broken = sum(case.misspelt and not was for was, case in zip(before, late, strict=True))
            for name, count in (("repaired", repaired), ("broken", broken)):
                yield Result(f"late speech: {name}", self.system, "labels", float(count), None, None, str(len(late)))

    def coherence(self, cases: list[Case]) -> Iterator[Result]:
        """How often a label that was said has a higher coherence than one that was not."""
        full = [case for case in cases if not case.truth.expansion]
        unsaid = np.array([case.reading.coherence for case in full if not case.truth.said])
        if (unsaid.all() and len(unsaid)) or np.count_nonzero(unsaid) > len(unsaid) / 2:
            said = [case for case in full if case.truth.said]
            yield from self.share(
                "coherence: said above unsaid",
                "percent",
                said,
                lambda c: float(np.mean(np.sign(c.reading.coherence - unsaid)) + 1) / 2,
            )

    def pronunciations(self, cases: list[Case], dictionary: Dictionary) -> Iterator[Result]:
        """Of the spoken labels that were written in full, and that the dictionary has."""
        scored = [
            (case, [_phone_errors(phones, references) for phones in case.reading.pronunciations or [()]])
            for case in cases
            if case.truth.said and not case.truth.expansion
            if (references := reference_pronunciations(case.truth.term, dictionary))
        ]
        yield from self._row("phones: first", "error", ((case, *own[0]) for case, own in scored))
        yield from self._row("phones: best of the list", "error", ((case, *min(own)) for case, own in scored))
        yield from self._row(
            "phones: mean of the list",
            "error",
            ((c, np.mean(own, axis=0)[0], np.mean(own, axis=0)[1]) for c, own in scored),
        )
        yield from self._row("pronunciations: first", "right", ((case, not own[0][0], 1) for case, own in scored))

    def against(self, cases: list[Case], baseline: list[Case], name: str) -> Iterator[Result]:
        pairs = list(zip(cases, baseline, strict=True))
        counts = ((case, case.misspelt, other.misspelt) for case, other in pairs)
        yield from self._row(
            f"spelling errors cut: against {name}",
            "percent",
            counts,
            lambda sums: 100 * (sums[1] - sums[0]) / np.maximum(sums[1], 1),
        )
        gained, lost = (sum(a.misspelt < b.misspelt for a, b in order) for order in (pairs, [p[::-1] for p in pairs]))
        yield Result(
            f"McNemar: against {name}",
            self.system,
            "p, percent",
            100 * mcnemar(gained, lost),
            None,
            None,
            str(gained + lost),
        )


def _right_term(case: Case) -> bool:
    return key_of(case.reading.term) == key_of(case.truth.term)
