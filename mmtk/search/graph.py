"""The state graph that every search walks."""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Floats, Ints, ragged_ranges, starts_of
from mmtk.core.hmmset import Topology
from mmtk.search.unit_network import NO_MARK, UnitNetwork

NO_TRANSITION = -1
# What paths do at a junction: note that they passed it, and there also pay the bias of a word that has ended.
RECORDED, ENDS_SPOKEN_WORD = 1, 2
_BYPASS_ROUNDS = 4
_MOST_COPIED_ARCS = 12


class Graph(NamedTuple):
    """Nodes below `null_count` are the unit network's junctions. The others are HMM states, and take a frame each.

    A node's arcs to states run from `arc_starts[2 * node]`, and its arcs to junctions from `arc_starts[2 * node + 1]`.
    """

    null_count: int
    senones: Ints
    arc_starts: Ints
    arc_targets: Ints
    arc_weights: Floats
    arc_transitions: Ints  # indices into the topology's probabilities
    # For each junction:
    duties: Ints
    words: Ints  # the word that is named there, by its place in alphabetical order, or -1
    lm_words: Ints  # the same word's number in the language model, or -1


class Marks(NamedTuple):
    duties: np.ndarray
    words: np.ndarray
    lm_words: np.ndarray


class _Arcs(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    transitions: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Arcs":
        return _Arcs(*(column[chosen] for column in self))


class UnitArcs(NamedTuple):
    """Every unit's transitions, ready to copy into graphs. The last entry stands for an arc without a unit."""

    topology: Topology
    state_counts: np.ndarray
    starts: np.ndarray  # for each matrix
    matrices: np.ndarray
    sources: np.ndarray  # -1 is the way in
    targets: np.ndarray  # -1 is the way out
    weights: np.ndarray
    transitions: np.ndarray
    is_chain: np.ndarray  # for each matrix, whether every path takes all its states in order


def prepare_units(topology: Topology) -> UnitArcs:
    sizes = topology.matrix_sizes
    cells, matrices = ragged_ranges(np.zeros(len(sizes), int), sizes**2)
    rows, columns = np.divmod(cells, sizes[matrices])
    used = np.flatnonzero((topology.probabilities > 0) & (rows < sizes[matrices] - 1) & (columns > 0))
    rows, columns, matrices = rows[used], columns[used], matrices[used]
    # A sole way in needs no counting, which lets its junction be bypassed.
    sole_entry = (rows == 0) & (np.bincount(matrices[rows == 0], minlength=len(sizes)) == 1)[matrices]
    return UnitArcs(
        topology,
        np.append(np.diff(topology.starts), 0),
        starts_of(np.append(np.bincount(matrices, minlength=len(sizes)), 1)),
        np.append(topology.matrices, len(sizes)),
        np.append(rows - 1, -1).astype(np.int32),
        np.append(np.where(columns == sizes[matrices] - 1, -1, columns - 1), -1).astype(np.int32),
        np.append(np.log(topology.probabilities[used]), 0).astype(np.float32),
        np.append(np.where(sole_entry, NO_TRANSITION, used), NO_TRANSITION).astype(np.int32),
        np.append(np.bincount(matrices[(columns < rows) | (columns > rows + 1)], minlength=len(sizes)) == 0, False),
    )


def state_places(network: UnitNetwork, units: UnitArcs) -> tuple[np.ndarray, np.ndarray]:
    """For each state of a graph that shares none: its place in the topology's `senones`, and its arc in the network."""
    return ragged_ranges(units.topology.starts[network.units], units.state_counts[network.units])


def build_graph(
    network: UnitNetwork,
    units: UnitArcs,
    marks: Marks | None = None,
    kept: np.ndarray | None = None,
    share_states: bool = False,
) -> Graph:
    """Paths are not led around the junctions in `kept`."""
    null_count = len(network.junctions.units)
    marks = marks or Marks(np.zeros(null_count), np.full(null_count, NO_MARK), np.full(null_count, NO_MARK))
    senones = units.topology.senones[state_places(network, units)[0]] if network.senones is None else network.senones
    senones = np.concatenate([np.full(null_count, -1, np.int32), senones])
    first_states = null_count + starts_of(units.state_counts[network.units])
    matrices = units.matrices[network.units]
    copies, owners = ragged_ranges(units.starts[matrices], np.diff(units.starts)[matrices])
    inner_sources, inner_targets, bases = units.sources[copies], units.targets[copies], first_states[owners]
    entering, leaving = inner_sources < 0, inner_targets < 0
    sources = np.where(entering, network.sources[owners], bases + inner_sources)
    targets = np.where(leaving, network.targets[owners], bases + inner_targets)
    if share_states:
        twins, paid = _twin_nodes(network, units, first_states, senones)
        remains = twins == np.arange(len(twins))
        needed = np.flatnonzero(remains[targets])
        sources, targets, copies, owners, leaving = (own[needed] for own in (sources, targets, copies, owners, leaving))
        weights = units.weights[copies] + np.where(leaving, network.weights[owners], paid[targets]) - paid[sources]
        remains[:null_count] = True
        numbers = (np.cumsum(remains, dtype=np.int32) - 1)[twins]
        arcs, senones = _Arcs(numbers[sources], numbers[targets], weights, units.transitions[copies]), senones[remains]
    else:
        weights = units.weights[copies] + entering * network.weights[owners]
        arcs = _Arcs(sources, targets, weights, units.transitions[copies])
    passable = (marks.duties == 0) & (marks.words < 0)
    if kept is not None:
        passable[kept] = False
    arcs, used = _bypass(arcs, passable, network.entries[network.entries >= 0], len(senones))
    groups = (2 * arcs.sources + (arcs.targets < null_count))[used]
    order = used[np.argsort(groups, kind="stable")]
    return Graph(
        null_count,
        senones,
        starts_of(np.bincount(groups, minlength=2 * len(senones))),
        arcs.targets[order].astype(np.int32),
        arcs.weights[order].astype(np.float32),
        arcs.transitions[order],
        marks.duties.astype(np.int32),
        marks.words.astype(np.int32),
        marks.lm_words.astype(np.int32),
    )


def _twin_nodes(
    network: UnitNetwork, units: UnitArcs, first_states: np.ndarray, senones: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Units that leave one junction by the same senones share those states, and pay there for the best of them.

    Returns the node that stands for each, and the weight that has been paid on reaching it.
    """
    twins, paid = np.arange(len(senones)), np.zeros(len(senones))
    counts, matrices = units.state_counts[network.units], units.matrices[network.units]
    paid[first_states[0] :] = np.repeat(network.weights, counts)
    chains = np.flatnonzero(units.is_chain[matrices])
    senone_count = int(senones.max(initial=0)) + 1
    for depth in range(counts[chains].max(initial=0)):
        arcs = chains[counts[chains] > depth]
        here = first_states[arcs] + depth
        parents = twins[here - 1] if depth else network.sources[arcs].astype(np.int64)
        keys = (parents * len(units.is_chain) + matrices[arcs]) * senone_count + senones[here]
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        twins[here] = here[firsts][groups]
        np.maximum.at(paid, twins[here], network.weights[arcs])
    # Where the last phone of a word has one model for several next phones, one junction ends it for them all.
    closing = chains[network.junctions.boundaries[network.targets[chains]]]
    _, firsts, groups = np.unique(twins[first_states[closing + 1] - 1], return_index=True, return_inverse=True)
    states = twins.copy()
    twins[network.targets[closing]] = network.targets[closing[firsts]][groups]
    return twins, paid[states]


def _bypass(arcs: _Arcs, passable: np.ndarray, entries: np.ndarray, node_count: int) -> tuple[_Arcs, np.ndarray]:
    """Most junctions only join units. An arc into one of those gives way to copies of the arcs that leave it.

    Returns the old arcs and the new, and the places of those that are still in use.
    """
    null_count = len(passable)
    onward = np.flatnonzero(arcs.sources < null_count)
    onward = onward[np.argsort(arcs.sources[onward], kind="stable")]
    counts = np.bincount(arcs.sources[onward], minlength=null_count)
    starts, ways_in = starts_of(counts), np.bincount(arcs.targets, minlength=node_count)[:null_count]
    passable = passable & (counts > 0) & ((counts <= _MOST_COPIED_ARCS) | (ways_in == 1))
    passable[arcs.sources[onward[arcs.transitions[onward] != NO_TRANSITION]]] = False
    passable = np.append(passable, np.zeros(node_count - null_count, bool))
    rounds, replaced = [arcs], []
    for _ in range(_BYPASS_ROUNDS):
        redirected = np.flatnonzero(passing := passable[rounds[-1].targets])
        passed = rounds[-1].targets[redirected]
        if not 0 < counts[passed].sum() <= 2 * len(arcs.sources):
            break
        places, owners = ragged_ranges(starts[passed], counts[passed])
        first, second = rounds[-1].take(redirected[owners]), onward[places]
        rounds.append(first._replace(targets=arcs.targets[second], weights=first.weights + arcs.weights[second]))
        replaced.append(passing)
    arcs = _Arcs(*map(np.concatenate, zip(*rounds, strict=True)))
    remains = ~np.concatenate([*replaced, np.zeros(len(rounds[-1].sources), bool)])
    reached = np.zeros(node_count, bool)
    reached[arcs.targets[remains]] = reached[entries] = True
    return arcs, np.flatnonzero(remains & reached[arcs.sources])


def frames_to_reach(graph: Graph, start: int, ends: list[int]) -> dict[int, int]:
    """The length of the shortest path to each of these junctions that a path reaches."""
    wanted = set(ends)
    lengths: dict[int, int] = {}
    seen, layer, frames = {start}, [start], 0
    while layer and len(lengths) < len(wanted):
        following: list[int] = []
        for node in layer:
            if node in wanted:
                lengths[node] = frames
            for target in graph.arc_targets[graph.arc_starts[2 * node] : graph.arc_starts[2 * node + 2]].tolist():
                if target not in seen:
                    seen.add(target)
                    (layer if target < graph.null_count else following).append(target)
        layer, frames = following, frames + 1
    return lengths
