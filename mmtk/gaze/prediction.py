"""How well a gaze language model predicts given words, and so whether the gaze fits the speech."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmtk.core.transcription import Label
from mmtk.gaze.evidence import Context, Predictor, last_instants
from mmtk.gaze.word_model import Lexis

_CELLS_AT_ONCE = 1 << 21
# The check takes this share of a first pass's words to be right.
_FIRST_PASS_ACCURACY = 0.5


class WordScores(NamedTuple):
    """For each word said: its place in the lexis, P(word | class), and its share in its class's first rank."""

    words: np.ndarray
    probabilities: np.ndarray
    firsts: np.ndarray


def pieces_of(lexis: Lexis, count: int) -> Iterator[slice]:
    size = max(1, _CELLS_AT_ONCE // max(len(lexis.words), 20 * len(lexis.areas)))
    return (slice(first, first + size) for first in range(0, count, size))


def score_words(lexis: Lexis, predictor: Predictor, context: Context, labels: list[Label]) -> WordScores:
    words = np.array([lexis.find(label.name) for label in labels], int)
    ends = last_instants(labels)
    probabilities, firsts = np.empty(len(words)), np.empty(len(words))
    for piece in pieces_of(lexis, len(words)):
        rivals = predictor.predict(lexis, context, ends[piece])
        rivals *= lexis.word_classes == lexis.word_classes[words[piece], None]
        rows = np.arange(len(rivals))
        probabilities[piece] = rivals[rows, words[piece]]
        best = rivals >= rivals.max(axis=1, keepdims=True) * (1 - 1e-9)
        firsts[piece] = best[rows, words[piece]] / best.sum(axis=1)
    return WordScores(words, probabilities, firsts)


def log_odds_of_fit(lexis: Lexis, predictor: Predictor, context: Context, first_pass: list[Label]) -> float:
    """How much likelier a first pass's words are if this gaze went with them than if it is unrelated."""
    with_gaze, without = (
        score_words(lexis, predictor, given, first_pass).probabilities
        for given in (context, Context([], context.scene))
    )
    return float(np.log(_FIRST_PASS_ACCURACY * with_gaze / without + 1 - _FIRST_PASS_ACCURACY).sum())
