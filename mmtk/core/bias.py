"""Biases: which words are likelier when."""

from typing import NamedTuple

from mmtk.core.wildcards import matches

FOREVER = 1 << 62


class BiasLine(NamedTuple):
    """The weight is added to the log probability of the last word, if its last instant is in the interval."""

    words: tuple[str, ...]
    weight: float
    start: int = 0
    end: int = FOREVER


class Biases(NamedTuple):
    own: dict[str, list[BiasLine]]
    patterns: dict[str, list[BiasLine]]

    def of(self, utterance: str) -> list[BiasLine]:
        """Its own lines, and those of every pattern that it matches."""
        matching = [lines for key, lines in self.patterns.items() if matches(utterance, key)]
        return [line for lines in (self.own.get(utterance, []), *matching) for line in lines]

    def words(self) -> list[str]:
        entries = (*self.own.values(), *self.patterns.values())
        return list(dict.fromkeys(word for lines in entries for line in lines for word in line.words))
