"""Matches timed labels one to one, by how they overlap."""

from mmtk.core.errors import UserError
from mmtk.core.intervals import IntervalIndex
from mmtk.core.transcription import Label

LEAST_OVERLAP = 0.5


def match_by_time(reference: list[Label], result: list[Label], tolerance: int) -> dict[int, int]:
    """From places in the reference to places in the result. The greatest overlaps are taken first."""
    return _one_to_one([(overlap, said, heard) for overlap, _, said, heard in _overlaps(reference, result, tolerance)])


def count_found(reference: list[Label], result: list[Label]) -> int:
    """How many labels of the reference the result has, by name and with at least half of their union in common."""
    return len(
        _one_to_one(
            [
                (overlap / union, said, heard)
                for overlap, union, said, heard in _overlaps(reference, result, 0)
                if reference[said].name == result[heard].name and overlap >= LEAST_OVERLAP * union
            ]
        )
    )


def _span(label: Label) -> tuple[int, int]:
    if label.start is None or label.end is None:
        raise UserError(f"the label {label.name!r} has no times", remedy="scoring by time needs `start end label`")
    return label.start, max(label.end, label.start + 1)


def _overlaps(reference: list[Label], result: list[Label], tolerance: int) -> list[tuple[int, int, int, int]]:
    """Overlap (negative for a gap), union and the two places, for the pairs that are less than the tolerance apart."""
    spans = sorted((*_span(label), place) for place, label in enumerate(result))
    index = IntervalIndex([span[:2] for span in spans])
    return [
        (min(end, last) - max(start, first), max(end, last) - min(start, first), said, heard)
        for said, (start, end) in enumerate(map(_span, reference))
        for first, last, heard in map(spans.__getitem__, index.meeting(start - tolerance, end + tolerance))
        if last > start - tolerance
    ]


def _one_to_one(candidates: list[tuple[float, int, int]]) -> dict[int, int]:
    matches: dict[int, int] = {}
    taken = set()
    for _, said, heard in sorted(candidates, key=lambda candidate: -candidate[0]):
        if said not in matches and heard not in taken:
            matches[said] = heard
            taken.add(heard)
    return matches
