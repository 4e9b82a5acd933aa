"""Words in classes, and their links to the areas of a screen."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.gaze import Link
from mmtk.core.transcription import UNKNOWN_WORD

NON_VISUAL = "non-visual"
MOST_LINKS = 20_000_000
_PSEUDO_COUNT = 0.5


@dataclass(frozen=True)
class Lexis:
    words: list[str]
    classes: list[str]
    word_classes: np.ndarray
    baseline: np.ndarray  # P(word | class)
    areas: list[str]
    links: np.ndarray  # P(word | class, area), by area and word; 0 throughout a class that an area has no word in

    def class_sums(self, by_word: np.ndarray) -> np.ndarray:
        """Sums the last axis within each class."""
        return np.stack([by_word[..., members].sum(axis=-1) for members in self._members], axis=-1)

    def find(self, word: str) -> int:
        """A word that is not listed as spelt is looked up regardless of case, and then counts as the unknown word."""
        places = self._places
        return places.get(word, places.get(word.casefold(), places.get(UNKNOWN_WORD, 0)))

    @cached_property
    def is_visual(self) -> np.ndarray:
        """For each word, whether gaze bears on its class."""
        return np.asarray(self.class_sums(self.links.sum(axis=0))[self.word_classes] > 0)

    @cached_property
    def biased(self) -> np.ndarray:
        """The places of the words that get bias lines."""
        return np.flatnonzero(self.is_visual & (np.array(self.words) != UNKNOWN_WORD))

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.areas)}

    @cached_property
    def _places(self) -> dict[str, int]:
        exact = {word: place for place, word in enumerate(self.words)}
        return {word.casefold(): place for word, place in exact.items()} | exact

    @cached_property
    def _members(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.word_classes == place) for place in range(len(self.classes))]


def make_lexis(counts: Counter[str], links: list[Link], areas: list[str], least_count: int = 1) -> Lexis:
    """Without links, all words form one class. Synonyms share their area as they share their class.

    If no link names an area, the visual words are tied to all `areas` alike, for training to improve on.
    """
    spellings = {word.casefold(): word for word, _ in reversed(counts.most_common())}
    links = [link._replace(word=w if (w := link.word) in counts else spellings.get(w.casefold(), w)) for link in links]
    listed, rest = {link.word: link.word_class for link in links}, NON_VISUAL if links else "visual"
    words = sorted({*listed, UNKNOWN_WORD, *(word for word, count in counts.items() if count >= least_count)})
    classes = {name: place for place, name in enumerate(sorted({*listed.values(), rest}))}
    word_classes = np.array([classes[listed.get(word, rest)] for word in words], np.int32)
    tied = [link for link in links if link.area]
    areas = sorted({link.area for link in tied} or areas)
    if len(areas) * len(words) > MOST_LINKS:
        raise UserError(f"{len(areas):,} areas by {len(words):,} words are more than {MOST_LINKS:,} links")
    seen, ties = np.full(len(words), _PSEUDO_COUNT), np.zeros((len(areas), len(words)))
    lexis = Lexis(words, list(classes), word_classes, seen, areas, ties)
    np.add.at(seen, np.array([lexis.find(word) for word in counts], int), list(counts.values()))
    for link in tied:
        ties[lexis.rows[link.area], lexis.find(link.word)] = seen[lexis.find(link.word)]
    if not tied:
        ties[:] = seen * (word_classes != classes[rest] if links else 1)
    baseline = seen / lexis.class_sums(seen)[word_classes]
    return replace(lexis, baseline=baseline, links=ties / np.maximum(lexis.class_sums(ties), 1e-9)[:, word_classes])


def areas_by_word(links: list[Link]) -> dict[str, set[str]]:
    """By the word in folded case."""
    named: dict[str, set[str]] = {}
    for link in links:
        named.setdefault(link.word.casefold(), set()).update(filter(None, [link.area]))
    return named
