"""Pictures of gaze: a scan path over its areas, and fixations against words in time."""

from collections.abc import Callable

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from mmtk.core.errors import UserError
from mmtk.core.gaze import TASK, Area, Event
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.transcription import Label
from mmtk.gaze.areas import boxes_at, corners_of
from mmtk.report.figures import drawing, saved

# With more than these, names and numbers would only cover one another.
_MOST_NAMES = 150
_NO_AREA = "(no area)"


def draw_scan_path(title: str, fixations: list[Event], areas: list[Area]) -> Figure:
    """A disc's area goes with the fixation's length and its colour with the time. A moving area shows its track."""
    rows = np.array([event[1:5] for event in fixations if event.x + event.y < np.inf]).reshape(-1, 4)
    if not len(rows):
        raise UserError(f"{title} has no fixation with a position")
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes, first, last = figure.subplots(), rows[0, 0], rows[:, 1].max()
    shown = [area for area in areas if area.times[0] < last and area.times[-1] > first]
    outlines = []
    for area in shown:
        boxes = boxes_at(area, np.clip(area.times, first, last))
        outlines.append(corners_of(area, boxes[:1])[0])
        if len(shown) <= _MOST_NAMES:
            axes.text(boxes[0, 0], boxes[0, 1], f" {area.name}", va="top", color="0.3")
        if np.ptp(boxes, axis=0).any():
            axes.plot(*((boxes[:, :2] + boxes[:, 2:]) / 2).T, ":", color="0.5")
    axes.add_collection(PolyCollection(outlines, facecolors="#00000010", edgecolors="0.5"))
    axes.plot(*rows[:, 2:].T, color="0.4", lw=0.6)
    sizes = 600 * np.minimum((rows[:, 1] - rows[:, 0]) / TICKS_PER_SECOND, 2)
    discs = axes.scatter(rows[:, 2], rows[:, 3], s=sizes, c=rows[:, 0] / TICKS_PER_SECOND, alpha=0.6, zorder=2)
    for number, (x, y) in enumerate(rows[:, 2:] if len(rows) <= _MOST_NAMES else [], 1):
        axes.text(x, y, str(number), ha="center", va="center", size=7)
    axes.set(title=title, xlabel="x (pixels)", ylabel="y (pixels)")
    axes.set_aspect("equal", "datalim")
    axes.invert_yaxis()
    figure.colorbar(discs, label="time (s)")
    return figure


def draw_fixations(title: str, fixations: list[Event], words: list[Label]) -> Figure:
    """A row for each area. Fixations that are most likely about the task stand out."""
    if not fixations:
        raise UserError(f"{title} has no fixation")
    bars: dict[str, list[Event]] = {}
    for event in fixations:
        for name in event.areas or [_NO_AREA]:
            bars.setdefault(name, []).append(event)
    names = sorted(bars, key=lambda name: (-len(bars[name]), name))[:_MOST_NAMES]
    names.sort()
    figure = Figure(figsize=(10, 2 + 0.22 * len(names)), layout="constrained")
    axes = figure.subplots()
    for row, name in enumerate(names):
        colours = ["C1" if e.roles and e.roles[TASK] == max(e.roles) else "C0" for e in bars[name]]
        axes.broken_barh(
            [(seconds(e.start), seconds(e.end - e.start)) for e in bars[name]], (row - 0.35, 0.7), fc=colours
        )
    spans = [(seconds(word.start or 0), seconds((word.end or 0) - (word.start or 0))) for word in words]
    axes.broken_barh(spans, (-0.5, len(names)), fc="#00000012", ec="#00000030", lw=0.5, zorder=0)
    if 0 < len(words) <= _MOST_NAMES:
        middles = [start + length / 2 for start, length in spans]
        axes.secondary_xaxis("top").set_xticks(middles, [word.name for word in words], rotation=60, ha="left")
    axes.set_yticks(range(len(names)), names)
    axes.set(title=title, xlabel="time (s)", ylim=(len(names) - 0.5, -0.5))
    return figure


def picture(draw: Callable[[], Figure], kind: str) -> bytes:
    with drawing():
        return saved(draw(), kind)
