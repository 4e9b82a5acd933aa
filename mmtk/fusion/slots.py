"""Labels with several slots, such as grab/red/block. A plain label has one slot."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from mmtk.core.errors import UserError
from mmtk.core.scores import Segment, log_sum
from mmtk.fusion.matching import Stream

UNKNOWN = -1
MOST_COMBINATIONS = 1000


@dataclass(frozen=True)
class Slots:
    values: list[list[str]]
    separator: str | None = None
    # The class of an event that means nothing. It is a value of the first slot, and has none in the others.
    null: str | None = None

    @cached_property
    def _columns(self) -> list[dict[str, int]]:
        return [{value: column for column, value in enumerate(values)} for values in self.values]

    def truths(self, name: str) -> list[int]:
        """The column of each slot's value."""
        parts = _parts(name, self.separator, self.null)
        found = [columns[part] for columns, part in zip(self._columns, parts, strict=False)]
        return found + [UNKNOWN] * (len(self.values) - len(found))

    def split(self, stream: Stream) -> list[Stream]:
        """A stream for each slot, with the segments that speak of it and the marginal scores of its values."""
        if len(self.values) == 1:
            return [stream]
        streams: list[Stream] = [{utterance: [] for utterance in stream} for _ in self.values]
        places: dict[str, dict[int, str]] = {}
        for utterance, segments in stream.items():
            for segment in segments:
                places |= {name: self._place(name) for name in segment.scores if name not in places}
                for slot in {slot for name in segment.scores for slot in places[name]}:
                    members = defaultdict(list)
                    for name, score in segment.scores.items():
                        members[places[name].get(slot, name)].append(score)
                    marginals = {value: log_sum(scores) for value, scores in members.items()}
                    streams[slot][utterance].append(Segment(segment.start, segment.end, marginals))
        return streams

    def _place(self, name: str) -> dict[int, str]:
        """The values that a class names, by slot."""
        if name == self.null:
            return {}
        parts = name.split(self.separator)
        if len(parts) == len(self.values):
            return dict(enumerate(parts))
        found = [(slot, part) for part in parts for slot, columns in enumerate(self._columns) if part in columns]
        if len({part for _, part in found}) < len(found):
            raise UserError(f"the class {name!r} fits several slots", remedy="give each slot values of its own")
        return dict(found)

    def combine(self, posteriors: Sequence[dict[str, float]]) -> dict[str, float]:
        """Log posteriors of whole labels from those of the slots, for the likeliest combinations."""
        if len(posteriors) == 1:
            return posteriors[0]
        combined = [(score, value) for value, score in posteriors[0].items() if value != self.null]
        for slot in posteriors[1:]:
            longer = ((a + b, f"{name}{self.separator}{value}") for a, name in combined for value, b in slot.items())
            combined = heapq.nlargest(MOST_COMBINATIONS, longer)
        rejection = {value: score for value, score in posteriors[0].items() if value == self.null}
        return {name: score for score, name in combined} | rejection


def find_slots(names: Iterable[str], separator: str | None, null: str | None = None) -> Slots:
    labels = [_parts(name, separator, null) for name in sorted(set(names) - {null})]
    if not labels:
        raise UserError("there is no class to tell from others")
    if odd := [parts for parts in labels if len(parts) != len(labels[0])]:
        pair = " and ".join(repr((separator or "").join(parts)) for parts in (labels[0], odd[0]))
        raise UserError(f"{pair} differ in their number of slots", remedy="name a label without slots with --null")
    values = [sorted(set(column)) for column in zip(*labels, strict=True)]
    return Slots([values[0] + ([null] if null else []), *values[1:]], separator, null)


def _parts(name: str, separator: str | None, null: str | None) -> list[str]:
    return name.split(separator) if separator and name != null else [name]
