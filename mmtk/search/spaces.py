"""Search spaces: all that may be said, from an n-gram model, a word network or a loop of words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, listing
from mmtk.core.network import WordNetwork
from mmtk.core.transcription import SENTENCE_END
from mmtk.language.automaton import Automaton, no_language_model
from mmtk.language.model import LanguageModel
from mmtk.language.networks import word_loop
from mmtk.search.graph import Graph
from mmtk.search.lexicon import Lexicon, is_silence_mark
from mmtk.search.spelling import spell_network
from mmtk.search.unit_network import UnitNetwork

# The log probability that keeps a word out, until an utterance's bias calls on it.
DORMANT = -500.0


@dataclass(frozen=True)
class Weights:
    lm_scale: float
    penalty: float  # added to the score for each word


class SearchSpace(NamedTuple):
    words: WordNetwork
    network: UnitNetwork
    weights: Weights
    language_model: Automaton
    lm_words: dict[str, int]
    dormant: tuple[str, ...] = ()
    unpronounced: tuple[str, ...] = ()
    graph: Graph | None = None  # if it has been built already

    @property
    def start(self) -> int:
        return int(self.network.entries[self.words.start])

    @property
    def end(self) -> int:
        return int(self.network.exits[self.words.end])


def network_space(words: WordNetwork, lexicon: Lexicon, weights: Weights) -> SearchSpace:
    lexicon.require_all(words.words)
    if lexicon.tree is not None:
        closing = (words.end, words.node_count, len(words.words), 0.0)
        words = WordNetwork(
            [*words.words, lexicon.closing_word], [*words.arcs, closing], closing[1] + 1, words.start, closing[1]
        )
    return _spelt(words, lexicon, weights)


def _spelt(words: WordNetwork, lexicon: Lexicon, weights: Weights) -> SearchSpace:
    network = spell_network(words, lexicon, weights.lm_scale, weights.penalty, share_prefixes=True)
    space = SearchSpace(words, network, weights, no_language_model(), {})
    if space.end < 0:
        raise UserError("no path leads through the network")
    return space


def loop_space(words: list[str], lexicon: Lexicon, weights: Weights, dormant: Sequence[str] = ()) -> SearchSpace:
    each = -math.log(max(1, len(words)))
    loop = word_loop(dict.fromkeys(words, each) | dict.fromkeys(dormant, each + DORMANT))
    return _spelt(loop, lexicon, weights)._replace(dormant=tuple(dormant))


def ngram_space(
    model: LanguageModel,
    lexicon: Lexicon,
    weights: Weights,
    dormant: Sequence[str] = (),
    strangers: Sequence[str] = (),
) -> SearchSpace:
    """One tree of all words, with unigrams as look-ahead. The search puts the true score in where it names a word."""
    words = list(filterfalse(is_silence_mark, model.vocabulary()))
    meanings = {word: model.meaning(word) for word in words if (said := lexicon.spell(word)) and said[0].units}
    if not meanings:
        raise UserError(f"the dictionary has none of the language model's words ({listing(words, 4)})")
    meanings |= {word: model.meaning(word) for word in strangers}
    for word in dormant:
        lm_word, within_class = model.meaning(word)
        meanings[word] = lm_word, within_class + DORMANT
    unigrams = np.append(model.automaton.arc_log_probabilities[: len(model.words)], 0).tolist()
    look_ahead = {word: unigrams[lm_word] + within_class for word, (lm_word, within_class) in meanings.items()}
    return _spelt(word_loop(look_ahead, unigrams[model.sentence_end]), lexicon, weights)._replace(
        language_model=model.automaton,
        lm_words={word: lm_word for word, (lm_word, _) in meanings.items()} | {SENTENCE_END: model.sentence_end},
        dormant=tuple(dormant),
        unpronounced=tuple(word for word in words if word not in meanings),
    )
