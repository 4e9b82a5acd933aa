"""The letters of a CTC model as HMMs, and words as strings of them, so that the ordinary search takes posteriors.

A letter's unit is the letter and then any blanks. Between two words stands the separator, with blanks around it.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mmtk.core.dictionary import Dictionary, Pronunciation, fold
from mmtk.core.errors import UserError, listing
from mmtk.core.hmmset import HmmSet, make_topology, single_gaussians
from mmtk.core.kinds import USER
from mmtk.search.lexicon import CLOSING_WORD, GARBAGE, Habits, Lexicon, Spelling, is_silence_mark

SILENCE = "sil"
# The word that stands for whatever the frames spell. It has a column after the tokens' for each place in a word.
SPELT_WORD, PLACES = "!SPELT", 4
MIDDLE, FIRST, LAST, ONLY = range(PLACES)
# Of two words that run together. A transcript or a grammar may need it.
_NO_SEPARATOR = 1e-4
_DOUBLED, _CLOSING = "~doubled", "~last"


class Alphabet(NamedTuple):
    tokens: list[str]
    blank: int
    separator: int

    @property
    def letters(self) -> dict[str, int]:
        """Longer tokens are marks such as <unk>."""
        marks = (self.blank, self.separator)
        return {t: i for i, t in enumerate(self.tokens) if len(t) == 1 and i not in marks}


class SpeltWords(Dictionary):
    """Any word that the alphabet can spell, as it stands or as it is read out. Its phones are letters."""

    def __init__(self, alphabet: Alphabet) -> None:
        super().__init__({})
        self.alphabet, letters = alphabet, alphabet.letters
        self._letters = {fold(letter): letter for letter in letters} | {letter: letter for letter in letters}

    def lookup(self, word: str) -> list[Pronunciation]:
        letters: tuple[Any, ...] = tuple(map(self._letters.get, word))
        if letters and None not in letters:
            return [Pronunciation(letters)]
        from mmtk.language.english_figures import english_readings
        from mmtk.language.typed_text import typed_words

        # Marks such as [noise] are not spelt, and punctuation is for the reader of a transcript to remove.
        if word[:1] in "[<" or typed_words(word) != [word]:
            return []
        if as_written := self._spelt([word]):
            return [Pronunciation(as_written)]
        is_english = "".join(self.alphabet.letters).isascii()
        readings = [reading.split() for reading in english_readings(word)] if is_english else [re.split("[-_./]", word)]
        return [Pronunciation(spelt) for spelt in dict.fromkeys(map(self._spelt, readings)) if spelt]

    def _spelt(self, parts: list[str]) -> tuple[str, ...]:
        letters = []
        for part in parts:
            if own := [self._letters.get(plain, "") for sign in part for plain in self._plain(sign)]:
                letters += [self.alphabet.tokens[self.alphabet.separator], *own]
        return tuple(letters[1:]) if all(letters) else ()

    def _plain(self, sign: str) -> str:
        """In the alphabet's letter case, and without an accent that it lacks."""
        if sign in self._letters or (sign := fold(sign)) in self._letters:
            return sign
        return "".join(part for part in unicodedata.normalize("NFKD", sign) if not unicodedata.combining(part))


class Speller(Lexicon):
    """Results show a word's letters, while its units also know whether a letter is doubled, or the last."""

    def __init__(self, words: SpeltWords, units: dict[str, int]) -> None:
        super().__init__(units, words, SILENCE, habits=Habits(1 - _NO_SEPARATOR**2))
        self.alphabet, self._words = words.alphabet, words
        self._known[SPELT_WORD] = [Spelling(SPELT_WORD, SPELT_WORD, (SPELT_WORD,), (units[SPELT_WORD],), 0.0)]

    def with_words(self, entries: dict[str, list[Pronunciation]]) -> "Speller":
        words = SpeltWords(self.alphabet)
        words.entries = self._words.entries | entries
        return Speller(words, self.units)

    def spell(self, word: str) -> list[Spelling]:
        if word not in self._known:
            if is_silence_mark(word) or word in self._words.entries or word == CLOSING_WORD:
                return super().spell(word)
            spelt = [pronunciation.phones for pronunciation in self._words.lookup(word)]
            self._known[word] = [Spelling(word, word, letters, self._units_of(letters), 0.0) for letters in spelt]
        return self._known[word]

    def require_all(self, words: list[str]) -> None:
        if missing := [word for word in dict.fromkeys(words) if not self.spell(word)]:
            cause = f"the model has no letters for {listing(missing, 5)}"
            raise UserError(cause, remedy=f"write that as it is said, with {''.join(sorted(self.alphabet.letters))}")

    def _units_of(self, letters: tuple[str, ...]) -> tuple[int, ...]:
        inner = [one + _DOUBLED if one == after else one for one, after in pairwise(letters)]
        return tuple(map(self.units.__getitem__, (*inner, letters[-1] + _CLOSING)))


def letter_hmms(alphabet: Alphabet) -> HmmSet:
    """Every step that CTC allows is free."""
    tokens, blank, separator = alphabet
    around = [(0, 1), (0, 2), (1, 2), (2, 3), (2, 4), (3, 2), (3, 4)]
    matrices = {
        "letter": _steps(2, [(0, 1), (1, 2), (1, 3), (2, 3)]),
        "doubled": _steps(2, [(0, 1), (1, 2), (2, 3)]),
        "alone": _steps(1, [(0, 1), (1, 2)]),
        "joint": _steps(3, [*around, (1, 4)]),
        "pause": _steps(3, around),
        "spelt": _steps(4, [(0, 1), (1, 2), (1, 3), (2, 3), (3, 5), (0, 4), (4, 5)]),
    }
    matrices["pause"][1, -1] = _NO_SEPARATOR
    gap = [blank, separator, blank]
    units = {SILENCE: (gap, "pause"), GARBAGE: (gap, "joint"), tokens[separator]: (gap, "joint")}
    units[SPELT_WORD] = ([len(tokens) + place for place in (FIRST, MIDDLE, LAST, ONLY)], "spelt")
    for letter, token in alphabet.letters.items():
        units[letter], units[letter + _DOUBLED] = ([token, blank], "letter"), ([token, blank], "doubled")
        units[letter + _CLOSING] = ([token], "alone")
    shapes = [list(matrices).index(shape) for _, shape in units.values()]
    topology = make_topology([senones for senones, _ in units.values()], shapes, list(matrices.values()))
    nothing = np.zeros((len(tokens) + PLACES, 0))
    mixtures = single_gaussians(nothing, nothing, nothing[0])._replace(stream_widths=np.array([len(nothing)], np.int32))
    return HmmSet(USER, mixtures, topology, list(units), {name: unit for unit, name in enumerate(units)})


def _steps(states: int, steps: Sequence[tuple[int, int]]) -> np.ndarray:
    matrix = np.diag([0.0, *[1.0] * states, 0.0])
    matrix[tuple(zip(*steps, strict=True))] = 1
    return matrix
