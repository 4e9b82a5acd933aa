"""An n-gram model as a deterministic automaton with back-off arcs, which kernels can walk."""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Floats, IntMatrix, Ints, Longs, starts_of
from mmtk.core.errors import UserError
from mmtk.core.kernel import helper, kernel
from mmtk.core.ngram import NgramModel
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START


class Automaton(NamedTuple):
    """State 0 is the empty history, whose arc i is word i. Each other state is an n-gram below the highest order."""

    start: int
    arc_starts: Ints
    arc_words: Ints
    arc_log_probabilities: Floats
    arc_targets: Ints
    backoff_log_weights: Floats
    backoff_targets: Ints


class _Known(NamedTuple):
    """The arcs of the orders that have been compiled so far."""

    arc_starts: Ints
    arc_words: Ints


def no_language_model() -> Automaton:
    integers, reals = np.zeros(1, np.int32), np.zeros(1, np.float32)
    return Automaton(0, np.zeros(2, np.int32), integers, reals, integers, reals, integers)


def compile_automaton(model: NgramModel) -> Automaton:
    """Arc i is the n-gram that state i + 1 stands for, since both are sorted by order, then history, then word."""
    size = len(model.words)
    keys = np.zeros(0, np.int64)  # history state * size + word
    logs, backoffs, suffixes = [], [np.zeros(1, np.float32)], [np.zeros(1, np.int64)]
    for grams, log_probabilities, log_backoffs in model.orders:
        known = _Known(starts_of(np.bincount(keys // size, minlength=len(keys) + 1)), (keys % size).astype(np.int32))
        histories = _states(known, grams[:, :-1])
        new_keys = histories * size + grams[:, -1]
        order = np.argsort(new_keys, kind="stable")
        for problem, rows in (
            ("is listed, but its history is not", np.flatnonzero(histories < 0)),
            ("is listed twice", order[1:][np.diff(new_keys[order]) == 0]),
        ):
            if len(rows):
                raise UserError(f"the n-gram {' '.join(model.words[word] for word in grams[rows[0]])!r} {problem}")
        suffixes.append(_longest_suffixes(known, grams.take(order, 0)))
        keys = np.concatenate([keys, new_keys[order]])
        logs.append(log_probabilities[order])
        backoffs.append(log_backoffs[order])
    state_count = 1 + len(keys) - len(model.orders[-1].grams)
    shorter = np.concatenate(suffixes)
    targets = np.concatenate([np.arange(1, state_count), shorter[state_count:]]).astype(np.int32)
    return Automaton(
        int(targets[model.words.index(SENTENCE_START)]) if SENTENCE_START in model.words else 0,
        starts_of(np.bincount(keys // size, minlength=state_count)),
        (keys % size).astype(np.int32),
        np.concatenate(logs).astype(np.float32),
        targets,
        np.concatenate(backoffs)[:state_count].astype(np.float32),
        shorter[:state_count].astype(np.int32),
    )


def _states(known: _Known, grams: np.ndarray) -> np.ndarray:
    """The state of each n-gram, or -1 if the model lacks it."""
    states = np.zeros(len(grams), np.int64)
    _find_states(known, np.ascontiguousarray(grams, np.int32), states)
    return states


@kernel
def _find_states(known: _Known, grams: IntMatrix, states: Longs) -> int:
    for row in range(len(grams)):
        for word in grams[row]:
            state = states[row]
            if state == 0:
                states[row] = word + 1
            elif state > 0:
                end = known.arc_starts[state + 1]
                arc = first_not_below(known.arc_words, known.arc_starts[state], end, word)
                states[row] = arc + 1 if arc < end and known.arc_words[arc] == word else -1
    return 0


def _longest_suffixes(known: _Known, grams: np.ndarray) -> np.ndarray:
    states = _states(known, grams[:, 1:])
    for skipped in range(2, grams.shape[1] + 1):
        missing = states < 0
        states[missing] = _states(known, grams[missing, skipped:])
    return states


@helper
def first_not_below(ordered: np.ndarray, low: int, high: int, value: int) -> int:
    """A binary search of the places from `low` up to `high`."""
    while low < high:
        middle = (low + high) >> 1
        if ordered[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@helper
def follow(automaton: Automaton, state: int, word: int) -> tuple[float, int]:
    """The word's log probability after this state, and the state that it leads to."""
    backed_off = 0.0
    arc = word
    while state != 0:
        end = automaton.arc_starts[state + 1]
        low = first_not_below(automaton.arc_words, automaton.arc_starts[state], end, word)
        if low < end and automaton.arc_words[low] == word:
            arc = low
            break
        backed_off += automaton.backoff_log_weights[state]
        state = automaton.backoff_targets[state]
    return backed_off + automaton.arc_log_probabilities[arc], automaton.arc_targets[arc]


def score_words(model: NgramModel, words: np.ndarray) -> np.ndarray:
    """Each word's log probability in a text whose sentences end in </s>. An index of -1 scores 0 and ends a history."""
    scores = np.zeros(len(words), np.float32)
    end = model.words.index(SENTENCE_END) if SENTENCE_END in model.words else -1
    walk_words(compile_automaton(model), words.astype(np.int32), end, scores)
    return scores


@kernel
def walk_words(automaton: Automaton, words: Ints, sentence_end: int, scores: Floats) -> int:
    state = automaton.start
    for i in range(len(words)):
        if words[i] < 0:
            state = 0
        else:
            scores[i], state = follow(automaton, state, words[i])
        if words[i] == sentence_end:
            state = automaton.start
    return 0
