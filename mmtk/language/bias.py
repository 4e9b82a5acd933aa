"""One utterance's bias as an automaton that finds its words and phrases (Aho and Corasick, 1975)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, Ints, Longs, ragged_ranges, starts_of
from mmtk.core.bias import BiasLine
from mmtk.core.dictionary import fold
from mmtk.core.kernel import helper
from mmtk.language.automaton import Automaton, first_not_below, no_language_model

# Symbols for words that interrupt no phrase, such as silence, and for words that no line has.
PASSED_OVER, OTHER_WORD = -1, 0


class Bias(NamedTuple):
    """A state is the longest start of a phrase that has just been said. Its weight is a step function of time."""

    symbols: Ints  # for each word of the vocabulary; empty if there is no bias
    phrases: Automaton
    step_starts: Ints  # for each state
    step_times: Longs
    step_weights: Doubles
    # Only to guide pruning: the most that a state may pay, its share of unfinished phrases, and a word's best of both.
    peaks: Doubles
    credits: Doubles
    hopes: Doubles


_NONE = np.zeros(1)
NO_BIAS = Bias(
    np.zeros(0, np.int32), no_language_model(), np.zeros(2, np.int32), np.zeros(0, np.int64), _NONE, _NONE, _NONE, _NONE
)


class BiasCompiler:
    """Words are matched as they are spelt, or else regardless of letter case."""

    def __init__(self, vocabulary: Sequence[str], is_silent: Callable[[str], bool]) -> None:
        spoken = {word: index for index, word in enumerate(vocabulary) if not is_silent(word)}
        self._numbers = {fold(word): index for word, index in spoken.items()} | spoken
        self._symbols = np.full(len(vocabulary), PASSED_OVER, np.int32)
        self._symbols[list(spoken.values())] = OTHER_WORD

    def number(self, word: str) -> int | None:
        found = self._numbers.get(word)
        return self._numbers.get(fold(word)) if found is None else found

    def __call__(self, lines: Sequence[BiasLine], duration: int, appended: Sequence[int] = ()) -> Bias:
        """The words numbered in `appended` stand in no phrase. They come last, so other states keep their numbers."""
        known: dict[tuple[str, ...], list[int]] = {}
        for said in {line.words for line in lines}:
            if len(numbers := [n for n in map(self.number, said) if n is not None]) == len(said):
                known[said] = numbers
        lines = [line for line in lines if line.words in known and line.start < min(line.end, duration)]
        if not lines:
            return NO_BIAS
        words = sorted({word for line in lines for word in known[line.words]}.difference(appended))
        earlier, words = len(words), [*words, *appended]
        symbols = self._symbols.copy()
        symbols[words] = np.arange(1, len(words) + 1)
        spelt = {said: tuple(symbols[numbers].tolist()) for said, numbers in known.items()}
        phrases = [spelt[line.words] for line in lines]
        starts = {phrase[:length] for phrase in set(phrases) for length in range(len(phrase) + 1)}
        in_order = sorted(starts, key=lambda start: (start >= (earlier + 1,), len(start), start))
        states = {start: state for state, start in enumerate(in_order)}
        automaton = _automaton(states, len(words) + 1)
        step_starts, times, weights = _steps(automaton, np.array([states[phrase] for phrase in phrases]), lines)
        peaks = _peaks(step_starts, times, weights, duration)
        credits = np.zeros(len(states))
        for phrase in set(phrases):
            for length in range(1, len(phrase)):
                state = states[phrase[:length]]
                credits[state] = max(credits[state], peaks[states[phrase]] * length / len(phrase))
        hopes = np.zeros(len(symbols))
        np.maximum.at(hopes, [words[start[-1] - 1] for start in states if start], (peaks + credits)[1:])
        return Bias(symbols, automaton, step_starts, times, weights, peaks, credits, hopes)


def _automaton(states: dict[tuple[int, ...], int], symbol_count: int) -> Automaton:
    arcs = [(0, symbol, states.get((symbol,), 0)) for symbol in range(symbol_count)]
    arcs += [(states[start[:-1]], start[-1], state) for start, state in states.items() if len(start) > 1]
    sources, symbols, targets = np.ascontiguousarray(np.array(arcs, np.int32).T)
    shorter = [next((states[s[cut:]] for cut in range(1, len(s)) if s[cut:] in states), 0) for s in states]
    arc_starts = starts_of(np.bincount(sources, minlength=len(states)))
    free = np.zeros(len(arcs), np.float32)
    return Automaton(0, arc_starts, symbols, free, targets, free, np.array(shorter, np.int32))


def _steps(automaton: Automaton, line_states: np.ndarray, lines: Sequence[BiasLine]) -> tuple[np.ndarray, ...]:
    """A state pays for its own lines and for those of the shorter phrases that it ends in."""
    state_count = len(automaton.backoff_targets)
    order, counts = np.argsort(line_states, kind="stable"), np.bincount(line_states, minlength=state_count)
    payers = endings = np.arange(1, state_count)
    paying, paid = [], []
    while len(payers):
        places, owners = ragged_ranges(starts_of(counts)[endings], counts[endings])
        paying.append(payers[owners])
        paid.append(order[places])
        endings = automaton.backoff_targets[endings]
        payers, endings = payers[endings > 0], endings[endings > 0]
    weights, starts, ends = (np.array(column)[np.concatenate(paid)] for column in list(zip(*lines, strict=True))[1:])
    states, times = np.tile(np.concatenate(paying), 2), np.concatenate([starts, ends]).astype(np.int64)
    order = np.lexsort((times, states))
    states, times = states[order], times[order]
    levels = np.cumsum(np.concatenate([weights, -weights])[order], dtype=float).round(8) + 0.0
    last = np.append((np.diff(states) != 0) | (np.diff(times) != 0), True)
    return starts_of(np.bincount(states[last], minlength=state_count)), times[last], levels[last]


def _peaks(step_starts: np.ndarray, times: np.ndarray, weights: np.ndarray, duration: int) -> np.ndarray:
    states = np.repeat(np.arange(len(step_starts) - 1), np.diff(step_starts))
    peaks = np.zeros(len(step_starts) - 1)
    peaks[states[times == 0]] = -np.inf
    np.maximum.at(peaks, states[times < duration], weights[times < duration])
    return peaks


@helper
def weight_at(bias: Bias, state: int, end: int) -> float:
    """What is paid for reaching this state with a word that ends at this time."""
    first = bias.step_starts[state]
    following = first_not_below(bias.step_times, first, bias.step_starts[state + 1], end)
    return bias.step_weights[following - 1] if following > first else 0.0
