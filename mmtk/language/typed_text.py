"""Transcripts as people type them: where the words are, and how a dictionary spells them."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from mmtk.core.dictionary import Dictionary, fold
from mmtk.core.transcription import Label, Transcriptions, interval_of
from mmtk.language.english_figures import SIGNS, english_readings, is_english

_TOKEN = re.compile(r"\[[^\]]{1,40}\]|<[^>\s]{1,40}>|(?:(?!--|\.\.\.)[^\s\u2013\u2014\u2026])+")


def typed_words(text: str) -> list[str]:
    """As they are spelt, without the punctuation around them. Marks such as [noise] stay whole."""
    return [word for token in _TOKEN.findall(text) if (word := token if token[0] in "[<" else _bare(token))]


def _bare(token: str) -> str:
    kept = [place for place, c in enumerate(token) if unicodedata.category(c)[0] in "LMN" or c in SIGNS]
    return token[kept[0] : kept[-1] + 1] if kept else ""


def as_words(transcripts: Transcriptions, dictionary: Dictionary, is_mark: Callable[[str], bool]) -> Transcriptions:
    """Labels that are no word of the dictionary lose their punctuation. Those of a timed sentence keep its times.

    Other labels lose theirs, since a recording that is labelled word by word is taken whole.
    """

    @cache
    def words_of(name: str) -> list[str]:
        return [name] if dictionary.lookup(name) or is_mark(name) else typed_words(name)

    by_id = {}
    for utterance, (labels, *_) in transcripts.by_id.items():
        words = [words_of(label.name) for label in labels]
        if all(own == [label.name] and label.start is None for label, own in zip(labels, words, strict=True)):
            by_id[utterance] = [labels]
            continue
        timed = any(len(own) > 1 for own in words) and all(map(interval_of, labels))
        pairs = zip(labels, words, strict=True)
        by_id[utterance] = [[Label(w, *(label[1:3] if timed else ())) for label, own in pairs for w in own]]
    return Transcriptions(by_id, transcripts.path, transcripts.files)


class Respeller:
    """Turns typed words into those that a recogniser with this dictionary writes."""

    def __init__(self, dictionary: Dictionary) -> None:
        self._dictionary, self._is_english = dictionary, is_english(dictionary)
        self._spellings = {fold(word): word for word in reversed(dictionary.entries)}
        self._in_capitals = 2 * sum(map(str.isupper, dictionary.entries)) > len(dictionary.entries)
        self.unknown: set[str] = set()
        # Figures, each with the reading that it was given. The speaker may have chosen another.
        self.read_out: dict[str, str] = {}

    def __call__(self, word: str) -> list[str]:
        if word[0] in "[<":
            return [word]
        readings = english_readings(word) if self._is_english and fold(word) not in self._spellings else []
        if readings and any(map(str.isdigit, word)):
            self.read_out[word] = readings[0]
        return [self._spelt(part) for part in (readings[0].split() if readings else [word])]

    def _spelt(self, word: str) -> str:
        if known := word if word in self._dictionary.entries else self._spellings.get(fold(word)):
            return known
        word = word.replace("\u2019", "'")
        self.unknown.add(word := word.upper() if self._in_capitals else word.lower())
        return word
