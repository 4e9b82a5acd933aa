"""Groups the events of streams that keep their own time, such as a phrase and the movement that goes with it."""

from itertools import combinations

from mmtk.core.scores import Segment
from mmtk.fusion.matching import Evidence, Timeline, blend, match_segments, match_to, require_times, span
from mmtk.fusion.options import Timing

# A group holds the events of each stream, by the stream's number.
_Group = dict[int, list[Segment]]


def gather(timing: Timing, streams: list[list[Segment]], grid: list[Segment] | None) -> list[Evidence]:
    """The segments of one utterance: the given ones, groups of events, or those of the first stream."""
    if grid is not None:
        return match_to(grid, streams, timing.tolerance)
    return match_segments(streams) if timing.window is None else group_events(streams, timing.window)


def group_events(streams: list[list[Segment]], window: int) -> list[Evidence]:
    """Events at most `window` apart are joined, the closest first, as long as a group has one from each stream.

    An event that is left alone, and lies mostly inside a group, is a fragment of that group.
    """
    require_times(streams)
    group_of = {id(event): {number: [event]} for number, events in enumerate(streams) for event in events}
    timelines = [Timeline(events) for events in streams]
    pairs = [
        (event, other)
        for first, second in combinations(timelines, 2)
        for event in first.segments
        for other, _ in second.overlapping(event, window + 1)
    ]
    for event, other in sorted(pairs, key=lambda pair: -_closeness(*pair)):
        kept, joined = group_of[id(event)], group_of[id(other)]
        if kept.keys().isdisjoint(joined):
            kept |= joined
            group_of |= {id(members[0]): kept for members in joined.values()}
    groups = _absorb_fragments(list({id(group): group for group in group_of.values()}.values()))
    return sorted((_evidence(group, len(streams)) for group in groups), key=lambda found: (found.start, found.end))


def _closeness(first: Segment, second: Segment) -> float:
    """1 for the same times, 0 for events that touch, and minus the gap for those apart."""
    starts, ends = zip(span(first), span(second), strict=True)
    overlap = min(ends) - max(starts)
    return overlap / (max(ends) - min(starts)) if overlap > 0 else overlap


def _extent(group: _Group) -> Segment:
    events = [event for members in group.values() for event in members]
    return Segment(min(event.start or 0 for event in events), max(event.end or 0 for event in events), {})


def _length(segment: Segment) -> float:
    return span(segment)[1] - span(segment)[0]


def _is_one_event(group: _Group) -> bool:
    """The slots of one event stand in several streams, with the same times."""
    return len({members[0][:2] for members in group.values()}) == 1


def _absorb_fragments(groups: list[_Group]) -> list[_Group]:
    kept = [group for group in groups if not _is_one_event(group)]
    alone = [group for group in groups if _is_one_event(group)]
    extents = list(map(_extent, kept))
    hosts, timeline = {id(extent): group for extent, group in zip(extents, kept, strict=True)}, Timeline(extents)
    for group in alone:
        extent = _extent(group)
        host, overlap = max(timeline.overlapping(extent), key=lambda found: found[1], default=(extent, 0))
        if 2 * overlap > _length(extent):
            for number, members in group.items():
                hosts[id(host)].setdefault(number, []).extend(members)
        else:
            kept.append(group)
    return kept


def _evidence(group: _Group, count: int) -> Evidence:
    scores = [blend([(event, _length(event)) for event in group.get(number, [])]) for number in range(count)]
    return Evidence(*_extent(group)[:2], scores)
