"""Counts of hits and errors, for each utterance of a set of results."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from typing import NamedTuple

from mmtk.core.errors import UserError
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START, Label, Transcription, interval_of
from mmtk.scoring.edits import HTK_COSTS, Costs, Pair, align_words
from mmtk.scoring.overlaps import match_by_time


class Counts(NamedTuple):
    hits: int = 0
    deletions: int = 0
    substitutions: int = 0
    insertions: int = 0

    @property
    def words(self) -> int:
        return self.hits + self.deletions + self.substitutions

    @property
    def errors(self) -> int:
        return self.deletions + self.substitutions + self.insertions


@dataclass(frozen=True)
class Rules:
    costs: Costs = HTK_COSTS
    ignored: frozenset[str] = frozenset()
    equivalents: Mapping[str, str] = field(default_factory=dict)
    ignore_case: bool = False
    separator: str | None = None  # between the slots of a label, each of which counts as a word
    tolerance: int | None = None  # with one, labels are paired by time
    oracle: bool = False
    only: frozenset[str] | None = None  # the words whose pairs count

    def kept(self, labels: list[Label]) -> list[Label]:
        return [label._replace(name=name) for label in labels for name in self._names([label])]

    def words(self, labels: list[Label]) -> list[str]:
        names = self._names(labels)
        return [word for name in names for word in name.split(self.separator)] if self.separator else names

    @cached_property
    def _left_out(self) -> frozenset[str]:
        return self.ignored | {SENTENCE_START, SENTENCE_END}

    def _names(self, labels: list[Label]) -> list[str]:
        kept = [label.name for label in labels]
        kept = list(map(self.equivalents.get, kept, kept)) if self.equivalents else kept
        if not self._left_out.isdisjoint(kept):
            kept = [name for name in kept if name not in self._left_out]
        return [name.upper() for name in kept] if self.ignore_case else kept


def pair_up(reference: list[Label], result: Transcription, rules: Rules) -> list[Pair]:
    if rules.oracle:
        pairs = min((_pairs(reference, [labels], rules) for labels in result), key=lambda found: count(found).errors)
    else:
        pairs = _pairs(reference, result, rules)
    if rules.only is None:
        return pairs
    # A listed word in place of another word is an insertion, as far as the list goes.
    only = {word.upper() for word in rules.only} if rules.ignore_case else rules.only
    return [(said if said in only else None, heard) for said, heard in pairs if said in only or heard in only]


def _pairs(reference: list[Label], result: Transcription, rules: Rules) -> list[Pair]:
    """A score file for the reference's own segments is compared segment by segment, and anything else by edits."""
    if rules.tolerance is not None:
        said, heard = ([label for label in side if rules.words([label])] for side in (reference, result[0]))
        matches = match_by_time(said, heard, rules.tolerance)
        sides = [([label], [heard[matches[place]]] if place in matches else []) for place, label in enumerate(said)]
        sides += [([], [heard[place]]) for place in sorted(set(range(len(heard))) - set(matches.values()))]
    elif len(result) > 1 and _same_segments(reference, result[0]):
        sides = [([one], [other]) for one, other in zip(reference, result[0], strict=True)]
    else:
        return align_words(rules.words(reference), rules.words(result[0]), rules.costs)
    return [pair for one, other in sides for pair in zip_longest(rules.words(one), rules.words(other))]


def _same_segments(reference: list[Label], hypothesis: list[Label]) -> bool:
    intervals = list(map(interval_of, reference))
    return None not in intervals and intervals == list(map(interval_of, hypothesis))


def count(pairs: list[Pair]) -> Counts:
    wrong = [word for pair in pairs if pair[0] != pair[1] for word in pair]
    insertions, deletions = wrong[::2].count(None), wrong[1::2].count(None)
    return Counts(len(pairs) - len(wrong) // 2, deletions, len(wrong) // 2 - deletions - insertions, insertions)


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def check_letter_case(alignments: Iterable[list[Pair]]) -> None:
    """A score of nothing, only because one side is in capitals, is never what was meant."""
    pairs = set(chain.from_iterable(alignments))
    said, heard = (
        {word for word in side if word and word.upper() != word.lower()} for side in map(set, zip(*pairs, strict=True))
    )
    if not said & heard and {word.upper() for word in said} & {word.upper() for word in heard}:
        raise UserError("the references and the results differ in letter case", remedy="give --ignore-case")
