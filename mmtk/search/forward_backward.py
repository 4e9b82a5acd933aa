"""Baum-Welch and Viterbi statistics over a graph whose arcs between junctions all lead to higher numbers.

The forward pass is pruned, in the log domain. The backward pass hands each node's posterior back to its predecessors
in proportion to what they gave it, so it touches only the few nodes that have any.
"""

import math
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import DoubleMatrix, Doubles, FloatMatrix, Index, Ints
from mmtk.core.errors import UserError
from mmtk.core.kernel import helper, kernel
from mmtk.core.lanes import LANES, lane_rows, splat, store
from mmtk.hmm.gaussians import Block, Gaussians, check_frames, load_block, new_block, score_senones
from mmtk.hmm.statistics import SMALLEST_POSTERIOR, Statistics, accumulate_senone
from mmtk.search.graph import Graph
from mmtk.search.options import Pruning
from mmtk.search.viterbi import check_length

MOST_CELLS = 1 << 26
_DONE, _FULL, _NO_PATH = range(3)
_NEGLIGIBLE_LOG = -16.0
_NEGLIGIBLE_POSTERIOR = 1e-7
_SMALLEST_VISIT = 1e-3


class Estimation(NamedTuple):
    graph: Graph
    gaussians: Gaussians
    means: FloatMatrix
    statistics: Statistics  # with no Gaussians in it, only transitions are counted
    viterbi: bool


class _Trellis(NamedTuple):
    """Layer t holds the states that took frame t - 1, then the junctions that those reach."""

    nodes: Ints
    arrivals: Doubles  # forward log probabilities before the node's frame is scored; in the end, posteriors
    departures: Doubles
    layer_starts: Ints
    sums: Doubles  # by node: what has arrived so far; -inf between layers
    posteriors: DoubleMatrix  # by the parity of the layer, then node; 0 between utterances
    arrived: DoubleMatrix
    occupancies: FloatMatrix  # senones by lanes
    occupied: Ints
    is_occupied: Ints


class Accumulator:
    """Adds utterances to `estimation.statistics`. For one thread at a time."""

    def __init__(self, estimation: Estimation, longest: int, capacity: int = 1 << 16) -> None:
        self.estimation = estimation
        self._block = new_block(estimation.gaussians)
        nodes, senones = len(estimation.graph.senones), len(estimation.gaussians.stream_weights)
        self._trellis = _Trellis(
            np.empty(capacity, np.int32),
            np.empty(capacity),
            np.empty(capacity),
            np.zeros(longest + 2, np.int32),
            np.full(nodes, -np.inf),
            np.zeros((2, nodes)),
            np.zeros((2, nodes)),
            lane_rows(senones),
            np.zeros(senones, np.int32),
            np.zeros(senones, np.int32),
        )
        self._total = np.zeros(1)

    def add(self, frames: np.ndarray, start: int, end: int, pruning: Pruning) -> float:
        """Returns the utterance's log probability. After an error the statistics are as they were."""
        check_frames(self.estimation.gaussians, frames)
        if len(frames) + 2 > len(self._trellis.layer_starts):
            raise ValueError("the utterance is longer than was promised")
        for attempt, wider in enumerate(pruning.widening()):
            arguments = (self._block, frames, start, end, wider.beam, self._total)
            while (status := _accumulate(self.estimation, self._trellis, *arguments)) == _FULL:
                self._grow()
            if status == _DONE:
                return float(self._total[0])
            if attempt == 0:
                check_length(self.estimation.graph, start, end, len(frames), "its transcript")
        raise UserError(f"no path through its transcript fits these {len(frames)} frames, even with no beam")

    def visits(self, frame_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where the last utterance passed, in order: the last frame taken there, the node and its posterior."""
        layers = self._trellis.layer_starts[: frame_count + 2]
        cells = np.flatnonzero(self._trellis.arrivals[: layers[-1]] > _SMALLEST_VISIT)
        frames = np.searchsorted(layers, cells, side="right") - 2
        return frames, self._trellis.nodes[cells], self._trellis.arrivals[cells]

    def _grow(self) -> None:
        self._trellis.sums.fill(-np.inf)
        size = 4 * len(self._trellis.nodes)
        if size > MOST_CELLS:
            remedy = "cut it into pieces of a minute or less, with lines `id=file[first,last]` in the list"
            raise UserError("too long to train on in one piece", remedy=remedy)
        self._trellis = self._trellis._replace(
            nodes=np.empty(size, np.int32), arrivals=np.empty(size), departures=np.empty(size)
        )


@kernel
def _accumulate(
    estimation: Estimation,
    trellis: _Trellis,
    block: Block,
    frames: FloatMatrix,
    start: int,
    end: int,
    beam: float,
    total: Doubles,
) -> int:
    if not _forward(estimation, trellis, block, frames, start, beam):
        return _FULL
    last = len(frames)
    for cell in range(trellis.layer_starts[last], trellis.layer_starts[last + 1]):
        if trellis.nodes[cell] == end:
            total[0] = trellis.departures[cell]
            _backward(estimation, trellis, block, frames, cell)
            return _DONE
    return _NO_PATH


@helper
def _combine(first: float, second: float, viterbi: bool) -> float:
    larger, smaller = (first, second) if first > second else (second, first)
    if viterbi or smaller - larger < _NEGLIGIBLE_LOG:
        return larger
    return larger + math.log(np.float32(1) + math.exp(np.float32(smaller - larger)))


@helper
def _forward(
    estimation: Estimation, trellis: _Trellis, block: Block, frames: FloatMatrix, start: int, beam: float
) -> bool:
    """False if the trellis is full."""
    graph, sums, nodes = estimation.graph, trellis.sums, trellis.nodes
    sums[start] = 0.0
    low, high = start, start
    first = count = 0
    for t in range(len(frames) + 1):
        trellis.layer_starts[t] = first
        # Junctions: from this layer's states, then from each other in rising order.
        cell = first
        while cell < count or low <= high:
            if cell == count:
                if sums[low] > -np.inf:
                    if count == len(nodes):
                        return False
                    nodes[count], trellis.arrivals[count], trellis.departures[count] = low, sums[low], sums[low]
                    sums[low] = -np.inf
                    count += 1
                low += 1
                continue
            group = 2 * np.uint32(nodes[cell]) + 1
            for arc in range(np.uint32(graph.arc_starts[group]), np.uint32(graph.arc_starts[group + 1])):
                target = graph.arc_targets[arc]
                sums[target] = _combine(
                    sums[target], trellis.departures[cell] + graph.arc_weights[arc], estimation.viterbi
                )
                low, high = min(low, target), max(high, target)
            cell += 1
        trellis.layer_starts[t + 1] = count
        if t < len(frames):
            if t % LANES == 0:
                load_block(block, frames, t)
            first, count = count, _next_states(estimation, trellis, block, first, count, t % LANES, beam)
            if count < 0:
                return False
            low, high = graph.null_count, -1
    return True


@helper
def _next_states(
    estimation: Estimation, trellis: _Trellis, block: Block, first: int, end: int, lane: int, beam: float
) -> int:
    """Appends the states that the cells from `first` to `end` lead to. Returns the new end, or -1 if full."""
    graph, sums, nodes = estimation.graph, trellis.sums, trellis.nodes
    count = end
    for cell in range(np.uint32(first), np.uint32(end)):
        group = 2 * np.uint32(nodes[cell])
        for arc in range(np.uint32(graph.arc_starts[group]), np.uint32(graph.arc_starts[group + 1])):
            target, score = np.uint32(graph.arc_targets[arc]), trellis.departures[cell] + graph.arc_weights[arc]
            if sums[target] > -np.inf:
                sums[target] = _combine(sums[target], score, estimation.viterbi)
            elif count == len(nodes):
                return -1
            else:
                nodes[count], sums[target] = target, score
                count += 1
    score_senones(estimation.gaussians, block, graph.senones, nodes[end:count])
    best = -np.inf
    for cell in range(np.uint32(end), np.uint32(count)):
        node = np.uint32(nodes[cell])
        score = sums[node] + block.scores[np.uint32(graph.senones[node]), np.uint32(lane)]
        trellis.arrivals[cell], trellis.departures[cell], sums[node] = sums[node], score, -np.inf
        best = score if score > best else best
    kept = end
    for cell in range(np.uint32(end), np.uint32(count)):
        place, score = np.uint32(kept), trellis.departures[cell]
        nodes[place], trellis.arrivals[place], trellis.departures[place] = nodes[cell], trellis.arrivals[cell], score
        kept += score > best - beam
    return kept


@helper
def _backward(estimation: Estimation, trellis: _Trellis, block: Block, frames: FloatMatrix, end_cell: int) -> None:
    graph, last = estimation.graph, len(frames)
    occupied_count = 0
    for t in range(last, -1, -1):
        now = t & 1
        for cell in range(trellis.layer_starts[t + 1] - 1, trellis.layer_starts[t] - 1, -1):
            posterior = 1.0 if cell == end_cell else _collect(estimation, trellis, np.uint32(cell), now)
            arrival, trellis.arrivals[cell] = trellis.arrivals[cell], posterior
            if posterior > _NEGLIGIBLE_POSTERIOR:
                node = trellis.nodes[cell]
                trellis.posteriors[now, node], trellis.arrived[now, node] = posterior, arrival
                senone = graph.senones[node]
                if senone >= 0 and posterior > SMALLEST_POSTERIOR and len(estimation.statistics.occupancies):
                    trellis.occupancies[senone, (t - 1) % LANES] += posterior
                    if not trellis.is_occupied[senone]:
                        trellis.is_occupied[senone], trellis.occupied[occupied_count] = 1, senone
                        occupied_count += 1
        if t < last:
            _clear_layer(trellis, t + 1)
        if t > 0 and (t - 1) % LANES == 0 and occupied_count:
            load_block(block, frames, t - 1)
            for index in range(occupied_count):
                senone = trellis.occupied[index]
                statistics, gaussians = estimation.statistics, estimation.gaussians
                accumulate_senone(
                    statistics, gaussians, estimation.means, block, frames[t - 1 :], senone, trellis.occupancies
                )
                store(trellis.occupancies, senone, splat(0.0))
                trellis.is_occupied[senone] = 0
            occupied_count = 0
    _clear_layer(trellis, 0)


@helper
def _collect(estimation: Estimation, trellis: _Trellis, cell: Index, now: int) -> float:
    """A cell's posterior: its share of the posteriors of the nodes that it leads to."""
    graph, group = estimation.graph, 2 * np.uint32(trellis.nodes[cell])
    posterior = 0.0
    for arc in range(np.uint32(graph.arc_starts[group]), np.uint32(graph.arc_starts[group + 2])):
        target = np.uint32(graph.arc_targets[arc])
        layer = np.uint32(now if target < graph.null_count else 1 - now)
        share = trellis.posteriors[layer, target]
        if share > 0:
            shortfall = trellis.departures[cell] + graph.arc_weights[arc] - trellis.arrived[layer, target]
            if shortfall < (0.0 if estimation.viterbi else _NEGLIGIBLE_LOG):
                continue
            if estimation.viterbi:
                trellis.posteriors[layer, target] = 0.0  # Of two equal paths, only one is taken.
            else:
                share *= math.exp(np.float32(shortfall))
            posterior += share
            if graph.arc_transitions[arc] >= 0:
                estimation.statistics.transition_counts[graph.arc_transitions[arc]] += share
    return posterior


@helper
def _clear_layer(trellis: _Trellis, t: int) -> None:
    for cell in range(np.uint32(trellis.layer_starts[t]), np.uint32(trellis.layer_starts[t + 1])):
        trellis.posteriors[t & 1, np.uint32(trellis.nodes[cell])] = 0.0
