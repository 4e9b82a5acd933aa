"""Eye-movement events while the samples arrive.

The ordinary detector runs on the last few seconds. All but its newest labels are then fixed, and never revised.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.gaze import FIXATION, Block, Event, usual_step
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.gaze.detection import Settings
from mmtk.gaze.recordings import Options, from_top_left, label_samples, shifted
from mmtk.gaze.samples import Trace, events_of, make_trace

STEP_SECONDS = 0.1
_WINDOW_SECONDS = 4.0
# A label may hang on what follows it, as that of a saccade's start does on its peak.
_UNSETTLED = TICKS_PER_SECOND // 10


class Progress(NamedTuple):
    ended: list[Event]
    fixation: Event | None  # under way, and cut off at `time`
    time: int
    screen: tuple[float, float] | None


def follow_gaze(blocks: Iterable[Block], options: Options, settings: Settings) -> Iterator[Progress]:
    """Time 0 is that of the first sample, before the options' offset."""
    follower = None
    for block in blocks:
        follower = follower or _Follower(block, options, settings)
        follower.add(block)
        yield follower.advance(_UNSETTLED)
    if follower:
        yield follower.advance(0)


class _Follower:
    def __init__(self, first: Block, options: Options, settings: Settings) -> None:
        if options.eye != "both" and not {options.eye, ""} & set(first.eyes):
            raise UserError(f"has no samples of the {options.eye} eye", remedy="leave out --eye")
        self._options, self._settings, self._degrees = options, settings, options.degrees_per_pixel or 1.0
        self._size = round(_WINDOW_SECONDS / usual_step(first.times)) + 1
        self._window = first._replace(start=first.times[0], times=first.times[:0], eyes={})
        # Labels are fixed until `_fixed`. The last of them is `_kind`, and has been so from `_since` on.
        self._fixed = self._since = self._kind = 0

    def add(self, block: Block) -> None:
        old, chosen = self._window, self._options.eye
        eyes = {"": block.eyes[chosen]} if chosen in block.eyes else block.eyes
        eyes = {eye: np.concatenate([old.eyes.get(eye, rows[:0]), rows])[-self._size :] for eye, rows in eyes.items()}
        self._window = old._replace(times=np.concatenate([old.times, block.times])[-self._size :], eyes=eyes)

    def advance(self, unsettled: int) -> Progress:
        trace = make_trace(self._window, "both", self._degrees, self._options.rate)
        bounds, labels = trace.bounds, label_samples(trace, self._options, self._settings)
        # The middles of the samples, as their bounds may move by a rounding.
        middles = (bounds[:-1] + bounds[1:]) // 2
        since, fixed, settled = np.searchsorted(middles, [self._since, self._fixed, bounds[-1] - unsettled]).tolist()
        if settled <= fixed and unsettled:
            return self._progress([], None)
        labels[since:fixed] = self._kind
        # One sample more, with a label of its own, gives the first event the place that it started from.
        first = max(since - 1, 0)
        labels[first:since] = labels[since] == 0
        rest = Trace(bounds[first:], trace.points[:, first:], trace.pupil[first:], trace.lost[first:], *trace[4:])
        events = events_of(rest, labels[first:])[since - first :]
        events[0] = events[0]._replace(start=self._since)
        self._fixed, self._kind = int(bounds[settled]), int(labels[settled - 1])
        if not unsettled:
            return self._progress(events, None)
        *ended, current = [event for event in events if event.start < self._fixed] or events[:1]
        self._since = current.start
        return self._progress(ended, current._replace(end=self._fixed) if current.kind == FIXATION else None)

    def _progress(self, ended: list[Event], fixation: Event | None) -> Progress:
        shift, screen = round(self._options.offset * TICKS_PER_SECOND), self._window.screen
        ended, under_way = (
            from_top_left(shifted(events, shift), self._options.origin, screen)
            for events in (ended, [fixation] if fixation else [])
        )
        return Progress(ended, under_way[0] if under_way else None, max(0, self._fixed + shift), screen)
