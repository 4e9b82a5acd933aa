"""Transcripts as people type them: where the words are, and how figures may be read out in English."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import islice, product

from mmtk.core.dictionary import Dictionary, fold
from mmtk.core.transcription import Label, Transcriptions, interval_of

_TOKEN = re.compile(r"\[[^\]]{1,40}\]|<[^>\s]{1,40}>|(?:(?!--|\.\.\.)[^\s\u2013\u2014\u2026])+")
_PIECE = re.compile(
    r"(?P<money>[$£€])?(?P<figure>\d+(?:,\d{3})*(?:\.\d+)?)(?P<suffix>st|nd|rd|th|'?s)?|[%&+@]|[^\W\d_]+(?:['\u2019][^\W\d_]+)*"
)
_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_POWERS = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
_SIGNS = {"%": "percent", "&": "and", "+": "plus", "@": "at", "$": "dollars", "£": "pounds", "€": "euros"}
_MOST_READINGS = 6


def typed_words(text: str) -> list[str]:
    """As they are spelt, without the punctuation around them. Marks such as [noise] stay whole."""
    return [word for token in _TOKEN.findall(text) if (word := token if token[0] in "[<" else _bare(token))]


def _bare(token: str) -> str:
    kept = [place for place, c in enumerate(token) if unicodedata.category(c)[0] in "LMN" or c in _SIGNS]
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


def is_english(dictionary: Dictionary) -> bool:
    return all(map(dictionary.lookup, ("twenty", "hundred", "the")))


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


def english_readings(word: str) -> list[str]:
    """The ways to say a word that may hold figures, signs and hyphens, as phrases of plain words."""
    choices = [
        _figure(*piece.groups()) if piece["figure"] else [_SIGNS.get(piece[0], piece[0])]
        for piece in _PIECE.finditer(word.lower())
    ]
    return [" ".join(parts) for parts in islice(product(*choices), _MOST_READINGS) if parts]


def _figure(money: str | None, figure: str, suffix: str | None) -> list[str]:
    whole, _, decimals = figure.replace(",", "").partition(".")
    readings = [] if len(whole) > 12 else [_cardinal(int(whole), link) for link in ("", "and ")]
    if len(whole) == 4 and whole[0] != "0" and "," not in figure:
        century, year = divmod(int(whole), 100)
        readings.insert(0, f"{_cardinal(century)} {'hundred' if not year else 'oh ' * (year < 10) + _cardinal(year)}")
    if "," not in figure and len(whole) > 1 and not suffix:
        readings += [_digits(whole), _digits(whole).replace("zero", "oh")]
    readings = readings or [_digits(whole)]
    if suffix:
        readings = [
            " ".join([*reading.split()[:-1], _with_suffix(reading.split()[-1], suffix)]) for reading in readings
        ]
    unit = f" {_SIGNS[money].removesuffix('s' * (whole == '1' and len(decimals) != 1))}" if money else ""
    cents = [f"{readings[0]}{unit} {_cardinal(int(decimals))}"] if money and len(decimals) == 2 else []
    return list(dict.fromkeys(cents + [f"{r}{f' point {_digits(decimals)}' * bool(decimals)}{unit}" for r in readings]))


def _digits(figure: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in figure)


def _cardinal(number: int, link: str = "") -> str:
    for power, name in _POWERS:
        if number >= power:
            rest = f" {link * (number % power < 100)}{_cardinal(number % power, link)}" if number % power else ""
            return f"{_cardinal(number // power, link)} {name}{rest}"
    return _SMALL[number] if number < 20 else _TENS[number // 10] + f" {_SMALL[number % 10]}" * bool(number % 10)


def _with_suffix(word: str, suffix: str) -> str:
    stem = word[:-1] + "ie" if word.endswith("y") else word
    return stem + "s" if suffix.endswith("s") else _ORDINALS.get(word, stem + "th")
