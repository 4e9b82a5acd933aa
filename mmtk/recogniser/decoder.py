"""Recognition of one recording at a time: its best words, or a lattice."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from mmtk.batch.runner import Notes
from mmtk.core.bias import BiasLine
from mmtk.core.hmmset import HmmSet
from mmtk.core.lattice import Lattice
from mmtk.core.track import Track
from mmtk.core.transcription import Label
from mmtk.hmm.gaussians import Gaussians, prepare_gaussians
from mmtk.language.bias import BiasCompiler
from mmtk.recogniser.hearing import Hearing
from mmtk.search.graph import Graph, build_graph, prepare_units
from mmtk.search.lattice_building import LatticeBuilder, Outcome
from mmtk.search.lattice_paths import best_paths
from mmtk.search.look_ahead import LookAhead
from mmtk.search.options import Pruning
from mmtk.search.paths import mark_junctions, spoken_words, word_labels
from mmtk.search.spaces import DORMANT, SearchSpace
from mmtk.search.tokens import Task
from mmtk.search.traces import named_junction
from mmtk.search.viterbi import Search, Step

# A word that came this close to being pruned, as a share of the beam, is a sign that others were.
_NARROW_SHARE, _FEWEST_WORDS = 0.5, 50
_LATTICE_SCALES = 8.0
# Links grow faster than the square of the records.
_RECORDS_FOR_A_FRAME, _MOST_LINKS_FOR_A_FRAME, _FEWEST_FRAMES = 6, 150, 300


def decoding_graph(hmms: HmmSet, space: SearchSpace) -> Graph:
    marks, units = mark_junctions(space.network, "word", space.lm_words), prepare_units(hmms.topology)
    return build_graph(space.network, units, marks, np.array([space.end]), share_states=True)


class Decoder:
    """Safe for many threads."""

    def __init__(self, hmms: HmmSet, space: SearchSpace, pruning: Pruning, gaussians: Gaussians | None = None) -> None:
        """`gaussians` are the model's own, for callers that make many decoders."""
        self.space, self.pruning = space, pruning
        graph = space.graph or decoding_graph(hmms, space)
        self.task = Task(
            graph, gaussians or prepare_gaussians(hmms.mixtures), space.language_model, space.weights.lm_scale, False
        )
        self._local = threading.local()
        self._margins = Notes[tuple[int, int]]()

    def __call__(self, hearing: Hearing) -> list[Label]:
        return word_labels(self._search(hearing, self.pruning)[0], self.space.network, hearing.track.period)

    def score(self, hearing: Hearing) -> float:
        self._search(hearing, self.pruning)
        return float(self._local.search.arrivals(self.space.end)[1].max())

    def draft(self, hearing: Hearing, pruning: Pruning) -> list[str]:
        """A first guess at the words, to adapt to."""
        return spoken_words(self._search(hearing, pruning, counts=False)[0], self.space.network)

    def lattice(self, hearing: Hearing, beam: float | None = None, strings: int = 0) -> Lattice:
        """Without a beam, it is of a size that suits most uses, and narrower where many words score alike.

        With `strings`, it is only as wide within the beam as it takes to hold that many word strings.
        """
        _, offsets = self._search(hearing, self.lattice_pruning(beam))
        return self.lattice_of(self._local.search, hearing.track, offsets, beam is None, strings)

    def lattice_pruning(self, beam: float | None) -> Pruning:
        usual = _LATTICE_SCALES * max(self.task.lm_scale, 5)
        return replace(self.pruning, lattice_beam=usual if beam is None else beam)

    def lattice_of(
        self, search: Search, track: Track, offsets: np.ndarray | None, is_usual: bool, strings: int
    ) -> Lattice:
        """From a search that has taken the track, and in which a path has reached the end."""
        frames = max(len(track.frames), _FEWEST_FRAMES)
        outcome = Outcome(search.traces, *search.arrivals(self.space.end), search.lattice_beam)
        records, beam = _RECORDS_FOR_A_FRAME * frames, search.lattice_beam
        width = min(beam, 4 * max(self.task.lm_scale, 1)) if strings else beam
        while True:
            width = outcome.affordable_beam(width, records) if strings or is_usual else width
            lattice = self._lattice_builder(outcome, width, track.period, offsets)
            if not strings or width >= beam or len(lattice.links.words) > _MOST_LINKS_FOR_A_FRAME * frames:
                return lattice
            paths = best_paths(lattice, strings)
            if len(paths) == strings and lattice.scores[paths[-1]].sum() >= outcome.totals.max() - width:
                return lattice
            width, records = min(beam, 1.5 * width + 1 if width < 1e4 else np.inf), 2 * records

    def narrow_share(self) -> float:
        """Of the words recognised so far, the share that fell far behind at some point."""
        narrow, total = np.sum([(0, 0), *self._margins], axis=0)
        return float(narrow / max(total, _FEWEST_WORDS))

    def _search(self, hearing: Hearing, pruning: Pruning, counts: bool = True) -> tuple[list[Step], np.ndarray | None]:
        if not hasattr(self._local, "search"):
            self._local.search = Search(self.task)
        search: Search = self._local.search
        track, space = hearing.track, self.space
        task, offsets = self.biased(hearing.bias, track.duration) if hearing.bias else (self.task, None)
        search.task = task._replace(gaussians=hearing.gaussians) if hearing.gaussians else task
        path = search.best_path(track.frames, space.start, space.end, pruning, "any sentence", track.period)
        if counts:
            entry = self._entry_weights
            steps = zip(path[1::2], path[2::2], strict=False)
            margins = [min(named.lead, end.lead + entry[named_junction(named.node)]) for end, named in steps]
            self._margins.append((sum(margin < _NARROW_SHARE * pruning.beam for margin in margins), len(margins)))
        return path, offsets

    def biased(self, lines: Sequence[BiasLine], duration: int) -> tuple[Task, np.ndarray | None]:
        """Also gives what was added to each spelling's log probability to wake it."""
        look_ahead, numbers, dormant = self._bias_tools
        bias = self.compile_bias(lines, duration)
        if not len(bias.symbols):
            return self.task, None
        waking = -DORMANT * (dormant & (bias.symbols > 0))
        graph = look_ahead.favouring(self.task.lm_scale * (bias.hopes + waking))
        return self.task._replace(graph=graph, bias=bias), waking[numbers]

    @cached_property
    def _entry_weights(self) -> np.ndarray:
        """A dormant word that was recognised has been woken, and so did not pay."""
        weights = self.space.network.junctions.entry_weights
        return weights * (weights > DORMANT * self.task.lm_scale / 2)

    @cached_property
    def compile_bias(self) -> BiasCompiler:
        table = self.space.network.table
        silent = {s.word for s in table.spellings if s.is_silence or s is table.pause}
        return BiasCompiler(self._vocabulary[0], silent.__contains__)

    @cached_property
    def _vocabulary(self) -> tuple[list[str], np.ndarray]:
        return self.space.network.table.vocabulary()

    @cached_property
    def _bias_tools(self) -> tuple[LookAhead, np.ndarray, np.ndarray]:
        (vocabulary, numbers), dormant = self._vocabulary, set(self.space.dormant)
        is_dormant = np.array([word in dormant for word in vocabulary])
        return LookAhead(self.task.graph, self.space.start), numbers, is_dormant

    @cached_property
    def _lattice_builder(self) -> LatticeBuilder:
        weights = self.space.weights
        return LatticeBuilder(self.space.words, self.space.network, weights.lm_scale, weights.penalty)
