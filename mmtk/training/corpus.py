"""A corpus, and the training examples that are cut from it."""

from collections.abc import Mapping
from typing import NamedTuple

from mmtk.batch.runner import Batch
from mmtk.batch.scratch import Rows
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

    def speaker_of(self, utterance: str) -> str:
        return self.speakers.get(utterance, utterance)


def labelled(corpus: Corpus, batch: Batch) -> Corpus:
    """The utterances that have a transcript, in an order that does not depend on how they were listed."""
    if corpus.sources and all(corpus.transcripts.get(source.id) is None for source in corpus.sources):
        corpus.transcripts.best(corpus.sources[0].id)
    found = batch.passing(lambda source: corpus.transcripts.best(source.id), sorted(corpus.sources))
    return corpus._replace(sources=found)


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
            batch.fail(utterance, error.at(corpus.transcripts.path))
    if not any(example.words for example in examples):
        raise UserError("no labelled utterance is left to train on")
    return examples


def _pieces(whole: Example, track: Track, labels: list[Label], by_segment: bool) -> list[Example]:
    intervals = [interval for interval in map(interval_of, labels) if interval]
    if not (by_segment and labels and len(intervals) == len(labels)):
        return [whole._replace(words=[label.name for label in labels])]
    if max(end for _, end in intervals) < track.period:
        raise UserError("all its labels end within the first frame", remedy="label times are in units of 100 ns")
    return [
        whole._replace(frames=track.between(start, end), words=[label.name], start=start, end=end)
        for label, (start, end) in zip(labels, intervals, strict=True)
        if start < end
    ]
