"""The pronunciations of a list of words as units of a model, and where silence may stand between them."""

import math
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.context import ContextTree
from mmtk.core.dictionary import Dictionary, Pronunciation
from mmtk.core.errors import UserError
from mmtk.core.transcription import NULL_WORD, SENTENCE_END, SENTENCE_START
from mmtk.search.context_names import ContextNames, CrossWordNames

SHORT_PAUSE, GARBAGE = "sp", "spn"
SILENCE_PHONES = frozenset({"sil", SHORT_PAUSE})
_START_WORDS = (SENTENCE_START, "SENT-START", "!ENTER", "!SENT_START", "silence", "SILENCE")
_END_WORDS = (SENTENCE_END, "SENT-END", "!EXIT", "!SENT_END", "silence", "SILENCE")
_SENTENCE_MARKS = frozenset(_START_WORDS[:4] + _END_WORDS[:4])
_PAUSE_WORDS = frozenset({"sil", "SIL", "<sil>", "<SIL>", "!SIL", SHORT_PAUSE})
# An empty word, after which no phone waits for its right context.
CLOSING_WORD = NULL_WORD
_NOTHING = Pronunciation((), output="")


def spoken_phones(phones: tuple[str, ...]) -> tuple[str, ...]:
    """Without the pauses that HTK's dictionaries put at the ends of words."""
    while phones and phones[-1].lower() in SILENCE_PHONES:
        phones = phones[:-1]
    return phones


def _without_pause(pronunciation: Pronunciation) -> Pronunciation:
    phones = spoken_phones(pronunciation.phones)
    return (
        pronunciation
        if phones is pronunciation.phones
        else pronunciation._replace(phones=phones)
        if phones
        else _NOTHING
    )


def is_silence_mark(word: str) -> bool:
    return word in _SENTENCE_MARKS or word in _PAUSE_WORDS


def crosses_words(names: ContextNames) -> bool:
    """Only cross-word triphones have silence as a context."""
    return any(phone.lower() in SILENCE_PHONES for phone in names.contexts)


class MissingModel(UserError):
    """A pronunciation needs HMMs that the model lacks."""

    def __init__(self, word: str, names: list[str], path: str) -> None:
        cause = f"{names[0]!r}, in the pronunciation of {word!r}, has no model"
        super().__init__(cause, path=path or None, remedy="use the phones that the model has")
        self.names = names


class Spelling(NamedTuple):
    """One pronunciation of one word. An empty output keeps it out of word results."""

    word: str
    output: str
    names: tuple[str, ...]
    units: tuple[int, ...]
    log_probability: float
    pause: float | None = None

    @property
    def is_silence(self) -> bool:
        return not (self.output or spoken_phones(self.names))


_make_spelling: Callable[[tuple[object, ...]], Spelling] = partial(tuple.__new__, Spelling)


class SpellingTable(NamedTuple):
    """Word w has the spellings from `word_starts[w]` on, and spelling s the units from `unit_starts[s]` on."""

    spellings: list[Spelling]
    word_starts: np.ndarray
    unit_starts: np.ndarray
    units: np.ndarray
    log_probabilities: np.ndarray
    pause: Spelling | None  # the last word, if there is one

    def vocabulary(self) -> tuple[list[str], np.ndarray]:
        """The distinct words in alphabetical order, and each spelling's number among them."""
        numbers = {word: number for number, word in enumerate(sorted({spelling.word for spelling in self.spellings}))}
        return list(numbers), np.array([numbers[spelling.word] for spelling in self.spellings], np.int32)


def tabulate(words: list[list[Spelling]], pause: Spelling | None) -> SpellingTable:
    words = [*words, [pause]] if pause else words
    spellings = [spelling for word in words for spelling in word]
    return SpellingTable(
        spellings,
        starts_of([len(word) for word in words]),
        starts_of([len(spelling.units) for spelling in spellings]),
        np.fromiter(chain.from_iterable([spelling.units for spelling in spellings]), np.int32),
        np.array([spelling.log_probability for spelling in spellings]),
        pause,
    )


class Habits(NamedTuple):
    """What training has learnt of how words are said, beyond the probabilities in the dictionary."""

    pause_probability: float = 0.5
    scale: float = 1.0  # of the log probabilities of pronunciations and pauses


class Lexicon:
    """If the model has an `sp` and the dictionary uses it, pauses are the dictionary's business, as in HTK.

    Otherwise the unit `silence`, if there is one, may stand before and after any word.
    """

    def __init__(
        self,
        units: dict[str, int],
        dictionary: Dictionary,
        silence: str | None,
        tree: ContextTree | CrossWordNames | None = None,
        habits: Habits | None = None,
    ) -> None:
        self.units, self.dictionary, self.silence = units, dictionary, silence
        names = ContextNames(units)
        self.naming = names if names.contexts else None
        self.tree = tree or (CrossWordNames(names) if crosses_words(names) else None)
        self._phones = units.keys() | names.contexts | names.dependent
        self._plain_units = {name: unit for name, unit in units.items() if name.lower() not in SILENCE_PHONES}
        self.habits = habits or Habits()
        self._known: dict[str, list[Spelling]] = {}
        pronunciations = (p for listed in dictionary.entries.values() for p in listed)
        self.has_own_pauses = SHORT_PAUSE in units and any(p.phones[1:][-1:] == (SHORT_PAUSE,) for p in pronunciations)
        self.pause = None if silence is None else Spelling(silence, "", (silence,), (units[silence],), 0.0)
        self.pauses_between_words = self.pause is not None and not self.has_own_pauses

    @property
    def closing_word(self) -> str:
        """What to add to a network that cross-word contexts will expand. HTK's own sentence end is not empty."""
        return CLOSING_WORD if self.has_own_pauses else SENTENCE_END

    def with_words(self, entries: dict[str, list[Pronunciation]]) -> "Lexicon":
        dictionary = Dictionary(self.dictionary.entries | entries, self.dictionary.path)
        return Lexicon(self.units, dictionary, self.silence, self.tree, self.habits)

    def spell(self, word: str) -> list[Spelling]:
        """Nothing, if the dictionary lacks the word."""
        if word not in self._known and not self._spell_plainly(word):
            spellings = [self._spelling(word, pronunciation) for pronunciation in self._pronunciations(word)]
            self._known[word] = list(dict.fromkeys(spellings)) if len(spellings) > 1 else spellings
        return self._known[word]

    def _spell_plainly(self, word: str) -> bool:
        """The usual case, in a third of the time: pronunciations whose phones are units and no pauses."""
        listed, spellings = self.dictionary.entries.get(word), []
        if not listed or not self.pauses_between_words or self.naming:
            return False
        for phones, probability, output, pause in listed:
            units = tuple(map(self._plain_units.get, phones))
            if output is not None or not phones or None in units:
                return False
            spellings.append(_make_spelling((word, word, phones, units, math.log(probability), pause)))
        self._known[word] = list(dict.fromkeys(spellings)) if len(spellings) > 1 else spellings
        return True

    def require_all(self, words: list[str]) -> None:
        if missing := [word for word in words if not self.spell(word)]:
            near = self.dictionary.near_words
            named = [f"{word!r}{near.remark(word)}" for word in list(dict.fromkeys(missing))[:5]]
            more = len(set(missing)) - len(named)
            cause = f"the dictionary lacks {', '.join(named)}" + (f" and {more} more" if more else "")
            raise UserError(cause, remedy="add the pronunciation to a dictionary and give that with -d")

    def spoken_words(self) -> list[str]:
        return [word for word in self.dictionary.entries if self.is_spoken(word)]

    def is_spoken(self, word: str) -> bool:
        return any(spelling.output and spelling.units for spelling in self.spell(word))

    def _pronunciations(self, word: str) -> list[Pronunciation]:
        listed = self.dictionary.entries.get(word, [_NOTHING] * (word == CLOSING_WORD))
        if not listed and is_silence_mark(word):
            return self._edge(word) if self.has_own_pauses else [_NOTHING]
        listed = listed or self.dictionary.lookup(word)
        if self.pauses_between_words:
            return [_without_pause(p) for p in listed]
        silent = self.has_own_pauses and all(not spoken_phones(p.phones) for p in listed)
        return [p._replace(output="") for p in listed] if silent else listed

    def _edge(self, mark: str) -> list[Pronunciation]:
        """The dictionary's own word for this end of a sentence, or else optional silence."""
        synonyms = _START_WORDS if mark in _START_WORDS else _END_WORDS if mark in _END_WORDS else ()
        for listed in filter(None, map(self.dictionary.entries.get, synonyms)):
            if all(not spoken_phones(p.phones) for p in listed):
                return [p._replace(output="") for p in listed]
        return [_NOTHING, *([Pronunciation((self.silence,), output="")] if self.silence else [])]

    def _spelling(self, word: str, pronunciation: Pronunciation) -> Spelling:
        phones = pronunciation.phones
        names, units = self.models_for(word, phones if self._phones >= set(phones) else tuple(map(self._phone, phones)))
        output = word if pronunciation.output is None else pronunciation.output
        return Spelling(word, output, names, units, math.log(pronunciation.probability), pronunciation.pause)

    def models_for(self, word: str, phones: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[int, ...]]:
        """Names and units. Named cross-word triphones are not known yet, so symbols stand for them."""
        crossing = self.tree if isinstance(self.tree, CrossWordNames) else None
        names = self.naming.within_word(phones) if self.naming and not crossing else phones
        if missing := [name for name in names if name not in (self._phones if crossing else self.units)]:
            raise MissingModel(word, list(dict.fromkeys(missing)), self.dictionary.path)
        if crossing:
            groups = crossing.groups(phones)
            return tuple(group[0] for group in groups), tuple(map(crossing.symbol, groups))
        return names, tuple(map(self.units.__getitem__, names))

    def _phone(self, phone: str) -> str:
        return next((own for own in (phone, phone.lower(), phone.upper()) if own in self._phones), phone)
