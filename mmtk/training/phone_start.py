"""What phone training starts from: examples of words, a dictionary that has them all, and a first model."""

from collections.abc import Mapping
from typing import NamedTuple

from mmtk.batch.runner import Batch
from mmtk.core.dictionary import Dictionary
from mmtk.core.errors import UserError
from mmtk.core.track import Track
from mmtk.core.transcription import Label, Transcriptions, passages
from mmtk.recogniser.model import Model
from mmtk.training.corpus import Corpus, Example, cut_examples, spellable
from mmtk.training.flat_start import flat_start
from mmtk.training.inventory import phone_inventory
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
    examples = _spoken_examples(corpus, tracks, batch)
    shapes, silence, _ = phone_inventory(dictionary, states)
    hmms = flat_start(shapes, examples, front_end, PHONE_FLOOR_SHARE, batch)
    model = Model("monophone", front_end, hmms, dictionary, silence)
    return Start(model, corpus.completed(dictionary), examples)


def start_from(model: Model, corpus: Corpus, batch: Batch) -> Start:
    if not (dictionary := model.dictionary) or model.units == "label":
        raise UserError("triphones need phone models with a dictionary to start from", remedy="give one with -d")
    examples = _spoken_examples(corpus, load_tracks(corpus, model.front_end, batch), batch)
    known = corpus.completed(dictionary)
    lexicon = model.lexicon(known)
    examples = spellable(examples, lexicon, batch)
    if not examples or lexicon.has_own_pauses:
        raise UserError(
            "a dictionary with `sp` cannot be used here" if examples else "no utterance is left to train on"
        )
    return Start(model, known, examples)


def _spoken_examples(corpus: Corpus, tracks: Mapping[str, Track], batch: Batch) -> list[Example]:
    """One for each recording, or for each of its timed sentences."""
    words = corpus.transcripts
    joined = {
        utterance: [[Label(_JOINT.join(said), *(interval or ())) for interval, said in passages(labels) if said]]
        for utterance, (labels, *_) in words.by_id.items()
    }
    examples = cut_examples(
        corpus._replace(transcripts=Transcriptions(joined, words.path, words.files)), tracks, True, batch
    )
    return [e._replace(words=[word for said in e.words for word in said.split(_JOINT)]) for e in examples]
