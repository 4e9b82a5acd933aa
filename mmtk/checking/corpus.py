"""Every check between the files of a corpus, as far as those files were given and could be read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from mmtk.batch.runner import attempt
from mmtk.checking import language, lengths, phones, transcripts
from mmtk.checking.findings import Finding
from mmtk.checking.recordings import Recording
from mmtk.checking.vocabulary import SaidWords
from mmtk.core.dictionary import Dictionary
from mmtk.core.errors import UserError
from mmtk.core.network import WordNetwork
from mmtk.core.transcription import Transcriptions
from mmtk.language.typed_text import as_words
from mmtk.recogniser.model import Model, naming_dictionary
from mmtk.search.lexicon import Lexicon, is_silence_mark, spoken_phones


@dataclass
class Materials:
    utterances: list[str] = field(default_factory=list)
    recordings: Mapping[str, Recording] = field(default_factory=dict)
    transcripts: Transcriptions | None = None
    model: Model | None = None
    # The dictionary that was given, or else the model's own words.
    dictionary: Dictionary | None = None
    dictionary_paths: Sequence[str] = ()
    # The words of the language model or of the grammar.
    vocabulary: list[str] = field(default_factory=list)
    network: WordNetwork | None = None
    language_path: str = ""
    accepts_unknown_words: bool = False
    states: int = 3  # of a phone that has yet to be trained

    @property
    def has_phones(self) -> bool:
        """Or else each label has a model of its own."""
        model = self.model
        return bool(self.dictionary_paths or (model and model.dictionary and model.units != "label"))


def cross_check(given: Materials) -> Iterator[Finding]:
    model, dictionary, said = given.model, given.dictionary, None
    lexicon = model.lexicon(dictionary if given.dictionary_paths else None) if model else None
    if given.transcripts is not None:
        labels = transcripts.labels_of(given.transcripts, given.utterances or list(given.transcripts))
        yield from _check_labels(given, given.transcripts, labels)
        said = _said_words(given, given.transcripts, labels)
        if dictionary:
            yield said.missing("warning" if given.accepts_unknown_words else "error", not given.has_phones)
            yield said.look_alikes()
            least = _least_frames(given, said.dictionary, lexicon)
            yield from lengths.misfitting_transcripts(
                said.transcripts, said.words, given.recordings, least, given.has_phones
            )
    if lexicon and dictionary:
        needed = [*(said.counts if said else ()), *given.vocabulary] or list(lexicon.dictionary.entries)
        yield phones.phones_without_models(lexicon, dict.fromkeys(needed), given.dictionary_paths)
    elif dictionary and said and not given.language_path:
        yield phones.unseen_phones(dictionary, said.counts, given.dictionary_paths)
    if given.vocabulary:
        yield from _check_language(given, said)


def _check_labels(given: Materials, entries: Transcriptions, labels: transcripts.Labels) -> Iterator[Finding]:
    if given.utterances:
        yield transcripts.without_transcript(entries, given.utterances, labels)
        yield transcripts.without_recording(entries, given.utterances, labels)
    yield from transcripts.empty_transcripts(entries, labels)
    yield from transcripts.disordered_labels(entries, labels)
    yield from lengths.misplaced_labels(entries, labels, given.recordings)
    if not given.has_phones:
        yield lengths.length_outliers(entries, lengths.label_lengths(labels, given.recordings))
        if not (given.dictionary or given.language_path):
            yield from transcripts.doubtful_classes(entries, labels)


def _said_words(given: Materials, entries: Transcriptions, labels: transcripts.Labels) -> SaidWords:
    said = SaidWords(entries, labels, given.dictionary or Dictionary({}))
    if not (given.dictionary and given.has_phones):
        return said
    if given.model and not given.dictionary_paths and given.model.names_units(said.counts):
        return SaidWords(entries, labels, naming_dictionary(list(given.model.hmms.units)))
    words = as_words(entries, given.dictionary, is_silence_mark)
    return SaidWords(entries, transcripts.labels_of(words, labels), given.dictionary)


def _least_frames(
    given: Materials, dictionary: Dictionary, lexicon: Lexicon | None
) -> Callable[[str], list[list[int]]]:
    by_unit = lengths.fewest_frames(given.model.hmms) if given.model else {}
    # For a phone whose unit depends on the next word.
    usual = min((count for name, count in by_unit.items() if spoken_phones((name,))), default=given.states)

    def least(word: str) -> list[list[int]]:
        if lexicon is None:
            listed = [own.phones for own in dictionary.lookup(word)]
        else:
            spellings = attempt(lexicon.spell, word)
            listed = [] if isinstance(spellings, UserError) else [spelling.names for spelling in spellings]
        return [[by_unit.get(name, usual) for name in spoken_phones(names)] for names in listed]

    return least


def _check_language(given: Materials, said: SaidWords | None) -> Iterator[Finding]:
    path = given.language_path
    if given.dictionary:
        # A language model does without such words, and a grammar cannot.
        is_error = given.network is not None and not given.accepts_unknown_words
        yield language.unpronounced(given.vocabulary, given.dictionary, path, "error" if is_error else "warning")
    if said:
        # A neural model spells what an n-gram model lacks.
        if given.network or not (given.model and given.model.units == "posteriors"):
            yield language.unrecognisable(said, given.vocabulary, path)
        if given.network:
            yield language.ungrammatical(said, given.network, path)
