"""Gets a model ready for given recordings. Each part imports only what it needs, since tools start here."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mmtk.batch.runner import Batch
from mmtk.core.errors import listing
from mmtk.core.faults import faults_together
from mmtk.core.resources import LIBRARY, cmudict
from mmtk.search.options import Pruning

if TYPE_CHECKING:
    from mmtk.checking.vocabulary import Guesses
    from mmtk.core.dictionary import Dictionary
    from mmtk.formats.script import Source
    from mmtk.recogniser.front_end import FeatureReader, FrontEnd
    from mmtk.recogniser.listener import Listener
    from mmtk.recogniser.model import Model
    from mmtk.search.lexicon import Lexicon

_OWN_LETTER_TO_SOUND = "letter-to-sound"


def guess_words(
    words: Sequence[str], dictionary: Dictionary, g2p: str | None, model_path: str | None, fewest: int | None = None
) -> Guesses:
    """A model may bring its own letter-to-sound. Else that is learnt, if the dictionary has the `fewest` words."""
    from mmtk.language.guessing import FEWEST_WORDS, guess_pronunciations
    from mmtk.recogniser.g2p_folder import load_letter_to_sound

    if not g2p and model_path and os.path.isdir(own := os.path.join(model_path, _OWN_LETTER_TO_SOUND)):
        g2p = own
    larger = cmudict() if dictionary.path.startswith(str(LIBRARY / "models" / "english")) else None
    letter_to_sound = load_letter_to_sound(g2p) if g2p else None
    return guess_pronunciations(
        words, dictionary, letter_to_sound, fewest or FEWEST_WORDS, str(larger) if larger else None
    )


def with_guesses(
    batch: Batch,
    lexicon: Lexicon,
    words: Iterable[str],
    g2p: str | None,
    model_path: str | None,
    fewest: int | None = None,
) -> Lexicon:
    """With pronunciations for those of the words that have none."""
    missing = [word for word in dict.fromkeys(words) if not lexicon.spell(word)]
    if not missing:
        return lexicon
    if guesses := guess_words(missing, lexicon.dictionary, g2p, model_path, fewest):
        batch.say(f"warning: words without a pronunciation get a guessed one: {listing(guesses)}")
    return lexicon.with_words(guesses) if guesses else lexicon


def open_listener(
    batch: Batch, model: Model, sources: list[Source], speakers: str | None, rate: float | None, transforms: str | None
) -> Listener:
    from mmtk.recogniser.front_end import FeatureReader
    from mmtk.recogniser.listener import Listener

    if model.units == "posteriors":
        from mmtk.recogniser.posteriors import PosteriorReader

        return Listener(model, PosteriorReader(model), {})
    listener = Listener(model, FeatureReader(model.front_end, rate), speaker_map(speakers, sources))
    if transforms:
        from mmtk.recogniser.htk_transforms import read_transform_folder

        listener.adaptations = read_transform_folder(transforms, model, list(listener.by_speaker(sources)))
    listener.read.measure_speakers(sources, listener.speakers, batch)
    return listener


def open_reader(
    batch: Batch, front_end: FrontEnd, sources: list[Source], speakers: str | None, rate: float | None
) -> FeatureReader:
    from mmtk.recogniser.front_end import FeatureReader

    reader = FeatureReader(front_end, rate)
    reader.measure_speakers(sources, speaker_map(speakers, sources), batch)
    return reader


def warn_of_low_rates(batch: Batch, reader: FeatureReader) -> None:
    if reader.low_rates:
        from mmtk.checking.findings import warn
        from mmtk.checking.recordings import low_rates

        warn(batch, [low_rates(reader)])


def speaker_map(path: str | None, sources: list[Source]) -> dict[str, str]:
    if path is None:
        return {}
    from mmtk.formats.speakers import read_speakers

    with faults_together():
        return read_speakers(path, [source.id for source in sources])


def pruning_of(beam: float, max_active: int) -> Pruning:
    return Pruning(beam or float("inf"), max_active)
