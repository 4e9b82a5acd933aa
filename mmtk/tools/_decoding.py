"""What the tools that search for words share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import click

from mmtk.core.errors import UserError, listing
from mmtk.core.faults import faults_together
from mmtk.search.options import Pruning
from mmtk.tools._checking import warn_of_low_rates
from mmtk.tools._common import ANY_NUMBER, INPUT, Number, Run, counted, options, rate_option
from mmtk.tools._recognition import (
    adaptation_options,
    dictionary_option,
    g2p_option,
    model_option,
    open_listener,
    open_model,
    pruning_of,
    pruning_options,
    with_guesses,
)

if TYPE_CHECKING:
    from mmtk.core.bias import Biases, BiasLine
    from mmtk.formats.script import Source
    from mmtk.recogniser.decoder import Decoder
    from mmtk.recogniser.hearing import Hearing
    from mmtk.recogniser.rejection import SentenceScorer
    from mmtk.recogniser.speller import Speller
    from mmtk.search.rescoring import Rescoring
    from mmtk.search.spaces import SearchSpace, Weights

# The first pass only has to tell roughly which sounds were said.
_DRAFT_BEAM_SHARE, _DRAFT_ACTIVE_SHARE = 0.75, 0.25
# No spelling path keeps up with the frames, so the right sentence may fall several letters behind a wrong one.
_NEURAL_GRAMMAR_BEAMS = 4
_WORRYING_SHARE = 0.07

classes_option = click.option("--classes", type=INPUT, help="Lines of `CLASS [probability] word`, for --lm's classes.")
weight_options = options(
    click.option(
        "--lm-scale", type=Number(0, 1e4), metavar="X", help="Weight of the language scores.  [default: as stored]"
    ),
    click.option(
        "--penalty", type=ANY_NUMBER, metavar="X", help="Natural log added for each word.  [default: as stored]"
    ),
)
bias_options = options(
    click.option("--bias", type=INPUT, multiple=True, help="An MLF of `[start end] word weight`."),
    click.option(
        "--bias-scale", type=Number(-1e3, 1e3), default=1.0, metavar="X", help="Multiplies the weights of --bias."
    ),
)
search_options = options(
    dictionary_option,
    click.option("--lm", type=INPUT, help="An ARPA n-gram model."),
    classes_option,
    click.option("--grammar", type=INPUT, help="A grammar (HParse or JSGF) or a word network (SLF)."),
    weight_options,
    bias_options,
    g2p_option,
    click.option(
        "--spelling-cost",
        type=Number(0, 1e4),
        default=0.5,
        metavar="X",
        help="For a neural model: what each letter costs (natural log) in a word that --lm lacks.",
    ),
    adaptation_options,
    pruning_options(None),
    rate_option,
)
decoding_options = options(model_option, search_options)


@dataclass(frozen=True)
class Decoding:
    """The values of `decoding_options`."""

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

    def __post_init__(self) -> None:
        if self.lm and self.grammar:
            raise click.UsageError("give --lm or --grammar, not both")
        if self.classes and not self.lm:
            raise click.UsageError("--classes needs --lm")


def is_lattice(path: str) -> bool:
    return re.search(r"\.(lat|slf)(\.(gz|xz|bz2))?$", path, re.IGNORECASE) is not None


def rescoring_of(
    lm: str | None,
    classes: str | None,
    lm_scale: float | None,
    penalty: float | None,
    bias: Sequence[str],
    scale: float,
) -> tuple[Rescoring, Biases]:
    from mmtk.formats.bias import read_biases
    from mmtk.language.model import load_language_model
    from mmtk.search.rescoring import Rescoring

    if classes and not lm:
        raise click.UsageError("--classes needs --lm")
    return Rescoring(load_language_model(lm, classes) if lm else None, lm_scale, penalty), read_biases(bias, scale)


class Session:
    """A model and what goes with it, from the command line."""

    def __init__(self, run: Run, given: Decoding, or_posteriors: bool = True) -> None:
        from mmtk.batch.memory import reuse_freed_memory
        from mmtk.formats.bias import read_biases
        from mmtk.search.spaces import Weights

        reuse_freed_memory()
        self.run, self.given = run, given
        self.model, self.lexicon = open_model(run, str(given.model_path), given.dictionary, or_posteriors)
        self.weights = Weights(
            self.model.lm_scale if given.lm_scale is None else given.lm_scale,
            self.model.penalty if given.penalty is None else given.penalty,
        )
        self.pruning = pruning_of(self.model.beam if given.beam is None else given.beam, given.max_active)
        self.biases: Biases = read_biases(given.bias, given.bias_scale)
        self._speller: Speller | None = None
        if self.model.units == "posteriors":
            if given.g2p or given.transforms:
                raise click.UsageError("a neural model takes neither --g2p nor --transforms")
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
                self.lexicon = with_guesses(self.run, self.lexicon, network.words, given.g2p, given.model_path)
                self._warn("the grammar lacks, from the bias", self._strangers(network.words))
                return network_space(network, self.lexicon, self.weights)
            spelt = self._spelling_path()
            if not given.lm:
                words = spelt or self.lexicon.spoken_words()
                return loop_space(words, self.lexicon, self.weights, self._new_words(words))
            with faults_together():
                model = load_language_model(given.lm, given.classes)
            if given.g2p:
                self.lexicon = with_guesses(self.run, self.lexicon, model.vocabulary(), given.g2p, given.model_path)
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
        self.listener = open_listener(self.run, self.model, sources, given.speakers, given.rate, given.transforms)
        self.decoder = self._decoder_for(space or self.space())
        if not (given.no_adapt or given.transforms):
            rough = Pruning(pruning.beam * _DRAFT_BEAM_SHARE, max(1, int(pruning.max_active * _DRAFT_ACTIVE_SHARE)))
            rough = replace(rough, beam=min(rough.beam, self.model.beam))
            self.listener.adapt(
                sources,
                self.lexicon,
                lambda _, track: [(track.frames, self.decoder.draft(Hearing(track), rough))],
                self.run,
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
        warn_of_low_rates(self.run, self.listener.read)
        if (share := self.decoder.narrow_share()) > _WORRYING_SHARE:
            limits = f"--beam {self.pruning.beam:g} or --max-active {self.pruning.max_active}"
            self.run.say(f"warning: {share:.0%} of the words came near pruning, so a larger {limits} may cut errors")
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
                self.run, self.lexicon, strangers, self.given.g2p, self.given.model_path, fewest=1
            )
        self._warn("have no pronunciation, from the bias", [w for w in strangers if not self.lexicon.is_spoken(w)])
        return [word for word in strangers if self.lexicon.is_spoken(word)]

    def _warn(self, cause: str, words: Sequence[str]) -> None:
        if words:
            self.run.say(f"warning: left out {counted(len(words), 'word')} that {cause}: {listing(words, 5)}")
