"""Which state of which phone in which context each frame of a corpus belongs to."""

from typing import NamedTuple

import numpy as np

from mmtk.batch.scratch import Rows
from mmtk.core.arrays import starts_of
from mmtk.core.context import ContextTree, senones_in_context, value_count
from mmtk.core.hmmset import HmmSet
from mmtk.hmm.gaussians import prepare_gaussians
from mmtk.hmm.statistics import empty_statistics
from mmtk.search.forward_backward import Estimation
from mmtk.search.graph import build_graph, prepare_units, state_places
from mmtk.training.chunks import Chunk
from mmtk.training.passes import Errand, Passes

UNALIGNED = -1
_MOST_PLACES = 1 << 20


class Path(NamedTuple):
    """Of one chunk. A code stands for a state in context: a place in the topology's `senones`, and a context."""

    codes: Rows  # the distinct ones, in order
    states: Rows  # for each frame: the number of its code, or UNALIGNED
    # For each spelling of the chunk: how often a word came after it, and how often a pause.
    sequels: np.ndarray

    def senones(self, tree: ContextTree, speech_only: bool = False) -> np.ndarray:
        """For each frame, or UNALIGNED."""
        places, contexts = places_and_contexts(np.asarray(self.codes), tree)
        units = np.searchsorted(tree.starts, places, side="right") - 1
        firsts = starts_of(np.diff(tree.starts)[units])[:-1]
        senones = senones_in_context(tree, units, contexts)[firsts + places - tree.starts[units]]
        if speech_only:
            senones[tree.dependent[units] == 0] = UNALIGNED
        return np.append(senones, UNALIGNED).astype(np.int32)[np.asarray(self.states)]


class Alignment(NamedTuple):
    chunks: list[Chunk]
    paths: list[Path]
    transition_counts: np.ndarray

    @property
    def parts(self) -> list[tuple[Chunk, Path]]:
        return list(zip(self.chunks, self.paths, strict=True))

    @property
    def length(self) -> int:
        return sum(chunk.length for chunk in self.chunks)


def _code_shape(tree: ContextTree) -> tuple[int, ...]:
    return _MOST_PLACES, *[value_count(tree.edge)] * 3


def places_and_contexts(codes: np.ndarray, tree: ContextTree) -> tuple[np.ndarray, np.ndarray]:
    places, *contexts = np.unravel_index(codes, _code_shape(tree))
    return places, np.stack(contexts, axis=1).astype(np.int32)


def align(hmms: HmmSet, passes: Passes) -> Alignment:
    """The best paths, through a model with a tree."""
    gaussians, units, scratch = prepare_gaussians(hmms.mixtures), prepare_units(hmms.topology), passes.batch.scratch

    def trace(errand: Errand) -> tuple[Path, np.ndarray]:
        network, _, ends = errand.transcripts.tied_by(hmms.tree)
        assert network.contexts is not None and hmms.tree is not None, "the lexicon and the model have a tree"
        named = network.junctions.spellings
        graph = build_graph(network, units, kept=np.append(np.flatnonzero(named >= 0), ends))
        estimation = Estimation(graph, gaussians, hmms.mixtures.means, empty_statistics(hmms, True), True)
        aligned, visited = np.zeros(errand.chunk.length, bool), [np.zeros(0, np.int32)]
        for rows, _, accumulator in errand.search(estimation):
            aligned[rows] = True
            visited.append(accumulator.visits(rows.stop - rows.start)[1])
        nodes = np.concatenate(visited)
        emitting = nodes[nodes >= graph.null_count] - graph.null_count
        changes = np.flatnonzero(np.diff(emitting, prepend=-1))
        places, arcs = (column[emitting[changes]] for column in state_places(network, units))
        codes = np.ravel_multi_index((places, *network.contexts[arcs].T), _code_shape(hmms.tree))
        codes, numbers = np.unique(codes, return_inverse=True)
        states = np.full(len(aligned), UNALIGNED, np.int32)
        states[aligned] = np.repeat(numbers, np.diff(changes, append=len(emitting)))
        said = named[nodes[nodes < graph.null_count]]
        said = said[said >= 0]
        sequels = np.bincount(2 * said[:-1] + (said[1:] == errand.pause), minlength=2 * named.max() + 2)
        with scratch.keeping() as keep:
            return Path(keep(codes), keep(states), sequels.reshape(-1, 2)), estimation.statistics.transition_counts

    paths, counts = zip(*passes.each(trace), strict=True)
    return Alignment(passes.chunks, list(paths), np.sum(counts, axis=0))
