"""Keeps the graph of a large n-gram model's words, which takes longer to build than an hour takes to search."""

import marshal
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np

import mmtk.search
from mmtk.batch.cache import cached_arrays
from mmtk.core.context import ContextTree
from mmtk.core.hmmset import HmmSet
from mmtk.core.network import WordNetwork
from mmtk.language.model import LanguageModel
from mmtk.recogniser import speller as speller_module
from mmtk.recogniser.decoder import decoding_graph
from mmtk.recogniser.speller import SPELT_WORD, Speller
from mmtk.search.context_names import CrossWordNames
from mmtk.search.graph import Graph
from mmtk.search.lexicon import Lexicon, Spelling, SpellingTable
from mmtk.search.spaces import SearchSpace, Weights, ngram_space
from mmtk.search.unit_network import Junctions, UnitNetwork

# With a dictionary and fewer words, the graph is built about as quickly as it is found.
FEWEST_WORDS = 5000
_PARTS = {"graph": Graph._fields, "junctions": Junctions._fields}
_OTHERS = ("vocabulary", "unpronounced", "arcs", "nodes", "entries", "exits", "word_starts")


class _Spellings(Sequence[Spelling]):
    """Most words are never found, so each is spelt only when it is asked for."""

    def __init__(self, words: list[str], starts: np.ndarray, lexicon: Lexicon) -> None:
        self._words, self._starts, self._lexicon = words, starts.tolist(), lexicon
        self._owners = np.repeat(np.arange(len(starts) - 1), np.diff(starts)).tolist()

    def __len__(self) -> int:
        return len(self._owners)

    def __getitem__(self, index: int) -> Spelling:  # type: ignore[override]
        if (owner := self._owners[index]) == len(self._words):
            return cast(Spelling, self._lexicon.pause)
        return self._lexicon.spell(self._words[owner])[index - self._starts[owner]]


def stored_search(path: str, model: LanguageModel, hmms: HmmSet, lexicon: Lexicon, weights: Weights) -> SearchSpace:
    """The space lacks what only serves to build the graph."""
    is_spelt = isinstance(lexicon, Speller)
    if not is_spelt and (len(model.words) < FEWEST_WORDS or isinstance(lexicon.tree, CrossWordNames)):
        return ngram_space(model, lexicon, weights)

    def built() -> dict[str, np.ndarray]:
        space = ngram_space(model, lexicon, weights, strangers=[SPELT_WORD] * is_spelt)
        words, network = space.words, space.network
        listed: list[Any] = [_packed(words.words), _packed(space.unpronounced), words.arcs, words[2:]]
        listed += [network.entries, network.exits, network.table.word_starts]
        listed += [*decoding_graph(hmms, space), *network.junctions]
        return dict(zip(names, map(np.atleast_1d, listed), strict=True))

    names = [*_OTHERS, *(f"{part}.{field}" for part, fields in _PARTS.items() for field in fields)]
    # Kernels trust these arrays, so any change to the code that builds them makes them anew.
    code = [Path(__file__), Path(speller_module.__file__), *sorted(Path(mmtk.search.__file__).parent.glob("*.py"))]
    settings = repr(weights).encode() + _identity(lexicon, hmms) + b"".join(source.read_bytes() for source in code)
    arrays = cached_arrays(path, names, built, settings)
    (null_count, *graph), junctions = (
        [arrays[f"{part}.{field}"] for field in fields] for part, fields in _PARTS.items()
    )
    vocabulary, arcs, nothing = _unpacked(arrays["vocabulary"]), arrays["arcs"].T, np.zeros(0)
    listed = list(zip(*arcs[:3].astype(int).tolist(), arcs[3].tolist(), strict=True))
    spellings = cast(list[Spelling], _Spellings(vocabulary, arrays["word_starts"], lexicon))
    table = SpellingTable(spellings, arrays["word_starts"], nothing, nothing, nothing, lexicon.pause)
    network = UnitNetwork(
        nothing, nothing, nothing, nothing, Junctions(*junctions), arrays["entries"], arrays["exits"], table
    )
    words = WordNetwork(vocabulary, listed, *arrays["nodes"].tolist())
    unpronounced, built_graph = tuple(_unpacked(arrays["unpronounced"])), Graph(int(null_count[0]), *graph)
    return SearchSpace(words, network, weights, model.automaton, {}, (), unpronounced, built_graph)


def _identity(lexicon: Lexicon, hmms: HmmSet) -> bytes:
    if isinstance(lexicon, Speller):
        return repr(lexicon.alphabet).encode()
    entries = lexicon.dictionary.entries
    listed = [list(entries), list(map(len, entries.values())), list(map(tuple, chain.from_iterable(entries.values())))]
    arrays = [array.tobytes() for array in (*hmms.topology, *cast("ContextTree", lexicon.tree or ()))]
    # This version writes equal values alike, whether or not they are one object.
    return marshal.dumps([listed, arrays, repr((lexicon.units, lexicon.silence, lexicon.habits))], 2)


def _packed(words: Sequence[str]) -> np.ndarray:
    return np.frombuffer("".join(word + "\0" for word in words).encode(), np.uint8)


def _unpacked(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().split("\0")[:-1]
