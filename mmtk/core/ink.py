"""Digital ink: pen strokes, and named groups of them. As on a screen, y grows downwards."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.track import LARGEST_VALUE

# To strokes, by all the groups of one file.
MOST_REFERENCES = 5_000_000
# Times beyond this many seconds are dates, not offsets into a recording.
_CLOCK_TIME = 1e8


class Stroke(NamedTuple):
    points: np.ndarray  # at least one row of x and y
    times: np.ndarray | None = None  # seconds


class Part(NamedTuple):
    """The points [first, end) of a stroke."""

    stroke: int
    first: int
    end: int


class Group(NamedTuple):
    level: str  # such as word, char or diamond
    text: str | None
    parts: tuple[Part, ...]


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def joined(self, other: "Box") -> "Box":
        return Box(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def distance(self, other: "Box") -> float:
        across = max(self.left - other.right, other.left - self.right, 0)
        return float(np.hypot(across, max(self.top - other.bottom, other.top - self.bottom, 0)))


class Ink(NamedTuple):
    strokes: list[Stroke]
    groups: list[Group]

    def strokes_of(self, group: Group) -> list[Stroke]:
        return [_cut(self.strokes[index], first, end) for index, first, end in group.parts]

    def whole(self, indices: Iterable[int]) -> tuple[Part, ...]:
        return tuple(Part(index, 0, len(self.strokes[index].points)) for index in indices)


def _cut(stroke: Stroke, first: int, end: int) -> Stroke:
    return Stroke(stroke.points[first:end], None if stroke.times is None else stroke.times[first:end])


def box_of(strokes: Iterable[Stroke]) -> Box:
    points = np.concatenate([stroke.points for stroke in strokes])
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def checked(ink: Ink) -> Ink:
    """What every reader returns: finite numbers, and times from zero for all strokes or for none."""
    if not ink.strokes:
        raise UserError("holds no pen strokes")
    if not np.abs(np.concatenate([stroke.points for stroke in ink.strokes])).max() <= LARGEST_VALUE:
        raise UserError(f"a coordinate is not a number, or is larger than {LARGEST_VALUE:g}")
    times = [stroke.times for stroke in ink.strokes if stroke.times is not None]
    if len(times) < len(ink.strokes):
        return ink._replace(strokes=[Stroke(stroke.points) for stroke in ink.strokes])
    joined = np.concatenate(times)
    origin = joined.min() if not 0 <= joined.min() < _CLOCK_TIME else 0.0
    if not joined.max() - origin < _CLOCK_TIME:
        raise UserError("a time is not a number, or the times span years", remedy="check their unit")
    return ink._replace(strokes=[Stroke(s.points, t - origin) for s, t in zip(ink.strokes, times, strict=True)])
