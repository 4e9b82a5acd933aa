"""The log likelihood of each class's best path through some frames."""

import threading

import numpy as np

from mmtk.core.network import NetworkBuilder
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START
from mmtk.hmm.gaussians import new_block, prepare_gaussians
from mmtk.language.automaton import no_language_model
from mmtk.recogniser.chains import Chains, as_chains, chain_scores
from mmtk.recogniser.model import Model
from mmtk.search.graph import build_graph, frames_to_reach, prepare_units
from mmtk.search.lexicon import Lexicon
from mmtk.search.options import EXACT
from mmtk.search.spelling import spell_network
from mmtk.search.tokens import Task
from mmtk.search.viterbi import Search


class _NetworkScorer:
    """Any words, with their pronunciations and optional silence."""

    def __init__(self, model: Model, lexicon: Lexicon, classes: list[str]) -> None:
        builder = NetworkBuilder()
        start, opened, finals = builder.node(), builder.node(), []
        builder.arc(start, opened, SENTENCE_START)
        for name in classes:
            said = builder.node()
            finals.append(builder.node())
            builder.arc(opened, said, name)
            builder.arc(said, finals[-1], SENTENCE_END)
        network = spell_network(builder.build(start, start), lexicon, share_prefixes=True)
        self._start, self._ends = int(network.entries[start]), network.exits[finals]
        graph = build_graph(network, prepare_units(model.hmms.topology), kept=self._ends)
        self._task = Task(graph, prepare_gaussians(model.hmms.mixtures), no_language_model(), 0.0, False)
        self._local = threading.local()
        self.shortest = max(frames_to_reach(graph, self._start, self._ends.tolist()).values(), default=0)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        if not hasattr(self._local, "search"):
            self._local.search = Search(self._task)
        search: Search = self._local.search
        search.begin(self._start)
        search.advance(frames, EXACT)
        return search.scores_at(self._ends)


class _ChainScorer:
    def __init__(self, model: Model, chains: Chains) -> None:
        self._chains, self._gaussians = chains, prepare_gaussians(model.hmms.mixtures)
        self._local = threading.local()
        self.shortest = int(np.diff(chains.starts).max())

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        if not hasattr(self._local, "block"):
            self._local.block = new_block(self._gaussians)
        return chain_scores(self._chains, self._gaussians, self._local.block, frames)


def class_scorer(model: Model, lexicon: Lexicon, classes: list[str]) -> _NetworkScorer | _ChainScorer:
    if model.units == "label" and not model.silence:
        spellings = list(map(lexicon.spell, classes))
        if all(len(own) == 1 and len(own[0].units) == 1 and not own[0].log_probability for own in spellings):
            chains = as_chains(model.hmms.topology, [own[0].units[0] for own in spellings])
            if chains:
                return _ChainScorer(model, chains)
    return _NetworkScorer(model, lexicon, classes)
