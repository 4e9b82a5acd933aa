"""Keeps the graph of a large n-gram model's spelt words, which takes longer to build than an hour takes to search."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

import mmtk.search
from mmtk.batch.cache import cached_arrays
from mmtk.core.hmmset import HmmSet
from mmtk.core.network import WordNetwork
from mmtk.language.model import LanguageModel
from mmtk.recogniser import speller as speller_module
from mmtk.recogniser.decoder import decoding_graph
from mmtk.recogniser.speller import SPELT_WORD, Speller
from mmtk.search.graph import Graph
from mmtk.search.lexicon import Spelling, SpellingTable
from mmtk.search.spaces import SearchSpace, Weights, ngram_space
from mmtk.search.unit_network import Junctions, UnitNetwork

_PARTS = {"graph": Graph._fields, "junctions": Junctions._fields}
_OTHERS = ("vocabulary", "unpronounced", "arcs", "nodes", "entries", "exits", "word_starts")


class _Spellings(Sequence[Spelling]):
    """Most words are never found, so each is spelt only when it is asked for."""

    def __init__(self, words: list[str], starts: np.ndarray, speller: Speller) -> None:
        self._words, self._starts, self._speller = words, starts.tolist(), speller
        self._owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts)).tolist()

    def __len__(self) -> int:
        return len(self._owners)

    def __getitem__(self, index: int) -> Spelling:  # type: ignore[override]
        if (owner := self._owners[index]) == len(self._words):
            return cast(Spelling, self._speller.pause)
        return self._speller.spell(self._words[owner])[index - self._starts[owner]]


def stored_search(path: str, model: LanguageModel, hmms: HmmSet, speller: Speller, weights: Weights) -> SearchSpace:
    """The space lacks what only serves to build the graph."""

    def built() -> dict[str, np.ndarray]:
        space = ngram_space(model, speller, weights, strangers=[SPELT_WORD])
        words, network = space.words, space.network
        listed: list[Any] = [_packed(words.words), _packed(space.unpronounced), words.arcs, words[2:]]
        listed += [network.entries, network.exits, network.table.word_starts]
        listed += [*decoding_graph(hmms, space), *network.junctions]
        return dict(zip(names, map(np.atleast_1d, listed), strict=True))

    names = [*_OTHERS, *(f"{part}.{field}" for part, fields in _PARTS.items() for field in fields)]
    # Kernels trust these arrays, so any change to the code that builds them makes them anew.
    code = [Path(__file__), Path(speller_module.__file__), *sorted(Path(mmtk.search.__file__).parent.glob("*.py"))]
    settings = repr((speller.alphabet, weights)).encode() + b"".join(source.read_bytes() for source in code)
    arrays = cached_arrays(path, names, built, settings)
    (null_count, *graph), junctions = (
        [arrays[f"{part}.{field}"] for field in fields] for part, fields in _PARTS.items()
    )
    vocabulary, arcs, nothing = _unpacked(arrays["vocabulary"]), arrays["arcs"].T, np.zeros(0)
    listed = list(zip(*arcs[:3].astype(int).tolist(), arcs[3].tolist(), strict=True))
    spellings = cast(list[Spelling], _Spellings(vocabulary, arrays["word_starts"], speller))
    table = SpellingTable(spellings, arrays["word_starts"], nothing, nothing, nothing, speller.pause)
    network = UnitNetwork(
        nothing, nothing, nothing, nothing, Junctions(*junctions), arrays["entries"], arrays["exits"], table
    )
    words = WordNetwork(vocabulary, listed, *arrays["nodes"].tolist())
    unpronounced, built_graph = tuple(_unpacked(arrays["unpronounced"])), Graph(int(null_count[0]), *graph)
    return SearchSpace(words, network, weights, model.automaton, {}, (), unpronounced, built_graph)


def _packed(words: Sequence[str]) -> np.ndarray:
    return np.frombuffer("".join(word + "\0" for word in words).encode(), np.uint8)


def _unpacked(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\0")[:-1]
