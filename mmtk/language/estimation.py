"""Interpolated n-gram estimation, after Chen and Goodman (1998)."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.ngram import NgramModel, NgramOrder
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START, UNKNOWN_WORD

_UNKNOWN, _START, _END = range(3)
_NEVER = 1e-99
# For texts too small or too regular to estimate discounts from.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1.0, 1.5])


class _Counts(NamedTuple):
    """The distinct n-grams of one order. Histories and suffixes index the order below."""

    grams: np.ndarray
    counts: np.ndarray
    histories: np.ndarray
    suffixes: np.ndarray


def estimate(
    sentences: list[list[str]], order: int, kneser_ney: bool, vocabulary: Iterable[str] | None = None
) -> NgramModel:
    """Modified Kneser-Ney or Witten-Bell. Words outside a given vocabulary count as <unk>."""
    if not any(sentences):
        raise UserError("the text has no words")
    marks = [UNKNOWN_WORD, SENTENCE_START, SENTENCE_END]
    # The text's words are numbered as they come, so that it is gone through only once.
    seen: dict[str, int] = defaultdict(count().__next__)
    marked = chain.from_iterable([SENTENCE_START, *sentence, SENTENCE_END] for sentence in sentences)
    text = np.fromiter(map(seen.__getitem__, marked), np.int32)
    words = marks + sorted(set(seen if vocabulary is None else vocabulary).difference(marks))
    ids = {word: index for index, word in enumerate(words)}
    text = np.array([ids.get(word, _UNKNOWN) for word in seen], np.int32)[text]
    levels = _count(text, len(words), order)
    orders: list[NgramOrder] = []
    lower = np.full(1, 1 / (len(words) - 1))
    for index, level in enumerate(levels):
        counts = level.counts
        if kneser_ney and index + 1 < len(levels):
            # Below the top order, an n-gram counts the words that precede it; nothing precedes <s>.
            preceding = np.bincount(levels[index + 1].suffixes, minlength=len(counts))
            counts = np.where(level.grams[:, 0] == _START, counts, preceding)
        counts = np.where(level.grams[:, -1] == _START, 0, counts)
        own, left_over = (_kneser_ney if kneser_ney else _witten_bell)(counts, level.histories, len(lower))
        if orders:
            orders[-1].log_backoffs[:] = np.log(left_over)
        lower = own + left_over[level.histories] * lower[level.suffixes]
        probabilities = np.where(level.grams[:, -1] == _START, _NEVER, lower)
        orders.append(NgramOrder(level.grams, np.log(probabilities), np.zeros(len(lower))))
    return NgramModel(words, orders)


def _count(text: np.ndarray, size: int, order: int) -> list[_Counts]:
    nothing = np.zeros(size, int)
    levels = [_Counts(np.arange(size, dtype=np.int32)[:, None], np.bincount(text, minlength=size), nothing, nothing)]
    # The n-gram that starts at each position of the text, and the positions at which one does.
    starting, positions = text.astype(np.int64), np.arange(len(text))
    for length in range(1, order):
        positions = positions[text[positions + length - 1] != _END]
        if not len(positions):
            break
        keys = starting[positions] * size + text[positions + length]
        distinct, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        (histories, lasts), suffixes = np.divmod(distinct, size), np.empty_like(distinct)
        suffixes[inverse] = starting[positions + 1]
        grams = np.column_stack([levels[-1].grams.take(histories, 0), lasts.astype(np.int32)])
        levels.append(_Counts(grams, counts, histories, suffixes))
        starting[positions] = inverse
    return levels


def _witten_bell(counts: np.ndarray, histories: np.ndarray, history_count: int) -> tuple[np.ndarray, np.ndarray]:
    """P(w|h) = (c(hw) + T(h) P(w|h')) / (c(h) + T(h)), where T(h) counts the distinct words after h."""
    types = np.bincount(histories, counts > 0, history_count)
    totals = np.bincount(histories, counts, history_count) + types
    return counts / totals[histories], np.divide(types, totals, out=np.ones(history_count), where=totals > 0)


def _kneser_ney(counts: np.ndarray, histories: np.ndarray, history_count: int) -> tuple[np.ndarray, np.ndarray]:
    """P(w|h) = (c(hw) - D(c(hw))) / c(h) + (what was discounted after h) / c(h) P(w|h')"""
    discounts = _discounts(counts)[np.minimum(counts, 3)]
    totals = np.bincount(histories, counts, history_count)
    taken = np.bincount(histories, discounts, history_count)
    return (counts - discounts) / totals[histories], np.divide(
        taken, totals, out=np.ones(history_count), where=totals > 0
    )


def _discounts(counts: np.ndarray) -> np.ndarray:
    """D(k) = k - (k + 1) Y n[k+1] / n[k], with Y = n[1] / (n[1] + 2 n[2]) and n[k] the n-grams seen k times."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)[1:5]
    if not seen.all():
        return _FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    return np.concatenate([[0], discounts]) if (discounts > 0).all() else _FALLBACK_DISCOUNTS
