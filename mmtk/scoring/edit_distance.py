"""Levenshtein distance."""

from collections.abc import Sequence
from typing import NamedTuple

from mmtk.scoring.edits import Costs, align_words


class Edits(NamedTuple):
    correct: int
    wrong: int  # substituted, deleted or inserted


def count_edits(reference: Sequence[str], other: Sequence[str]) -> Edits:
    pairs = align_words(list(reference), list(other), Costs(1, 1))
    correct = sum(a == b for a, b in pairs)
    return Edits(correct, len(pairs) - correct)


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    return count_edits(first, second).wrong
