"""From a tracker's samples of one eye or two to one trace, and from labelled samples to events."""

from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.gaze import BLINK, EVENT_KINDS, FIXATION, GAP_STEPS, LOST, SACCADE, Block, Event, usual_step
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.gaze.detection import BLINKING, FIXATING, MOVING, covered, runs_of

RATES = (5, 20000)
LONGEST_BLINK = 0.5
# A loss no longer than this, across which the eye stays put, is the tracker's and not a blink.
_LONGEST_DROPOUT, _DROPOUT_DEGREES = 0.05, 1.5


class Trace(NamedTuple):
    bounds: np.ndarray  # in ticks from the start of the block: each sample's start, and the end of the last
    points: np.ndarray  # a row of x and one of y, in degrees
    pupil: np.ndarray
    lost: np.ndarray
    rate: float
    degrees_per_pixel: float


def make_trace(block: Block, eye: str, degrees_per_pixel: float, rate: float | None) -> Trace:
    times = _spread_ties(block.times - block.start)
    step = usual_step(times) or 1 / (rate or 1000)
    if not RATES[0] <= round(1 / step) <= RATES[1]:
        cause = f"its samples are {step:.3g} s apart, and the rate must be from {RATES[0]} to {RATES[1]} Hz"
        raise UserError(cause, remedy="check --rate and --time-unit")
    rows = _one_eye(block.eyes, eye)
    # One lost sample stands for all that a gap in the times leaves out.
    if len(gaps := np.flatnonzero(np.diff(times) > GAP_STEPS * step) + 1):
        times, rows = np.insert(times, gaps, times[gaps - 1] + step), np.insert(rows, gaps, np.nan, axis=0)
    edges = np.append(times, times[-1] + step)
    points, lost = np.multiply(rows[:, :2].T, degrees_per_pixel, order="C"), np.isnan(rows[:, 0] + rows[:, 1])
    if lost.all():
        points[:] = 0
    elif lost.any():
        firsts, ends = runs_of(lost)
        before, after = np.maximum(firsts - 1, 0), np.minimum(ends, len(lost) - 1)
        shifts = np.hypot(*(points[:, after] - points[:, before]))
        blinks = (edges[ends] - edges[firsts] > _LONGEST_DROPOUT) | (shifts > _DROPOUT_DEGREES)
        anchors = np.union1d(before, after)
        anchors = anchors[~lost[anchors]]
        for row in points:
            row[lost] = np.interp(times[lost], times[anchors], row[anchors])
        lost = covered(firsts[blinks], ends[blinks], len(lost))
    bounds = np.rint(edges * TICKS_PER_SECOND).astype(np.int64)
    return Trace(bounds, points, rows[:, 2], lost, 1 / step, degrees_per_pixel)


def _spread_ties(times: np.ndarray) -> np.ndarray:
    """Samples with one stamp keep their order, and share the usual step to the next stamp."""
    is_new = np.diff(times, prepend=-np.inf) > 0
    if is_new.all() or is_new.sum() < 2:
        return times
    firsts = np.flatnonzero(is_new)
    sizes, steps = np.diff(firsts, append=len(times)), np.diff(times[firsts])
    shares = np.minimum(np.append(steps, np.inf), np.median(steps)) / sizes
    return np.asarray(times + (np.arange(len(times)) - np.repeat(firsts, sizes)) * np.repeat(shares, sizes))


def _one_eye(eyes: dict[str, np.ndarray], eye: str) -> np.ndarray:
    """The mean of both eyes. Where one is lost, their difference nearby stands in, so that gaze does not jump."""
    if eye != "both" and set(eyes) != {""}:
        if eye not in eyes or np.isnan(eyes[eye][:, 0]).all():
            raise UserError(f"has no samples of the {eye} eye", remedy="leave out --eye")
        return eyes[eye]
    if "left" not in eyes or "right" not in eyes:
        return next(iter(eyes.values()))
    left, right = eyes["left"], eyes["right"]
    halves, places = (right - left) / 2, np.arange(len(left))
    for column in halves.T:
        known = ~np.isnan(column)
        column[~known] = np.interp(places[~known], places[known], column[known]) if known.any() else 0
    return np.where(np.isnan(left), right - halves, left + halves)


def events_of(trace: Trace, labels: np.ndarray) -> list[Event]:
    firsts = np.flatnonzero(np.diff(labels, prepend=-1))
    ends = np.append(firsts[1:], len(labels))
    kinds, points = labels[firsts], trace.points
    # A movement starts from the sample before its first, and comes to rest on the one after its last.
    margin = kinds != FIXATING
    origins, targets = np.maximum(firsts - margin, 0), np.minimum(ends - 1 + margin, len(labels) - 1)
    amplitudes = np.hypot(*(points[:, targets] - points[:, origins]))
    places = np.where(kinds == MOVING, points[:, targets], np.add.reduceat(points, firsts, axis=1) / (ends - firsts))
    seen = trace.pupil > 0
    with np.errstate(invalid="ignore"):
        pupils = np.add.reduceat(np.where(seen, trace.pupil, 0), firsts) / np.add.reduceat(seen, firsts, dtype=int)
    values = np.column_stack([*places / trace.degrees_per_pixel, amplitudes, pupils]).round(3)
    values[kinds == BLINKING] = np.nan
    starts, stops = trace.bounds[firsts], trace.bounds[ends]
    unseen = np.add.reduceat(np.diff(trace.bounds) * trace.lost, firsts)
    names = [
        LOST if is_long else EVENT_KINDS[kind]
        for kind, is_long in zip(kinds.tolist(), unseen > LONGEST_BLINK * TICKS_PER_SECOND, strict=True)
    ]
    rows = zip(names, starts.tolist(), stops.tolist(), values.tolist(), strict=True)
    return [Event(name, start, stop, *measures) for name, start, stop, measures in rows]


def reported_events(block: Block, eye: str, degrees_per_pixel: float) -> list[Event]:
    """The tracker's own events. Of two eyes, the one that fixates longer is taken."""
    if not block.reported:
        return []
    if eye == "both" or "" in block.reported:
        eye = max(block.reported, key=lambda e: sum(v.end - v.start for v in block.reported[e] if v.kind == FIXATION))
    if eye not in block.reported:
        raise UserError(f"has no events of the {eye} eye", remedy="leave out --eye")
    events: list[Event] = []
    for event in sorted(block.reported[eye], key=lambda event: (event.start, -event.end)):
        last = events[-1] if events else None
        if last and event.kind == BLINK and event.start < last.end:
            # EyeLink wraps each blink in a saccade, which is the movement of the lid.
            events[-1] = Event(BLINK, last.start, max(last.end, event.end))
            continue
        if last and last.kind == event.kind == FIXATION:
            events[-1] = last._replace(end=min(last.end, event.start))
            if event.start - last.end <= 0.15 * TICKS_PER_SECOND:
                length = round(float(np.hypot(event.x - last.x, event.y - last.y)) * degrees_per_pixel, 3)
                events.append(Event(SACCADE, events[-1].end, event.start, event.x, event.y, length))
        events.append(event)
    return events
