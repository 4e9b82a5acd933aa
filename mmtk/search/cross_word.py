"""Gives each phone of a network its neighbours, across word boundaries.

A phone cannot be said until the next is known, so it waits. A new junction is an old one with a *code*: the waiting
phone, the one before it, and its position in the word. Silence takes no context and so never waits.
"""

import numpy as np

from mmtk.core.arrays import ragged_ranges, starts_of
from mmtk.core.context import BEGINS_WORD, ENDS_WORD, LEFT, POSITION_COUNT, RIGHT, ContextTree
from mmtk.search.context_names import CrossWordNames
from mmtk.search.lexicon import Spelling
from mmtk.search.unit_network import NO_MARK, NO_UNIT, UnitNetwork, blank_junctions


class _Expansion:
    """A key is a junction times `code_count`, plus a code."""

    def __init__(self, network: UnitNetwork, dependent: np.ndarray) -> None:
        self.network, self.edge = network, len(dependent)
        self.code_count = (self.edge + 1) ** 2 * POSITION_COUNT
        self.nothing = self.code(self.edge, self.edge, ENDS_WORD)
        self.names_word = network.junctions.spellings[network.targets] != NO_MARK
        self.is_phone = np.append(dependent, 0)[network.units] != 0
        is_empty_word = self.names_word & (network.junctions.units[network.sources] == NO_MARK)
        self.is_silence = ((network.units != NO_UNIT) & ~self.is_phone) | is_empty_word

    def code(self, before: np.ndarray | int, waiting: np.ndarray | int, position: np.ndarray | int) -> np.ndarray:
        return (np.asarray(before, np.int64) * (self.edge + 1) + waiting) * POSITION_COUNT + position

    def parts(self, keys: np.ndarray) -> tuple[np.ndarray, ...]:
        """The phone before, the waiting phone and its position."""
        pair, position = np.divmod(keys % self.code_count, POSITION_COUNT)
        return (*np.divmod(pair, self.edge + 1), position)

    def follow(self, keys: np.ndarray, arcs: np.ndarray) -> np.ndarray:
        _, waiting, position = self.parts(keys)
        after_phone = self.code(waiting, self.network.units[arcs], (position & ENDS_WORD) * BEGINS_WORD)
        unchanged = keys % self.code_count | self.names_word[arcs] * ENDS_WORD
        codes = np.where(self.is_phone[arcs], after_phone, np.where(self.is_silence[arcs], self.nothing, unchanged))
        return self.network.targets[arcs].astype(np.int64) * self.code_count + codes

    def index(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen arcs by source, and where each junction's start."""
        arcs = np.flatnonzero(chosen)
        sources = self.network.sources[arcs]
        counts = np.bincount(sources, minlength=len(self.network.junctions.units))
        return arcs[np.argsort(sources, kind="stable")], starts_of(counts)

    def leaving(self, keys: np.ndarray, index: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a key, by its place, and an indexed arc that leaves it."""
        arcs, starts = index
        junctions = keys // self.code_count
        places, owners = ragged_ranges(starts[junctions], starts[junctions + 1] - starts[junctions])
        return owners, arcs[places]

    def reached_keys(self, starts: np.ndarray) -> np.ndarray:
        """A code looks back two phones, so two rounds from everywhere at once find all, however long the paths."""
        silent = np.concatenate([starts, self.network.targets[self.is_silence]]).astype(np.int64)
        silent = silent * self.code_count + self.nothing
        phones, passages = self.index(self.is_phone), self.index(~self.is_phone & ~self.is_silence)
        spoken = self.follow(np.full(len(phones[0]), self.nothing), phones[0])
        last_phones = self._spread(np.concatenate([silent, spoken]), passages)
        owners, arcs = self.leaving(last_phones, phones)
        return self._spread(np.concatenate([silent, self.follow(last_phones[owners], arcs)]), passages)

    def _spread(self, keys: np.ndarray, passages: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        known = fresh = _distinct(keys)
        while len(fresh):
            owners, arcs = self.leaving(fresh, passages)
            found = _distinct(self.follow(fresh[owners], arcs))
            places = np.searchsorted(known, found)
            new = known[np.minimum(places, len(known) - 1)] != found
            known, fresh = np.insert(known, places[new], found[new]), found[new]
        return known


def _distinct(keys: np.ndarray) -> np.ndarray:
    """np.unique hashes, which is slower for keys that are nearly in order."""
    keys = np.sort(keys)
    return keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]


def expand_contexts(network: UnitNetwork, tree: ContextTree | CrossWordNames, starts: np.ndarray) -> UnitNetwork:
    if isinstance(tree, ContextTree):
        return _with_contexts(network, tree.dependent, starts).tied_by(tree)
    dependent = tree.dependent()
    return _with_named_units(_with_contexts(network, dependent, starts), tree, len(dependent))


def _with_contexts(network: UnitNetwork, dependent: np.ndarray, starts: np.ndarray) -> UnitNetwork:
    expansion, edge = _Expansion(network, dependent), len(dependent)
    keys = expansion.reached_keys(starts)
    origins, arcs = expansion.leaving(keys, expansion.index(np.ones(len(network.units), bool)))
    is_phone, is_silence = expansion.is_phone[arcs], expansion.is_silence[arcs]
    before, waiting, position = expansion.parts(keys[origins])
    said = np.flatnonzero((waiting != edge) & (is_phone | is_silence))

    # Each phone that is said leads to a junction of its own, numbered just after the one that it leaves.
    numbers = np.arange(len(keys)) + starts_of(np.bincount(origins[said], minlength=len(keys)))[:-1]
    own = origins[said] + 1 + np.arange(len(said))
    sources = numbers[origins]
    onward_sources, onward_weights = sources.copy(), network.weights[arcs]
    onward_sources[said] = own
    # The next phone's weight is paid early, but not before the word's own score has been noted.
    ends_word = position[said] & ENDS_WORD != 0
    early = np.where(ends_word, 0.0, onward_weights[said])
    onward_weights[said] -= early
    contexts = np.zeros((len(said) + len(arcs), 3), np.int32)
    following = np.where(is_phone[said], network.units[arcs[said]], edge)
    contexts[: len(said)] = np.stack([before[said], following, position[said]], axis=1)

    old, codes = np.divmod(keys, expansion.code_count)
    idle = codes == expansion.nothing
    junctions = blank_junctions(len(keys) + len(said))
    for new_marks, marks in zip(junctions, network.junctions, strict=True):
        new_marks[numbers] = marks[old]
    junctions.units[numbers[~idle]], junctions.boundaries[numbers[~idle]] = NO_MARK, False
    some_place = np.zeros(edge, np.int32)
    some_place[network.table.units] = np.arange(len(network.table.units))
    junctions.units[own], junctions.boundaries[own] = some_place[waiting[said]], ends_word
    junctions.word_nodes[own] = junctions.word_nodes[sources[said]]
    idle_numbers = np.full(len(network.junctions.units), NO_MARK)
    idle_numbers[old[idle]] = numbers[idle]
    targets = numbers[np.searchsorted(keys, expansion.follow(keys[origins], arcs))]
    return UnitNetwork(
        np.concatenate([sources[said], onward_sources]).astype(np.int32),
        np.concatenate([own, targets]).astype(np.int32),
        np.concatenate([waiting[said], np.where(is_silence, network.units[arcs], NO_UNIT)]).astype(np.int32),
        np.concatenate([early, onward_weights]),
        junctions,
        idle_numbers[network.entries],
        idle_numbers[network.exits],
        network.table,
        contexts,
    )


def _with_named_units(network: UnitNetwork, names: CrossWordNames, edge: int) -> UnitNetwork:
    """Each symbol that is said becomes a chain of models, whose new junctions come just before the one it led to."""
    assert network.contexts is not None, "the network has been expanded"
    is_said = network.units >= names.first_symbol
    said, others, contexts = np.flatnonzero(is_said), np.flatnonzero(~is_said), network.contexts[is_said]
    keys = (contexts[:, LEFT].astype(np.int64) * (edge + 1) + network.units[said]) * (edge + 1) + contexts[:, RIGHT]
    distinct, kinds = np.unique(keys, return_inverse=True)
    columns = [np.where(own == edge, -1, own).tolist() for own in np.unravel_index(distinct, (edge + 1,) * 3)]
    chains = names.models(list(zip(*columns, strict=True)))
    models = tuple(name for chain in chains for name in chain)
    units = np.array(list(map(names.names.units.__getitem__, models)), np.int32)
    sizes = np.array([len(chain) for chain in chains], int)
    places, owners = ragged_ranges(starts_of(sizes)[kinds], sizes[kinds])
    steps, arcs = places - starts_of(sizes)[kinds][owners], said[owners]

    added = np.zeros(len(network.junctions.units), int)
    added[network.targets[said]] = sizes[kinds] - 1
    numbers = np.arange(len(added)) + np.cumsum(added)
    targets = (numbers - added)[network.targets[arcs]] + steps
    junctions, table = blank_junctions(len(added) + added.sum()), network.table
    for new_marks, marks in zip(junctions, network.junctions, strict=True):
        new_marks[numbers] = marks
    junctions.units[targets] = len(table.units) + places
    # A spelling that no junction names holds the models' names, for results at the level of phones.
    spellings = [*table.spellings, Spelling(table.spellings[0].word, "", models, tuple(units.tolist()), 0.0)]
    renumber = np.append(numbers, NO_MARK)
    return UnitNetwork(
        np.concatenate(
            [np.where(steps, targets - 1, numbers[network.sources[arcs]]), numbers[network.sources[others]]]
        ),
        np.concatenate([targets, numbers[network.targets[others]]]),
        np.concatenate([units[places], network.units[others]]),
        np.concatenate([network.weights[arcs] * (steps == 0), network.weights[others]]),
        junctions,
        renumber[network.entries],
        renumber[network.exits],
        table._replace(spellings=spellings, units=np.append(table.units, units)),
    )
