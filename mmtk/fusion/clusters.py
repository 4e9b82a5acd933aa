"""Holds the segments of live streams until no later one can bear on them."""

import heapq
import math
from collections import deque
from collections.abc import Iterator
from itertools import repeat

from mmtk.core.errors import UserError
from mmtk.core.scores import Segment
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.fusion.matching import span

# Segments that overlap each other without end are decided in pieces of this length.
_LONGEST_CLUSTER = 30 * TICKS_PER_SECOND


class Clusters:
    """A cluster is a run of segments with gaps of less than `reach`."""

    def __init__(self, count: int, reach: int) -> None:
        self.held = [deque[Segment]() for _ in range(count)]
        self._reach = reach

    def add(self, stream: int, segment: Segment) -> None:
        held, start = self.held[stream], span(segment)[0]
        if held and start < span(held[-1])[0]:
            raise UserError("it starts before the segment above it", remedy="send segments in order of time")
        held.append(segment)

    def earliest(self) -> float:
        return min((span(held[0])[0] for held in self.held if held), default=math.inf)

    def take(self, until: float) -> Iterator[list[list[Segment]]]:
        """The clusters that are whole if no segment still to come starts before `until`."""
        while (first := self.earliest()) < until:
            limit, counts = first + 1, [0] * len(self.held)
            numbered = (zip(map(span, held), repeat(stream), strict=False) for stream, held in enumerate(self.held))
            for (start, end), stream in heapq.merge(*numbered):
                if start >= limit:
                    break
                counts[stream] += 1
                limit = min(max(limit, end + self._reach), first + _LONGEST_CLUSTER)
            if limit > until:
                return
            yield [[held.popleft() for _ in range(count)] for held, count in zip(self.held, counts, strict=True)]
