"""Mutual information between what is looked at and what is said, from couples of a look and a word with a weight."""

from collections.abc import Iterable

import numpy as np

from mmtk.core.gaze import Event
from mmtk.core.intervals import IntervalIndex
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.transcription import Label

_INSTANT = TICKS_PER_SECOND / 100
_BEST_LEAD, _LEAD_TOLERANCE = 0.8, 1.4
# An area, the area that a word names, how many such couples there are, and their weight.
Couple = tuple[int, int, float, float]


def mutual_information(couples: Iterable[Couple], size: int, literal: bool = False) -> float:
    """Bits. A seen cell has its couples' weight over the number of all couples, and unseen cells share what is left.

    Taken literally, that makes nothing but mismatches as informative as nothing but matches. So a cell without weight
    counts as unseen, unless `literal` is set.
    """
    counts, joint = np.zeros((size, size)), np.zeros((size, size))
    for looked, named, count, weight in couples:
        counts[looked, named] += count
        joint[looked, named] += count * weight
    if not counts.any():
        return 0.0
    joint /= counts.sum()
    unseen = (counts if literal else joint) == 0
    unseen |= ~unseen.any()
    joint += unseen * max(0.0, 1 - joint.sum()) / unseen.sum()
    cells = joint > 0
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return max(0.0, float(joint[cells] @ np.log2(joint[cells] / independent[cells])))


def naming_weight(lead: float) -> float:
    return max(0.0, 1 - abs(lead - _BEST_LEAD) / _LEAD_TOLERANCE)


def find_couples(
    fixations: list[Event], words: list[Label], named: dict[str, set[str]], areas: dict[str, int]
) -> tuple[list[Couple], list[Couple]]:
    """Mediating attention couples a word with the looks during it, and object naming with those that lead it."""
    index = IntervalIndex([fixation[1:3] for fixation in fixations])
    attention: list[Couple] = []
    naming: list[Couple] = []
    for name, start, end, *_ in words:
        if start is None or end is None or not (meant := named.get(name.casefold())):
            continue
        earliest = start - round((_BEST_LEAD + _LEAD_TOLERANCE) * TICKS_PER_SECOND)
        during, leading = index.meeting(start, end), index.starting(earliest, start)
        for fixation in fixations[min(during.start, leading.start) : during.stop]:
            overlap = min(end, fixation.end) - max(start, fixation.start)
            for area, share in fixation.areas.items():
                if area in areas:
                    # Of the areas that a word may name, the one looked at is taken to be meant.
                    cell, match = (areas[area], areas[area if area in meant else min(meant)]), area in meant
                    if overlap > 0:
                        attention.append((*cell, share * overlap / _INSTANT, match))
                    if earliest <= fixation.start < start:
                        naming.append((*cell, share, match * naming_weight(seconds(start - fixation.start))))
    return attention, naming
