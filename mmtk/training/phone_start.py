"""What phone training starts from: examples of words, a dictionary that has them all, and a first model."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from mmtk.batch.runner import Batch
from mmtk.core.dictionary import Dictionary
from mmtk.core.errors import UserError, listing
from mmtk.core.track import Track
from mmtk.core.transcription import Label, Transcriptions, passages
from mmtk.language.guessing import guess_pronunciations
from mmtk.language.typed_text import as_words
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import GARBAGE, is_silence_mark
from mmtk.training.corpus import Corpus, Example, cut_examples, spellable
from mmtk.training.flat_start import flat_start
from mmtk.training.inventory import phone_inventory, unknown_words, with_garbage
from mmtk.training.loading import FrontEndOptions, load_and_fit, load_tracks
from mmtk.training.moments import PHONE_FLOOR_SHARE

_JOINT = "\0"  # no text holds it


class Start(NamedTuple):
    """A model to train, and the examples for it with a dictionary that has all their words."""

    model: Model
    dictionary: Dictionary
    examples: list[Example]


def start_flat(
    corpus: Corpus, dictionary: Dictionary, features: FrontEndOptions, states: int | None, batch: Batch
) -> Start:
    front_end, tracks = load_and_fit(corpus, features, batch)
    examples = _spoken_examples(corpus, tracks, dictionary, batch)
    shapes, silence, _ = phone_inventory(dictionary, states)
    hmms = flat_start(shapes, examples, front_end, PHONE_FLOOR_SHARE, batch)
    model = Model("monophone", front_end, hmms, dictionary, silence)
    return Start(model, training_dictionary(model, dictionary, examples, batch), examples)


def start_from(model: Model, corpus: Corpus, batch: Batch) -> Start:
    if not (dictionary := model.dictionary) or model.units == "label":
        raise UserError("triphones need phone models with a dictionary to start from", remedy="give one with -d")
    examples = _spoken_examples(corpus, load_tracks(corpus, model.front_end, batch), dictionary, batch)
    known = training_dictionary(model, dictionary, examples, batch)
    lexicon = model.lexicon(known)
    examples = spellable(examples, lexicon, batch)
    if not examples or lexicon.has_own_pauses:
        raise UserError(
            "a dictionary with `sp` cannot be used here" if examples else "no utterance is left to train on"
        )
    return Start(model, known, examples)


def _spoken_examples(
    corpus: Corpus, tracks: Mapping[str, Track], dictionary: Dictionary, batch: Batch
) -> list[Example]:
    """One for each recording, or for each of its timed sentences."""
    words = as_words(corpus.transcripts, dictionary, is_silence_mark)
    joined = {
        utterance: [[Label(_JOINT.join(said), *(interval or ())) for interval, said in passages(labels) if said]]
        for utterance, (labels,) in words.by_id.items()
    }
    examples = cut_examples(corpus._replace(transcripts=Transcriptions(joined, words.path)), tracks, True, batch)
    return [e._replace(words=[word for said in e.words for word in said.split(_JOINT)]) for e in examples]


def training_dictionary(model: Model, dictionary: Dictionary, examples: list[Example], batch: Batch) -> Dictionary:
    if GARBAGE not in model.hmms.units:
        return dictionary
    unknown = unknown_words(examples, dictionary)
    guesses = guess_pronunciations(unknown, dictionary, None)
    garbage = Counter({word: count for word, count in unknown.items() if word not in guesses})
    for words, fate in (
        (unknown - garbage, "get one by letter-to-sound"),
        (garbage, f"are trained as the garbage model {GARBAGE}"),
    ):
        if words:
            counted = listing((f"{word} ({count})" for word, count in words.most_common()), 50)
            batch.say(f"warning: words without a pronunciation {fate}: {counted}")
    return with_garbage(Dictionary(dictionary.entries | guesses, dictionary.path), garbage) if unknown else dictionary
