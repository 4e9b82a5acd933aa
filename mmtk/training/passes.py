"""Passes that search each example's transcript, a chunk at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.batch.scratch import fetch
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet
from mmtk.hmm.gaussians import prepare_gaussians
from mmtk.hmm.statistics import Statistics, empty_statistics
from mmtk.search.forward_backward import Accumulator, Estimation
from mmtk.search.graph import build_graph, prepare_units
from mmtk.search.lexicon import Lexicon, Spelling, tabulate
from mmtk.search.options import ALIGNMENT_PRUNING, Pruning
from mmtk.search.transcripts import TranscriptNetwork, transcript_network
from mmtk.training.chunks import Chunk, split_corpus
from mmtk.training.corpus import Example

_NONE_LEFT = "no utterance is left to train on"
Result = TypeVar("Result")


class Totals(NamedTuple):
    statistics: Statistics
    log_probability: float
    frames: int

    @property
    def per_frame(self) -> float:
        return self.log_probability / self.frames

    def add(self, other: "Totals") -> "Totals":
        """Into these statistics."""
        self.statistics.add(other.statistics)
        return Totals(self.statistics, self.log_probability + other.log_probability, self.frames + other.frames)


class Errand(NamedTuple):
    """All that it takes to search one chunk."""

    chunk: Chunk
    transcripts: TranscriptNetwork
    pause: int  # the number of its spelling
    pruning: Pruning
    failed: dict[int, UserError]

    def search(self, estimation: Estimation) -> Iterator[tuple[slice, float, Accumulator]]:
        """Adds each example that has a path. Gives its frames, its log probability and where it passed."""
        frames, accumulator = self.chunk.adapted(), Accumulator(estimation, int(np.diff(self.chunk.starts).max()))
        for index, (rows, start, end) in enumerate(zip(self.chunk.examples, *self.transcripts[1:], strict=True)):
            try:
                if index not in self.failed:
                    yield rows, accumulator.add(frames[rows], start, end, self.pruning), accumulator
            except UserError as error:
                self.failed[index] = error


class Passes:
    """An example that cannot be aligned is reported once, and left out from then on.

    `chunks` may be replaced by the same with other features.
    """

    def __init__(
        self,
        examples: list[Example],
        lexicon: Lexicon,
        batch: Batch,
        pruning: Pruning = ALIGNMENT_PRUNING,
        by_voice: bool = False,
    ) -> None:
        if not examples:
            raise UserError(_NONE_LEFT)
        parts, scratch = split_corpus(examples, by_voice), batch.scratch
        self.batch, self.chunks = batch, [chunk for chunk, _ in parts]
        self._ids = [[example.id for example in own] for _, own in parts]

        def spell(words: list[list[str]]) -> tuple[TranscriptNetwork, list[Spelling]]:
            network, starts, ends = transcript_network(words, lexicon)
            # A search needs only the numbers of the spellings, and the table would be most of what is sent to a worker.
            bare = network._replace(table=tabulate([], None), senones=None)
            return scratch.keep(TranscriptNetwork(bare, starts, ends)), network.table.spellings

        self.spellings: list[list[Spelling]] = []
        self._searches: list[tuple[TranscriptNetwork, int, Pruning, dict[int, UserError]]] = []
        distinct: dict[Spelling, Spelling] = {}
        spelt = batch.map(spell, [[example.words for example in own] for _, own in parts])
        for transcripts, spellings in spelt:
            self.spellings.append([distinct.setdefault(spelling, spelling) for spelling in spellings])
            pause = len(spellings) - 1 if spellings[-1:] == [lexicon.pause] else -1
            self._searches.append((transcripts, pause, pruning, {}))

    def accumulate(self, hmms: HmmSet, viterbi: bool = False) -> Totals:
        gaussians, units = prepare_gaussians(hmms.mixtures), prepare_units(hmms.topology)

        def gather(errand: Errand) -> Totals:
            network, _, ends = errand.transcripts.tied_by(hmms.tree)
            graph = build_graph(network, units, kept=np.array(ends))
            estimation = Estimation(graph, gaussians, hmms.mixtures.means, empty_statistics(hmms), viterbi)
            done = [(score, rows.stop - rows.start) for rows, score, _ in errand.search(estimation)]
            return Totals(estimation.statistics, sum(score for score, _ in done), sum(frames for _, frames in done))

        totals = Totals(empty_statistics(hmms), 0.0, 0)
        for part in self.each(gather):
            totals = totals.add(part)
        return totals

    def each(self, function: Callable[[Errand], Result]) -> Iterator[Result]:
        def run(errand: Errand) -> tuple[Result, dict[int, UserError]]:
            return function(errand._replace(transcripts=fetch(errand.transcripts))), errand.failed

        errands = [Errand(chunk, *rest) for chunk, rest in zip(self.chunks, self._searches, strict=True)]
        for errand, ids, (result, failed) in zip(errands, self._ids, self.batch.map(run, errands), strict=True):
            errand.failed.update(failed)
            for index, error in failed.items():
                self.batch.fail(ids[index], error)
            yield result
        if sum(len(errand.failed) for errand in errands) == sum(map(len, self._ids)):
            raise UserError(_NONE_LEFT)
