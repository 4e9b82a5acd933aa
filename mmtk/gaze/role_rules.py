"""Gives fixations their roles by rule, from the true words and the changes of the display."""

import numpy as np

from mmtk.core.gaze import INDEPENDENT, REACTIVE, TASK, Event, fixations_of
from mmtk.core.intervals import IntervalIndex
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import Label

_NAMING_WINDOW, _REACTION_WINDOW = 1.5 * TICKS_PER_SECOND, 1.0 * TICKS_PER_SECOND


def label_by_rules(
    events: list[Event], words: list[Label], named: dict[str, set[str]], updates: list[Label]
) -> np.ndarray:
    """Each fixation's role. It is reactive if it lands on an area that has just changed, and about the task if a word
    for its area overlaps it or starts near its onset.
    """
    fixations = fixations_of(events)
    index, roles = IntervalIndex([fixation[1:3] for fixation in fixations]), np.full(len(fixations), INDEPENDENT)

    def mark(role: int, areas: set[str], places: range) -> None:
        roles[[place for place in places if not areas.isdisjoint(fixations[place].areas)]] = role

    for name, start, end, *_ in words:
        if start is not None and end is not None and (areas := named.get(name.casefold())):
            mark(TASK, areas, index.meeting(start, end))
            mark(TASK, areas, index.starting(start - _NAMING_WINDOW, start + _NAMING_WINDOW + 1))
    for name, start, *_ in updates:
        if start is not None:
            mark(REACTIVE, {name}, index.starting(start, start + _REACTION_WINDOW + 1))
    return roles
