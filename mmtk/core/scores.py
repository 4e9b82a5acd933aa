"""Class scores of segments, and their form as a transcription: alternative k holds each segment's k-th best class."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import NamedTuple

from mmtk.core.errors import UserError
from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import Transcription


class Segment(NamedTuple):
    start: int | None
    end: int | None
    scores: dict[str, float]


def log_sum(scores: Collection[float]) -> float:
    best = max(scores)
    return best + math.log(sum(math.exp(score - best) for score in scores))


def log_normalised(scores: dict[str, float]) -> dict[str, float]:
    # The best is taken off first, or a score of 1e15 would swallow the total's digits.
    best = max(scores.values())
    log_total = log_sum([score - best for score in scores.values()])
    return {name: score - best - log_total for name, score in scores.items()}


def as_transcription(segments: list[Segment]) -> Transcription:
    # Sorting is stable, so equal scores stay in alphabetical order.
    ranked = [sorted(sorted(segment.scores.items()), key=itemgetter(1), reverse=True) for segment in segments]
    rows = [[make_label((name, s[0], s[1], x, ())) for name, x in own] for s, own in zip(segments, ranked, strict=True)]
    return [list(filter(None, labels)) for labels in zip_longest(*rows)] if rows else [[]]


def as_segments(transcription: Transcription) -> list[Segment]:
    remedy = "give a score file, such as mm-classify writes"
    segments = [Segment(label.start, label.end, {}) for label in transcription[0]]
    by_times = {segment[:2]: segment for segment in segments}
    for labels in transcription:
        for place, (name, start, end, score, _) in enumerate(labels):
            # Segments with equal times are told apart by their order.
            in_order = len(labels) == len(segments) and segments[place][:2] == (start, end)
            segment = segments[place] if in_order else by_times.get((start, end))
            if score is None:
                raise UserError(f"the label {name!r} has no score", remedy=remedy)
            if segment is None or name in segment.scores:
                raise UserError("its alternatives are not other classes for the same segments", remedy=remedy)
            segment.scores[name] = score
    return segments


def vote_scores(votes: Iterable[str], classes: Sequence[str]) -> dict[str, float]:
    """Log shares of the votes, with one more vote spread over all classes."""
    counts = Counter(votes)
    return {name: math.log((counts[name] + 1 / len(classes)) / (counts.total() + 1)) for name in classes}
