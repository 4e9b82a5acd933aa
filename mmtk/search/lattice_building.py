"""From the traces of a search to a word lattice."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, Ints, ragged_ranges
from mmtk.core.containers import FULL, Heap, new_heap, pop, push
from mmtk.core.errors import UserError
from mmtk.core.kernel import helper, kernel
from mmtk.core.lattice import Lattice, Links
from mmtk.core.network import NO_WORD, WordNetwork
from mmtk.core.transcription import NULL_WORD
from mmtk.search.traces import JOIN, RECORDS, Traces, named_junction
from mmtk.search.unit_network import UnitNetwork

MOST_LINKS = 1 << 24
# Rounding must not cost the best path its place.
_SLACK = 1e-6


class _Steps(NamedTuple):
    """From a record back to the one before it on some path, which loses this much by taking that way."""

    later: Ints
    earlier: Ints
    losses: Doubles


class Outcome:
    """The paths that a search has brought to the end: their last records and their scores."""

    def __init__(self, traces: Traces, lasts: np.ndarray, totals: np.ndarray, beam: float) -> None:
        self.traces, self.lasts, self.totals = traces, lasts, totals
        self.behind = np.full(traces.counts[RECORDS] + 1, np.inf)
        np.minimum.at(self.behind, lasts + 1, totals.max() - totals)
        _measure_lags(traces, self.behind)
        # The records within the beam that name or end a word. They are few beside the joins.
        near = self.behind[1:] < beam + _SLACK
        self.words = (np.flatnonzero(near & (traces.nodes[: len(near)] != JOIN)) + 1).astype(np.int32)

    def affordable_beam(self, beam: float, most_words: int) -> float:
        """Narrows a beam until it holds no more than so many of those."""
        lags = self.behind[self.words]
        return min(beam, float(np.partition(lags, most_words)[most_words])) if most_words < len(lags) else beam


class LatticeBuilder:
    """Records are numbered from 1 here, and 0 is the start."""

    def __init__(self, words: WordNetwork, network: UnitNetwork, lm_scale: float, penalty: float) -> None:
        self._start, self._end, self._junctions = words.start, words.end, network.junctions
        spellings = network.table.spellings
        names = [s.output or (s.word if s.is_silence else NULL_WORD) for s in spellings] + [NULL_WORD]
        shown = [bool(s.output) for s in spellings] + [False]
        numbers: dict[tuple[str, bool], int] = {}
        self._words = np.array([numbers.setdefault(pair, len(numbers)) for pair in zip(names, shown, strict=True)])
        nothing = np.zeros(0)
        self._blank = Lattice(
            [name for name, _ in numbers],
            np.array([spoken for _, spoken in numbers]),
            nothing,
            Links(*[nothing] * 6),
            lm_scale,
            penalty,
        )
        # The extra row is for pauses, which are no arc of the word network.
        self._arcs = np.array([*words.arcs, (0, 0, 0, 0.0)], float)
        self._empty_arcs = defaultdict(list)
        for source, target, word, log_probability in words.arcs:
            if word == NO_WORD:
                self._empty_arcs[source].append((target, log_probability))
        self._weighted = any(weight for arcs in self._empty_arcs.values() for _, weight in arcs)
        self._reach: dict[int, dict[int, float]] = {}

    def __call__(self, outcome: Outcome, beam: float, period: int, offsets: np.ndarray | None) -> Lattice:
        """`offsets` are log probabilities that were added to the word network's, for each spelling."""
        traces, lasts, totals, beam = outcome.traces, outcome.lasts, outcome.totals, beam + _SLACK
        ends, names, starts, losses = _words_between(outcome, beam)
        last_records, last_losses = _final_steps(traces, lasts, totals, beam)

        def of_records(column: np.ndarray, first: float, records: np.ndarray) -> np.ndarray:
            return np.where(records > 0, column[records - 1], first)

        def nodes_at(records: np.ndarray) -> np.ndarray:
            junctions = of_records(traces.nodes, 0, records)
            return np.where(records > 0, self._junctions.word_nodes[junctions], self._start)

        naming = named_junction(traces.nodes[names - 1])
        spellings, arcs = self._junctions.spellings[naming], self._junctions.word_arcs[naming]
        language = traces.values[names - 1] + self._arcs[arcs, 3] + (0 if offsets is None else offsets[spellings])
        if self._weighted:
            targets = self._junctions.word_nodes[naming]
            sources = np.where(arcs < 0, targets, self._arcs[arcs, 0].astype(int))
            language += self._between(nodes_at(starts), sources) + self._between(targets, nodes_at(ends))
        closing = self._between(nodes_at(last_records), np.full(len(last_records), self._end))
        scores = traces.scores[ends - 1] - losses - of_records(traces.scores, 0, starts)
        last_scores = totals.max() - last_losses - of_records(traces.scores, 0, last_records)
        nodes = np.union1d(np.concatenate([[0], starts, last_records]), ends)
        links = Links(
            np.searchsorted(nodes, np.concatenate([starts, last_records])),
            np.concatenate([np.searchsorted(nodes, ends), np.full(len(last_records), len(nodes))]),
            self._words[np.concatenate([spellings, np.full(len(last_records), -1)])],
            np.concatenate([scores, last_scores]),
            np.concatenate([language, closing]),
            np.concatenate([traces.values[ends - 1], np.zeros(len(last_records))]),
        )
        # One word may be named at several times between the same two ends.
        links = links.take(np.lexsort((-links.acoustic, links.words, links.targets, links.sources)))
        links = links.take(np.append(True, np.any([np.diff(column) != 0 for column in links[:3]], axis=0)))
        others = self._blank._replace(links=links._replace(acoustic=0 * links.acoustic)).scores
        frames = np.append(of_records(traces.frames, 0, nodes), of_records(traces.frames, 0, last_records).max())
        return self._blank.with_links(links._replace(acoustic=links.acoustic - others), frames * np.int64(period))

    def _between(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The log probability of the best way without a word."""
        if not self._weighted:
            return np.zeros(len(sources))
        pairs = zip(sources.tolist(), targets.tolist(), strict=True)
        return np.array([self._reached_from(source)[target] for source, target in pairs])

    def _reached_from(self, source: int) -> dict[int, float]:
        if source not in self._reach:
            best, waiting = {source: 0.0}, [source]
            for node in waiting:
                for target, weight in self._empty_arcs.get(node, ()):
                    if best[node] + weight > best.get(target, -np.inf) and len(waiting) < MOST_LINKS:
                        best[target] = best[node] + weight
                        waiting.append(target)
            self._reach[source] = best
        return self._reach[source]


def _words_between(outcome: Outcome, beam: float) -> tuple[np.ndarray, ...]:
    """The records that end a word, name it and end the word before, and the loss on that way."""
    traces, behind = outcome.traces, outcome.behind
    records = outcome.words[behind[outcome.words] < beam]
    steps = _steps_back(traces, records, traces.previous[records - 1] + 1, beam - behind[records])
    to_names = np.flatnonzero(traces.nodes[steps.later - 1] >= 0)
    firsts = np.searchsorted(steps.later, steps.earlier[to_names])
    sizes = np.searchsorted(steps.later, steps.earlier[to_names], side="right") - firsts
    if sizes.sum() > MOST_LINKS:
        raise _too_large()
    to_starts, owners = ragged_ranges(firsts, sizes)
    to_names = to_names[owners]
    ends, losses = steps.later[to_names], steps.losses[to_names] + steps.losses[to_starts]
    kept = behind[ends] + losses < beam
    return ends[kept], steps.earlier[to_names[kept]], steps.earlier[to_starts[kept]], losses[kept]


def _final_steps(traces: Traces, lasts: np.ndarray, totals: np.ndarray, beam: float) -> tuple[np.ndarray, ...]:
    lags = totals.max() - totals
    steps = _steps_back(traces, np.arange(len(lasts), dtype=np.int32), lasts + 1, beam - lags)
    return steps.earlier, steps.losses + lags[steps.later]


def _steps_back(traces: Traces, names: np.ndarray, firsts: np.ndarray, allowances: np.ndarray) -> _Steps:
    size = int(traces.counts[RECORDS]) + 1
    capacity = 8 * len(names) + 64
    while True:
        steps = _Steps(np.empty(capacity, np.int32), np.empty(capacity, np.int32), np.empty(capacity))
        count = _cross_joins(traces, names, firsts, allowances, np.full(size, np.inf), new_heap(size), steps)
        if count != FULL:
            return _Steps(*(column[:count] for column in steps))
        if capacity > MOST_LINKS:
            raise _too_large()
        capacity *= 8


def _too_large() -> UserError:
    return UserError(f"its lattice has more than {MOST_LINKS:,} links", remedy="narrow --lattice-beam")


@kernel
def _measure_lags(traces: Traces, behind: Doubles) -> int:
    """How far the best whole path through each record is behind the best of all."""
    for i in range(traces.counts[RECORDS] - 1, -1, -1):
        if behind[i + 1] < np.inf:
            behind[traces.previous[i] + 1] = min(behind[traces.previous[i] + 1], behind[i + 1])
            if traces.nodes[i] == JOIN:
                behind[traces.frames[i] + 1] = min(behind[traces.frames[i] + 1], behind[i + 1] + traces.values[i])
    return 0


@kernel
def _cross_joins(
    traces: Traces, names: Ints, firsts: Ints, allowances: Doubles, losses: Doubles, heap: Heap, steps: _Steps
) -> int:
    """Records are taken latest first, so that each one's loss is final when its turn comes."""
    count = 0
    for i in range(len(names)):
        waiting = _reach(heap, 0, losses, firsts[i], 0.0, allowances[i])
        while waiting:
            at = heap.items[0]
            waiting, loss, losses[at] = pop(heap, waiting), losses[at], np.inf
            if at and traces.nodes[at - 1] == JOIN:
                waiting = _reach(heap, waiting, losses, traces.previous[at - 1] + 1, loss, allowances[i])
                loss += traces.values[at - 1]
                waiting = _reach(heap, waiting, losses, traces.frames[at - 1] + 1, loss, allowances[i])
            elif count == len(steps.later):
                return FULL
            else:
                steps.later[count], steps.earlier[count], steps.losses[count] = names[i], at, loss
                count += 1
    return count


@helper
def _reach(heap: Heap, waiting: int, losses: Doubles, at: int, loss: float, allowance: float) -> int:
    if loss < min(allowance, losses[at]):
        waiting = push(heap, waiting, at, at) if losses[at] == np.inf else waiting
        losses[at] = loss
    return waiting
