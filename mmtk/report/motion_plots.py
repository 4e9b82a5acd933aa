"""Pictures of a track with its labels, and of the poses that a model has learnt."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mmtk.core.errors import UserError
from mmtk.core.time import seconds
from mmtk.core.track import Audio, Track
from mmtk.core.transcription import Label
from mmtk.formats.tiers import spans_of
from mmtk.recogniser.poses import Pose
from mmtk.report.figures import drawing, saved

MOST_LINES = 12
MOST_POSES = 2000
_POINTS_ACROSS = 2000
_LETTERS_ACROSS = 130
_FILLS = matplotlib.colormaps["Set3"]


class Stretch(NamedTuple):
    """In seconds."""

    start: float
    end: float


def plot_track(
    content: Audio | Track,
    title: str,
    numbers: Sequence[int],
    rows: Sequence[tuple[str, list[Label]]],
    stretch: Stretch,
    image_format: str,
) -> bytes:
    """Lines for a few dimensions, and for more an image of each one's deviation from its mean. Labels go below.

    `numbers` name the dimensions, if those are a choice from a wider track.
    """
    is_audio = isinstance(content, Audio)
    frames, step = (
        (content.samples[:, None], 1 / content.rate)
        if isinstance(content, Audio)
        else (content.frames, seconds(content.period))
    )
    end = min(stretch.end, len(frames) * step)
    first = int(stretch.start / step)
    frames = frames[first : int(np.ceil(end / step))]
    if not len(frames) or end <= stretch.start:
        raise UserError(f"ends at {end:g} s, so there is nothing to draw")
    # A long track is drawn from the extremes or means of short runs, which looks the same.
    starts = np.arange(0, len(frames), -(-len(frames) // _POINTS_ACROSS))
    with drawing():
        figure = Figure(figsize=(11, 3.6 + 0.35 * len(rows)), layout="constrained")
        panels = figure.subplots(
            1 + bool(rows), sharex=True, squeeze=False, height_ratios=[9, len(rows)][: 1 + bool(rows)]
        )[:, 0]
        if frames.shape[1] > MOST_LINES:
            _draw_image(panels[0], frames, starts, first * step, (first + len(frames)) * step)
        else:
            extremes = np.stack([extreme.reduceat(frames, starts) for extreme in (np.minimum, np.maximum)], axis=1)
            lines = panels[0].plot(np.repeat((first + starts) * step, 2), extremes.reshape(2 * len(starts), -1), lw=0.8)
            if not is_audio:
                figure.legend(
                    lines, list(map(str, numbers or range(1, len(lines) + 1))), loc="outside right upper", frameon=False
                )
        if rows:
            _draw_labels(panels[1], rows, Stretch(stretch.start, end))
        panels[0].set(title=title, xlim=(stretch.start, end))
        panels[-1].set_xlabel("time (s)")
        return saved(figure, image_format)


def _draw_image(axes: Any, frames: np.ndarray, starts: np.ndarray, start: float, end: float) -> None:
    means = np.add.reduceat(frames, starts, dtype=float) / np.diff(starts, append=len(frames))[:, None]
    deviations = (means - means.mean(axis=0)) / np.maximum(means.std(axis=0), 1e-12)
    extent = (start, end, 0.5, frames.shape[1] + 0.5)
    axes.imshow(
        deviations.T, "RdBu_r", vmin=-3, vmax=3, aspect="auto", interpolation="none", origin="lower", extent=extent
    )
    axes.set_ylabel("dimension")


def _draw_labels(axes: Any, rows: Sequence[tuple[str, list[Label]]], stretch: Stretch) -> None:
    """A name has one colour. It is written where half of it fits, and a few names also get a legend."""
    colours: dict[str, int] = {}
    letter = (stretch.end - stretch.start) / _LETTERS_ACROSS
    for row, (_, labels) in enumerate(rows):
        if len(labels) == 1 and labels[0].end is None:
            spans = [(*stretch, labels[0].name)]
        else:
            spans = [(max(seconds(s), stretch.start), min(seconds(e), stretch.end), n) for s, e, n in spans_of(labels)]
        spans = [span for span in spans if span[0] <= span[1]]
        boxes = [[(s, row - 0.4), (e, row - 0.4), (e, row + 0.4), (s, row + 0.4)] for s, e, _ in spans]
        fills = _FILLS([colours.setdefault(name, len(colours)) % _FILLS.N for _, _, name in spans])
        axes.add_collection(PolyCollection(boxes, facecolors=fills, edgecolors="grey", linewidths=0.3))
        for start, end, name in spans:
            room, text = int((end - start) / letter), " ".join(name.split())
            if room >= min(len(text) / 2, 8):
                shown = text if len(text) <= room + 1 else text[:room] + "…"
                axes.text((start + end) / 2, row, shown, ha="center", va="center", size=8, clip_on=True)
    if 0 < len(colours) <= _FILLS.N:
        keys, names = [Patch(color=_FILLS(index)) for index in colours.values()], [name[:16] for name in colours]
        axes.figure.legend(keys, names, loc="outside lower center", ncols=min(len(keys), 8), frameon=False)
    axes.set_yticks(range(len(rows)), [name for name, _ in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)


def plot_poses(poses: list[Pose], view: tuple[int, int], bones: Sequence[tuple[int, int]], image_format: str) -> bytes:
    """A row for each HMM and a column for each state, all at one scale. A state's Gaussians lie over each other."""
    if len(poses) > MOST_POSES:
        raise UserError(f"{len(poses):,} poses are too many to draw", remedy="choose some HMMs with --unit")
    units = {unit: row for row, unit in enumerate(dict.fromkeys(pose.unit for pose in poses))}
    columns, points = max(pose.state for pose in poses), np.array([pose.markers[:, view] for pose in poses])
    low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
    points = (points - (low + high) / 2) * (0.85 / max((high - low).max(), 1e-12))
    points += np.array([(pose.state, -units[pose.unit]) for pose in poses])[:, None]
    shades = np.array([0.15 + 0.85 * min(pose.weight, 1) for pose in poses])
    with drawing():
        cell = min(1.1, 60 / max(columns, len(units)))
        figure = Figure(figsize=(1.5 + cell * columns, 0.7 + cell * len(units)), layout="constrained")
        axes = figure.subplots()
        if bones:
            lines = points[:, np.array(bones)].reshape(-1, 2, 2)
            axes.add_collection(
                LineCollection(list(lines), colors="grey", linewidths=0.8, alpha=np.repeat(shades, len(bones)))
            )
        count = points.shape[1]
        colours = matplotlib.colormaps["turbo"](np.tile(np.arange(count) / count, len(poses)), np.repeat(shades, count))
        axes.scatter(points[..., 0].ravel(), points[..., 1].ravel(), s=7, c=colours, linewidths=0, zorder=3)
        axes.set_xticks(range(1, columns + 1))
        axes.set_yticks([-row for row in units.values()], list(units))
        axes.set_xticks(np.arange(columns) + 0.5, minor=True)
        axes.set_yticks(0.5 - np.arange(len(units)), minor=True)
        axes.grid(which="minor", alpha=0.3)
        axes.tick_params(which="both", length=0)
        axes.set(xlim=(0.5, columns + 0.5), ylim=(0.5 - len(units), 0.5), xlabel="state", aspect="equal")
        return saved(figure, image_format)
