"""Finds, for each segment, what every stream says about it."""

from collections.abc import Iterable
from typing import NamedTuple

from mmtk.core.errors import UserError, listing
from mmtk.core.intervals import IntervalIndex
from mmtk.core.scores import Segment, as_segments
from mmtk.core.track import LARGEST_VALUE
from mmtk.core.transcription import Label, Transcriptions

# No evidence rules a class out for good: another stream may know better.
_WIDEST_MARGIN = 1e5
# What a bare decision, with no rival listed, counts for.
_DECISION_MARGIN = 3.0
Stream = dict[str, list[Segment]]


class Evidence(NamedTuple):
    """One segment, with each stream's scores for it, or None where a stream has none."""

    start: int | None
    end: int | None
    streams: list[dict[str, float] | None]


def read_streams(files: list[Transcriptions], need_scores: bool = True) -> list[Stream]:
    """A file with no entry stands for a stream that is missing throughout."""
    streams = [_stream(file, need_scores) for file in files]
    for stream, file in zip(streams, files, strict=True):
        others = [other for other in streams if other and other is not stream]
        if stream and others and all(stream.keys().isdisjoint(other) for other in others):
            raise UserError("has no utterance id in common with the other score files", path=file.path)
    return streams


def classes_of(stream: Stream) -> list[str]:
    return sorted({name for segments in stream.values() for segment in segments for name in segment.scores})


def require_shared_classes(classes: list[set[str]], paths: list[str]) -> None:
    for own, path in zip(classes, paths, strict=True):
        others = [other for other in classes if other and other is not own]
        if own and others and all(map(own.isdisjoint, others)):
            cause = f"its classes ({listing(sorted(own), 4)}) are in none of the other score files"
            raise UserError(cause, path=path, remedy="train the classifiers on the same labels, or train a fuser")


def _stream(file: Transcriptions, need_scores: bool) -> Stream:
    stream = {}
    for utterance in file:
        transcription = file.by_id[utterance]
        if not need_scores:
            transcription = [[x._replace(score=x.score or 0.0) for x in labels] for labels in transcription]
        try:
            stream[utterance] = [s._replace(scores=_bounded(s.scores)) for s in as_segments(transcription)]
        except UserError as error:
            raise UserError(f"{utterance}: {error.cause}", path=file.path, remedy=error.remedy) from None
    return stream


def _bounded(scores: dict[str, float]) -> dict[str, float]:
    best = min(max(*scores.values(), -LARGEST_VALUE), LARGEST_VALUE)
    lowest = best - _WIDEST_MARGIN
    return {name: lowest if score < lowest else best if score > best else score for name, score in scores.items()}


def as_grid(labels: list[Label]) -> list[Segment]:
    return [Segment(label.start, label.end, {label.name: 0.0}) for label in labels]


def is_whole_file(segments: list[Segment]) -> bool:
    return len(segments) == 1 and not segments[0].start


def require_times(streams: Iterable[list[Segment]]) -> None:
    if any(segment.end is None for segments in streams for segment in segments):
        raise UserError("segments without times cannot be matched", remedy="give each a start and an end")


def match_segments(streams: list[list[Segment]]) -> list[Evidence]:
    """The first stream's segments, and those of later streams that overlap none so far."""
    present = [segments for segments in streams if segments]
    if all(map(is_whole_file, present)):
        scores = [segments[0].scores if segments else None for segments in streams]
        return [Evidence(*segments[0][:2], scores) for segments in present[:1]]
    require_times(segments for segments in present if len(segments) > 1)
    grid: list[Segment] = []
    for segments in present:
        so_far = Timeline(grid)
        grid += [segment for segment in segments if segment.end is not None and not so_far.overlapping(segment)]
    return match_to(sorted(grid, key=span), streams)


def match_to(grid: list[Segment], streams: list[list[Segment]], tolerance: int = 0) -> list[Evidence]:
    """What the streams say about given segments."""
    if len(grid) == 1 and all(is_whole_file(segments) for segments in streams if segments):
        return [Evidence(*grid[0][:2], [segments[0].scores if segments else None for segments in streams])]
    require_times(segments for segments in [grid, *streams] if len(segments) > 1)
    timelines = [Timeline(segments) for segments in streams]
    return [Evidence(s.start, s.end, [blend(line.near(s, tolerance)) for line in timelines]) for s in grid]


class Timeline:
    def __init__(self, segments: list[Segment]) -> None:
        self.segments = sorted(segments, key=span)
        self._index = IntervalIndex(list(map(span, self.segments)))

    def overlapping(self, wanted: Segment, widening: int = 0) -> list[tuple[Segment, float]]:
        """Segments with the length of their overlap. One with the very same times stands alone."""
        start, end = span(wanted)[0] - widening, span(wanted)[1] + widening
        near = [self.segments[place] for place in self._index.meeting(start, end)]
        same = [segment for segment in near if span(segment) == (start, end)]
        overlaps = ((s, min(end, span(s)[1]) - max(start, span(s)[0])) for s in same or near)
        return [(segment, overlap) for segment, overlap in overlaps if overlap > 0]

    def near(self, wanted: Segment, tolerance: int) -> list[tuple[Segment, float]]:
        """Those that overlap, or else those within the tolerance."""
        return self.overlapping(wanted) or (self.overlapping(wanted, tolerance) if tolerance else [])


def span(segment: Segment) -> tuple[float, float]:
    """An instant lasts one tick, and a segment without times covers the whole file."""
    start = segment.start or 0
    return start, float("inf") if segment.end is None else max(segment.end, start + 1)


def blend(parts: list[tuple[Segment, float]]) -> dict[str, float] | None:
    if len(parts) < 2:
        return parts[0][0].scores if parts else None
    whole = sum(overlap for _, overlap in parts)
    return weighted_sum([(segment.scores, overlap / whole) for segment, overlap in parts])


def unlisted_score(scores: dict[str, float]) -> float:
    return min(scores.values()) - (_DECISION_MARGIN if len(scores) == 1 else 0.0)


def weighted_sum(parts: list[tuple[dict[str, float], float]]) -> dict[str, float]:
    totals = dict.fromkeys((name for scores, _ in parts for name in scores), 0.0)
    for scores, weight in parts:
        lowest = unlisted_score(scores)
        for name in totals:
            totals[name] += weight * scores.get(name, lowest)
    return totals
