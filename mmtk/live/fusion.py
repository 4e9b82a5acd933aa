"""Fuses streams of scored segments as they arrive."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mmtk.batch.pipes import Lines
from mmtk.core.errors import UserError
from mmtk.core.scores import Segment
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.formats.stream_lines import Clock
from mmtk.fusion.clusters import Clusters
from mmtk.fusion.fuser import Fuser
from mmtk.fusion.grouping import gather
from mmtk.fusion.options import Timing
from mmtk.fusion.product import Product

_POLL_SECONDS = 0.01
_MOST_HELD = 1000
# A continuous fuser may join events across a pause of up to a second.
_CONTINUOUS_REACH = TICKS_PER_SECOND + 1


class Combiner(NamedTuple):
    reach: int  # segments this far apart have nothing to do with each other
    combine: Callable[[list[list[Segment]]], list[Segment]]


def summing(timing: Timing, weights: Sequence[float]) -> Combiner:
    product = Product([], [], weights, None)
    return Combiner(_reach(timing), lambda cluster: list(filter(None, map(product, gather(timing, cluster, None)))))


def trained(fuser: Fuser, paths: Sequence[str], say: Callable[[str], None]) -> Combiner:
    warned: set[str | None] = set()
    reach = _CONTINUOUS_REACH if fuser.switching else _reach(fuser.timing)

    def combine(cluster: list[list[Segment]]) -> list[Segment]:
        # The time before a cluster must not pass for a pause inside a segment, nor grow without end.
        origin = max(0, min(segment.start or 0 for own in cluster for segment in own) - 2 * reach)
        split = [part for own in cluster for part in fuser.slots.split({"": _moved(own, -origin)})]
        try:
            fuser.check(split, paths)
        except UserError as error:
            if error.path not in warned:
                warned.add(error.path)
                say(f"warning: {error}")
        return _moved(next(fuser([fuser.gather([stream[""] for stream in split], None)])), origin)

    return Combiner(reach, combine)


def _reach(timing: Timing) -> int:
    return 0 if timing.window is None else timing.window + 1


def _moved(segments: list[Segment], shift: int) -> list[Segment]:
    return [Segment((start or 0) + shift, (end or 0) + shift, scores) for start, end, scores in segments]


def whole_clusters(
    streams: Sequence[Lines[Segment | Clock] | None], reach: int, wait: float
) -> Iterator[list[list[Segment]]]:
    """A stream that has sent nothing for `wait` seconds, while another has a segment, is taken to have nothing."""
    clusters, clocks, clocked = Clusters(len(streams), reach), [0] * len(streams), set()
    heard, held_since = [time.monotonic()] * len(streams), time.monotonic()
    unended = {number: stream for number, stream in enumerate(streams) if stream}
    while unended:
        # Reading from the stream that is furthest behind keeps a quick one from filling the memory.
        order = sorted(unended, key=clocks.__getitem__)
        ready = [number for number in order if number == order[0] or len(clusters.held[number]) < _MOST_HELD]
        for number, patience in [*((number, 0.0) for number in ready), (order[0], _POLL_SECONDS)]:
            stream = unended[number]
            if (found := stream.next(time.monotonic() + patience)) is None and not stream.pipe.is_closed:
                continue
            heard[number] = time.monotonic()
            if found is None:
                del unended[number]
            elif isinstance(found, Clock):
                clocks[number] = max(clocks[number], found.time)
                clocked.add(number)
            else:
                held_since = held_since if any(clusters.held) else heard[number]
                try:
                    clusters.add(number, found)
                    # Without clock lines, a stream's segments are taken to follow each other.
                    clocks[number] = max(clocks[number], (found.start if number in clocked else found.end) or 0)
                except UserError as error:
                    stream.report(error, stream.number)
            break
        now = time.monotonic()
        awaited = (number for number in unended if now - max(heard[number], held_since) <= wait)
        yield from clusters.take(min((clocks[number] for number in awaited), default=math.inf))
