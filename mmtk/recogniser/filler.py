"""A model of any speech at all, against which words and sentences must prove themselves."""

from collections.abc import Callable, Sequence

from mmtk.core.dictionary import Pronunciation
from mmtk.language.automaton import follow
from mmtk.language.estimation import estimate
from mmtk.language.model import LanguageModel, compile_language_model
from mmtk.search.lexicon import Lexicon, spoken_phones
from mmtk.search.spaces import SearchSpace, Weights, ngram_space

_MOST_EXAMPLES, _SENTENCES = 5000, 8
# A term costs less than its phones do one by one. On LibriSpeech dev, 0.6 and 0.8 missed too many terms.
_TERM_SHARE = 0.4
# In LM scales. Phone strings differ too little for a wider lattice to stay small.
FILLER_LATTICE_BEAM = 4.0


def _phone_loop(lexicon: Lexicon, shown: bool = False) -> tuple[LanguageModel, Lexicon]:
    """Any sequence of phones, weighted by a bigram from the dictionary."""
    listed = list(lexicon.dictionary.entries.values())
    examples = [spoken_phones(p.phones) for word in listed[:: 1 + len(listed) // _MOST_EXAMPLES] for p in word]
    phones = sorted({phone for word in listed for p in word for phone in spoken_phones(p.phones)})
    sentences = [
        [f"/{phone}/" for example in examples[first::_SENTENCES] for phone in example] for first in range(_SENTENCES)
    ]
    bigram = estimate(sentences, 2, False, [f"/{phone}/" for phone in phones])
    sounds = {f"/{phone}/": [Pronunciation((phone,), output=None if shown else "")] for phone in phones}
    return compile_language_model(bigram), lexicon.with_words(sounds)


def phone_space(lexicon: Lexicon, weights: Weights) -> SearchSpace:
    """Its results are phones."""
    return ngram_space(*_phone_loop(lexicon, shown=True), Weights(weights.lm_scale, 0.0))


def term_space(
    lexicon: Lexicon, weights: Weights, words: Sequence[str]
) -> tuple[SearchSpace, Lexicon, Callable[[Sequence[str]], float]]:
    """Phones, and these words once a bias wakes them. Also gives the bias for each term."""
    phones, lexicon = _phone_loop(lexicon)
    space = ngram_space(phones, lexicon, Weights(weights.lm_scale, 0.0), words)
    unknown = float(phones.automaton.arc_log_probabilities[phones.unknown])

    def premium(term: Sequence[str]) -> float:
        state, as_phones = 0, 0.0
        for phone in (phone for word in term for spelling in lexicon.spell(word)[:1] for phone in spelling.names):
            log_probability, state = follow(phones.automaton, state, phones.meaning(f"/{phone}/")[0])
            as_phones += log_probability
        return _TERM_SHARE * float(as_phones) - unknown * len(term)

    return space, lexicon, premium
