"""How alike two strings of letters or phones are."""

from collections.abc import Sequence

from mmtk.ink.spellings import key_of
from mmtk.scoring.edit_distance import count_edits


def match_score(reference: Sequence[str], other: Sequence[str]) -> float:
    """(C - S - D - I) / N, and at least 0."""
    correct, wrong = count_edits(reference, other)
    return max(0.0, (correct - wrong) / len(reference)) if reference else 0.0


def letter_match(ink: str, words: str) -> float:
    return match_score(key_of(ink), key_of(words))


def similarity(first: Sequence[str], second: Sequence[str]) -> float:
    """(C + 0.5) / (C + S + D + I + 1), which is never 0 and so can be multiplied."""
    correct, wrong = count_edits(first, second)
    return (correct + 0.5) / (correct + wrong + 1)
