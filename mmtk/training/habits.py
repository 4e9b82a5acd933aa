"""Probabilities of pronunciations, and of a pause after each (Chen, Xu, Wu, Povey and Khudanpur, 2015)."""

from collections import Counter

from mmtk.core.dictionary import Dictionary, fold
from mmtk.search.lexicon import Lexicon, Spelling
from mmtk.training.alignment import Alignment

_PAUSE_PRIOR = 3.0
# Counts by a pronunciation, and whether a pause came after it.
Usage = Counter[tuple[Spelling, bool]]


def count_usage(alignment: Alignment, spellings: list[list[Spelling]]) -> Usage:
    """`spellings` has those of each chunk."""
    usage = Usage()
    for own, path in zip(spellings, alignment.paths, strict=True):
        for spelling, (unpaused, paused) in zip(own, path.sequels.tolist(), strict=False):
            if spelling.output and unpaused + paused:
                usage[spelling, False] += unpaused
                usage[spelling, True] += paused
    return usage


def learn_habits(usage: Usage, lexicon: Lexicon, dictionary: Dictionary) -> tuple[Dictionary, float]:
    """The dictionary with probabilities for the words that were said, and the probability of a pause after others.

    A word's likeliest pronunciation has probability 1, so that words with many are not put at a disadvantage.
    """
    usual = (sum(count for (_, paused), count in usage.items() if paused) + 1) / (usage.total() + 2)
    counts: Counter[tuple[str, tuple[int, ...], bool]] = Counter()
    for (spelling, paused), count in usage.items():
        counts[fold(spelling.word), spelling.units, paused] += count
    said, entries = {word for word, _, _ in counts}, dict(dictionary.entries)
    for word, own in dictionary.entries.items():
        if fold(word) in said and len(spellings := lexicon.spell(word)) == len(own):
            pauses = [counts[fold(word), s.units, True] for s in spellings]
            totals = [counts[fold(word), s.units, True] + counts[fold(word), s.units, False] for s in spellings]
            weights = [total + pronunciation.probability for pronunciation, total in zip(own, totals, strict=True)]
            entries[word] = [
                p._replace(
                    probability=weight / max(weights), pause=(pause + _PAUSE_PRIOR * usual) / (total + _PAUSE_PRIOR)
                )
                for p, weight, pause, total in zip(own, weights, pauses, totals, strict=True)
            ]
    return Dictionary(entries, dictionary.path), usual
