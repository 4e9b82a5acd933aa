"""What the paths of a search have passed.

Where two paths meet and both matter, a join remembers the loser and how far it was behind. They share all that
follows, so the traces hold every path within the lattice beam with its exact score.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from mmtk.core.arrays import DoubleMatrix, Doubles, Floats, IntMatrix, Ints, Longs
from mmtk.core.containers import FULL
from mmtk.core.kernel import helper, kernel

NO_TRACE = -1
JOIN = -1
# Indices into `Traces.counts`.
RECORDS, OVERFLOWED = range(2)
STEP = np.dtype([("node", np.int32), ("frame", np.int32), ("score", float), ("lead", float)])
Nodes = TypeVar("Nodes", int, np.ndarray)


class Traces(NamedTuple):
    """Each record leads back to earlier ones only. There are three kinds:

    | `nodes`        | `frames`     | `scores`         | `values`                            |
    | a node         | frames taken | the path's score | the bias that was paid there        |
    | `naming(node)` | frames taken |                  | n-gram less unigram log probability |
    | JOIN           | the loser    |                  | how far the loser was behind        |
    """

    nodes: Ints
    frames: Ints
    previous: Ints
    scores: Doubles
    values: Doubles
    leads: Floats  # how far the path was from being pruned
    counts: Longs


def new_traces(capacity: int) -> Traces:
    nodes, frames, previous = np.empty((3, capacity), np.int32)
    scores, values = np.empty((2, capacity))
    return Traces(nodes, frames, previous, scores, values, np.empty(capacity, np.float32), np.zeros(2, np.int64))


@helper
def naming(junction: int) -> int:
    return JOIN - 1 - junction


@helper
def named_junction(node: Nodes) -> Nodes:
    return JOIN - 1 - node


@helper
def record(traces: Traces, node: int, frame: int, previous: int, score: float, value: float, lead: float) -> int:
    i = traces.counts[RECORDS]
    if i == len(traces.nodes):
        traces.counts[OVERFLOWED] = 1
        return previous
    place = np.uint32(i)
    traces.nodes[place], traces.frames[place], traces.previous[place] = node, frame, previous
    traces.scores[place], traces.values[place], traces.leads[place] = score, value, lead
    traces.counts[RECORDS] = i + 1
    return i


@helper
def join(traces: Traces, winner: int, loser: int, gap: float) -> int:
    if winner != NO_TRACE and traces.nodes[np.uint32(winner)] == JOIN:
        place = np.uint32(winner)
        if traces.previous[place] == loser or (traces.frames[place] == loser and traces.values[place] <= gap):
            return winner
    return record(traces, JOIN, loser, winner, 0.0, gap, 0.0)


@helper
def wins_tie(traces: Traces, words: Ints, trace: int, rival: int) -> bool:
    """Homophones tie exactly. The first in the alphabet wins, so that the order of the tokens does not matter."""
    while trace != rival and min(trace, rival) != NO_TRACE:
        node, other = traces.nodes[trace], traces.nodes[rival]
        if max(node, other) < JOIN and words[named_junction(node)] != words[named_junction(other)]:
            return words[named_junction(node)] < words[named_junction(other)]
        if other != JOIN or node == JOIN:
            trace = traces.previous[trace]
        if node != JOIN or other == JOIN:
            rival = traces.previous[rival]
    return False


@kernel
def list_path(traces: Traces, last: int, places: IntMatrix, values: DoubleMatrix) -> int:
    """Lists the best path, last first, in two views of an array of STEP. Returns its length, or FULL."""
    length = 0
    while last != NO_TRACE:
        if length == len(places):
            return FULL
        places[length, 0], places[length, 1] = traces.nodes[last], traces.frames[last]
        values[length, 1], values[length, 2] = traces.scores[last], traces.leads[last]
        length += traces.nodes[last] != JOIN
        last = traces.previous[last]
    return length


@kernel
def drop_dead_traces(traces: Traces, live: Ints, beam: float, lags: Floats, places: Ints) -> int:
    """Keeps only what the live ones lead back to within the beam, so that memory does not grow with pruned paths."""
    total = traces.counts[RECORDS]
    for i in range(total):
        lags[i] = np.inf
    for trace in live:
        if trace != NO_TRACE:
            lags[trace] = 0
    for i in range(total - 1, -1, -1):
        if lags[i] < np.inf:
            previous, loser = traces.previous[i], traces.frames[i]
            if previous != NO_TRACE:
                lags[previous] = min(lags[previous], lags[i])
            if traces.nodes[i] == JOIN and loser != NO_TRACE and lags[i] + traces.values[i] < beam:
                lags[loser] = min(lags[loser], lags[i] + traces.values[i])
    traces.counts[RECORDS] = 0
    for i in range(total):
        if lags[i] < np.inf:
            node, frame = traces.nodes[i], traces.frames[i]
            places[i] = NO_TRACE if traces.previous[i] == NO_TRACE else places[traces.previous[i]]
            if node != JOIN or lags[i] + traces.values[i] < beam:
                frame = places[frame] if node == JOIN and frame != NO_TRACE else frame
                places[i] = record(traces, node, frame, places[i], traces.scores[i], traces.values[i], traces.leads[i])
    for token in range(len(live)):
        live[token] = NO_TRACE if live[token] == NO_TRACE else places[live[token]]
    return 0
