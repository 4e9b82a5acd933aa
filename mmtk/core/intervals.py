"""Looking things up by their time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Protocol, TypeVar


class IntervalIndex:
    """For intervals that are in the order of their starts, and may overlap. It answers with their places."""

    def __init__(self, intervals: Sequence[tuple[float, float]]) -> None:
        self._starts = [start for start, _ in intervals]
        self._latest_ends = list(accumulate((end for _, end in intervals), max))

    def meeting(self, start: float, end: float) -> range:
        """All that overlap this interval, and perhaps some that lie inside an earlier one of those."""
        return range(bisect_right(self._latest_ends, start), bisect_left(self._starts, end))

    def starting(self, start: float, end: float) -> range:
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))


class Timed(Protocol):
    @property
    def start(self) -> int | None: ...
    @property
    def end(self) -> int | None: ...


Other = TypeVar("Other", bound=Timed)


def most_overlapping(item: Timed, others: Iterable[Other]) -> Other | None:
    """The one that overlaps it longest, if any does."""

    def overlap(other: Other) -> int:
        return min(item.end or 0, other.end or 0) - max(item.start or 0, other.start or 0)

    best = max(others, key=overlap, default=None)
    return best if best is not None and overlap(best) > 0 else None
