"""A corpus, and the training examples that are cut from it."""

from collections.abc import Mapping
from typing import NamedTuple

from mmtk.batch.runner import Batch
from mmtk.batch.scratch import Rows
from mmtk.checking.lengths import require_time_units
from mmtk.core.dictionary import Dictionary, Pronunciation
from mmtk.core.errors import UserError
from mmtk.core.track import Track
from mmtk.core.transcription import Label, Transcriptions, interval_of
from mmtk.formats.script import Source
from mmtk.search.lexicon import Lexicon


class Example(NamedTuple):
    id: str  # of the utterance that it is, or was cut from
    frames: Rows
    words: list[str]
    speaker: str
    start: int = 0
    end: int = 0


class Corpus(NamedTuple):
    sources: list[Source]
    transcripts: Transcriptions
    speakers: Mapping[str, str]
    rate: float | None = None
    # For the words of the transcripts that the dictionary lacks.
    guesses: Mapping[str, list[Pronunciation]] = {}

    def speaker_of(self, utterance: str) -> str:
        return self.speakers.get(utterance, utterance)

    def completed(self, dictionary: Dictionary) -> Dictionary:
        return Dictionary({**dictionary.entries, **self.guesses}, dictionary.path) if self.guesses else dictionary


def spellable(examples: list[Example], lexicon: Lexicon, batch: Batch) -> list[Example]:
    return batch.passing(lambda example: lexicon.require_all(example.words), examples)


def cut_examples(corpus: Corpus, tracks: Mapping[str, Track], by_segment: bool, batch: Batch) -> list[Example]:
    """With `by_segment`, each timed label is an example of its own."""
    examples = []
    for utterance, track in tracks.items():
        whole = Example(utterance, track.frames, [], corpus.speaker_of(utterance), 0, track.duration)
        try:
            examples += _pieces(whole, track, corpus.transcripts.best(utterance), by_segment)
        except UserError as error:
            batch.fail(utterance, error.at(corpus.transcripts.file_of(utterance)))
    if not any(example.words for example in examples):
        raise UserError("no labelled utterance is left to train on")
    return examples


def _pieces(whole: Example, track: Track, labels: list[Label], by_segment: bool) -> list[Example]:
    intervals = [interval for interval in map(interval_of, labels) if interval]
    if not (by_segment and labels and len(intervals) == len(labels)):
        return [whole._replace(words=[label.name for label in labels])]
    require_time_units(max(end for _, end in intervals), track.period, track.duration)
    return [
        whole._replace(frames=track.between(start, end), words=[label.name], start=start, end=end)
        for label, (start, end) in zip(labels, intervals, strict=True)
        if start < end
    ]
