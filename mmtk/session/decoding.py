"""Sets up a search for words from its options. Each sort of search imports only what it needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError, counted, listing
from mmtk.core.faults import faults_together
from mmtk.search.options import Pruning
from mmtk.session.opening import open_listener, pruning_of, warn_of_low_rates, with_guesses

if TYPE_CHECKING:
    from mmtk.core.bias import Biases, BiasLine
    from mmtk.formats.script import Source
    from mmtk.recogniser.decoder import Decoder
    from mmtk.recogniser.hearing import Hearing
    from mmtk.recogniser.model import Model
    from mmtk.recogniser.rejection import SentenceScorer
    from mmtk.recogniser.speller import Speller
    from mmtk.search.lexicon import Lexicon
    from mmtk.search.spaces import SearchSpace, Weights

# The first pass only has to tell roughly which sounds were said.
_DRAFT_BEAM_SHARE, _DRAFT_ACTIVE_SHARE = 0.75, 0.25
# No spelling path keeps up with the frames, so the right sentence may fall several letters behind a wrong one.
_NEURAL_GRAMMAR_BEAMS = 4
_WORRYING_SHARE = 0.07


@dataclass(frozen=True)
class Decoding:
    """What to search for and how, named as the options of mm-decode are. None is what the model has stored."""

    model_path: str | None
    dictionary: Sequence[str]
    lm: str | None
    classes: str | None
    grammar: str | None
    lm_scale: float | None
    penalty: float | None
    bias: Sequence[str]
    bias_scale: float
    g2p: str | None
    spelling_cost: float
    speakers: str | None
    no_adapt: bool
    transforms: str | None
    beam: float | None
    max_active: int
    rate: float | None


class Session:
    """A model and what goes with it: the words that it searches for, their bias, and its speakers."""

    def __init__(self, batch: Batch, given: Decoding, model: Model, lexicon: Lexicon) -> None:
        from mmtk.batch.memory import reuse_freed_memory
        from mmtk.formats.bias import read_biases
        from mmtk.search.spaces import Weights

        reuse_freed_memory()
        self.batch, self.given = batch, given
        self.model, self.lexicon = model, lexicon
        self.weights = Weights(
            self.model.lm_scale if given.lm_scale is None else given.lm_scale,
            self.model.penalty if given.penalty is None else given.penalty,
        )
        self.pruning = pruning_of(self.model.beam if given.beam is None else given.beam, given.max_active)
        self.biases: Biases = read_biases(given.bias, given.bias_scale)
        self._speller: Speller | None = None
        if self.model.units == "posteriors":
            self._speller = cast("Speller", self.lexicon)
            if given.grammar and given.beam is None:
                self.pruning = replace(self.pruning, beam=self.pruning.beam * _NEURAL_GRAMMAR_BEAMS)

    def space(self, stores: bool = True) -> SearchSpace:
        from mmtk.language.model import load_language_model
        from mmtk.language.networks import read_network
        from mmtk.search.lexicon import MissingModel
        from mmtk.search.spaces import loop_space, network_space, ngram_space

        given = self.given
        try:
            if given.grammar:
                with faults_together():
                    network = read_network(given.grammar)
                self.lexicon = with_guesses(self.batch, self.lexicon, network.words, given.g2p, given.model_path)
                self._warn("the grammar lacks, from the bias", self._strangers(network.words))
                return network_space(network, self.lexicon, self.weights)
            spelt = self._spelling_path()
            if not given.lm:
                words = spelt or self.lexicon.spoken_words()
                return loop_space(words, self.lexicon, self.weights, self._new_words(words))
            with faults_together():
                model = load_language_model(given.lm, given.classes)
            if given.g2p:
                self.lexicon = with_guesses(self.batch, self.lexicon, model.vocabulary(), given.g2p, given.model_path)
            known = [word for word in model.vocabulary() if self.lexicon.spell(word)] if self.biases.words() else []
            dormant = self._new_words(known)
            if (stores or self._speller) and not (dormant or given.classes):
                from mmtk.recogniser.stored_search import stored_search

                space = stored_search(given.lm, model, self.model.hmms, self._speller or self.lexicon, self.weights)
            else:
                space = ngram_space(model, self.lexicon, self.weights, dormant, spelt)
        except MissingModel:
            from mmtk.checking.phones import require_models

            require_models(self.lexicon, self.lexicon.dictionary.entries, given.dictionary)
            raise
        except UserError as error:
            raise error.at(given.lm or given.grammar or str(given.model_path)) from None
        self._warn(f"have no pronunciation, from {given.lm}", space.unpronounced)
        return space

    def listen(self, sources: list[Source], space: SearchSpace | None = None) -> None:
        """Makes the decoder, and adapts to the speakers by a first pass."""
        from mmtk.recogniser.hearing import Hearing

        given, pruning = self.given, self.pruning
        self.listener = open_listener(self.batch, self.model, sources, given.speakers, given.rate, given.transforms)
        self.decoder = self._decoder_for(space or self.space())
        if not (given.no_adapt or given.transforms):
            rough = Pruning(pruning.beam * _DRAFT_BEAM_SHARE, max(1, int(pruning.max_active * _DRAFT_ACTIVE_SHARE)))
            rough = replace(rough, beam=min(rough.beam, self.model.beam))
            self.listener.adapt(
                sources,
                self.lexicon,
                lambda _, track: [(track.frames, self.decoder.draft(Hearing(track), rough))],
                self.batch,
            )

    def listen_for(self, terms: list[BiasLine], sources: list[Source]) -> float | None:
        """Without a language model or a grammar, the terms compete with any phones. Gives the lattice beam for that."""
        from mmtk.recogniser.filler import FILLER_LATTICE_BEAM, term_space

        self.biases.patterns.setdefault("*", [])[:0] = terms
        if self.given.lm or self.given.grammar or self.model.units in ("label", "posteriors"):
            self.listen(sources)
            return None
        words = self._new_words([])
        space, self.lexicon, premium = term_space(self.lexicon, self.weights, words)
        self.biases.patterns["*"][: len(terms)] = [t._replace(weight=t.weight + premium(t.words)) for t in terms]
        if self.given.beam is None:
            self.pruning = replace(self.pruning, beam=self.pruning.beam * _DRAFT_BEAM_SHARE)
        self.listen(sources, space)
        return FILLER_LATTICE_BEAM * max(self.weights.lm_scale, 5)

    def reweight(self, weights: Weights, widening: float) -> None:
        self.weights, self.pruning = weights, replace(self.pruning, beam=self.pruning.beam * widening)
        self.decoder = self._decoder_for(self.space(stores=False))

    def hear(self, source: Source) -> Hearing:
        return self.listener(source)._replace(bias=self.biases.of(source.id))

    def sentence_scorer(self, threshold: float | None = None) -> SentenceScorer:
        from mmtk.recogniser.rejection import SentenceScorer

        return SentenceScorer(self.model, self.lexicon, self.weights, self.pruning, threshold)

    def remarks(self) -> str:
        """For the summary line."""
        warn_of_low_rates(self.batch, self.listener.read)
        if (share := self.decoder.narrow_share()) > _WORRYING_SHARE:
            limits = f"--beam {self.pruning.beam:g} or --max-active {self.pruning.max_active}"
            self.batch.say(f"warning: {share:.0%} of the words came near pruning, so a larger {limits} may cut errors")
        adapted = len(self.listener.adaptations)
        return f", adapted to {counted(adapted, 'speaker')}" if adapted else ""

    def _spelling_path(self) -> list[str]:
        if not self._speller:
            return []
        from mmtk.recogniser.speller import SPELT_WORD

        return [SPELT_WORD]

    def _decoder_for(self, space: SearchSpace) -> Decoder:
        from mmtk.recogniser.decoder import Decoder

        if not self._speller or self.given.grammar:
            return Decoder(self.model.hmms, space, self.pruning)
        from mmtk.recogniser.spelling_path import SpellingDecoder

        cost = self.given.spelling_cost if self.given.lm else 0.0
        return SpellingDecoder(self.model.hmms, space, self.pruning, self._speller.alphabet, cost)

    def _strangers(self, vocabulary: list[str]) -> list[str]:
        from mmtk.core.dictionary import fold
        from mmtk.search.lexicon import is_silence_mark

        if not (words := self.biases.words()):
            return []
        known = set(map(fold, vocabulary))
        return list({fold(w): w for w in reversed(words) if fold(w) not in known and not is_silence_mark(w)}.values())

    def _new_words(self, vocabulary: list[str]) -> list[str]:
        strangers = self._strangers(vocabulary)
        if self.model.units != "label":
            self.lexicon = with_guesses(
                self.batch, self.lexicon, strangers, self.given.g2p, self.given.model_path, fewest=1
            )
        self._warn("have no pronunciation, from the bias", [w for w in strangers if not self.lexicon.is_spoken(w)])
        return [word for word in strangers if self.lexicon.is_spoken(word)]

    def _warn(self, cause: str, words: Sequence[str]) -> None:
        if words:
            self.batch.say(f"warning: left out {counted(len(words), 'word')} that {cause}: {listing(words, 5)}")
