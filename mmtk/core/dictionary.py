"""Pronouncing dictionaries."""

from functools import cached_property
from typing import NamedTuple

from mmtk.core.near_names import NearNames

_APOSTROPHES = str.maketrans("\u2019\u2018\u02bc", "'''")


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    probability: float = 1.0
    # What results show: None for the word itself, and "" for nothing.
    output: str | None = None
    # The probability of a pause after it, if that is known.
    pause: float | None = None


def fold(word: str) -> str:
    return word.lower() if word.isascii() else word.translate(_APOSTROPHES).casefold()


class Dictionary:
    def __init__(self, entries: dict[str, list[Pronunciation]], path: str = "") -> None:
        self.entries, self.path = entries, path

    @cached_property
    def _by_folded_word(self) -> dict[str, list[Pronunciation]]:
        merged: dict[str, list[Pronunciation]] = {}
        for word, pronunciations in self.entries.items():
            known = merged.setdefault(fold(word), [])
            known += [p for p in pronunciations if p not in known]
        return merged

    @cached_property
    def near_words(self) -> NearNames:
        return NearNames(self.entries)

    def lookup(self, word: str) -> list[Pronunciation]:
        """A word as it is spelt, or else regardless of letter case and the shape of apostrophes."""
        return self.entries.get(word) or self._by_folded_word.get(fold(word), [])


def with_probabilities(dictionary: Dictionary, learnt: Dictionary) -> Dictionary:
    """Words that are listed plainly, and with the same phones in both, take the probabilities that were learnt."""
    entries = dict(dictionary.entries)
    for word, listed in learnt.entries.items():
        if listed[0].pause is not None and entries.get(word) == [Pronunciation(p.phones, 1, p.output) for p in listed]:
            entries[word] = listed
    return Dictionary(entries, dictionary.path)


def merge_dictionaries(dictionaries: list[Dictionary]) -> Dictionary:
    if len(dictionaries) == 1:
        return dictionaries[0]
    merged: dict[str, list[Pronunciation]] = {}
    for dictionary in dictionaries:
        for word, pronunciations in dictionary.entries.items():
            merged[word] = list(dict.fromkeys([*merged.get(word, []), *pronunciations]))
    return Dictionary(merged)
