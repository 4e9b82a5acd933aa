"""Fusion without training: the weighted sum of log posteriors."""

from collections.abc import Sequence

from mmtk.core.errors import UserError
from mmtk.core.scores import Segment, log_normalised
from mmtk.fusion.matching import (
    Evidence,
    Stream,
    classes_of,
    require_shared_classes,
    weighted_sum,
)
from mmtk.fusion.slots import Slots, find_slots


class Product:
    def __init__(
        self, streams: list[Stream], paths: list[str], weights: Sequence[float], separator: str | None
    ) -> None:
        self.weights, classes = weights, list(map(classes_of, streams))
        self.slots = Slots([[]])
        if separator:
            names = [name for own in classes for name in own]
            most = max((name.count(separator) for name in names), default=0)
            if not most:
                raise UserError(f"no class has {separator!r} between slots", remedy="train a fuser to learn the slots")
            self.slots = find_slots((name for name in names if name.count(separator) == most), separator)
            classes = [[part for name in own for part in name.split(separator)] for own in classes]
        require_shared_classes(list(map(set, classes)), paths)

    def __call__(self, evidence: Evidence) -> Segment | None:
        """Nothing, if no stream speaks of the segment."""
        if not any(evidence.streams):
            return None
        count, posteriors = len(self.slots.values), []
        for slot, values in enumerate(self.slots.values):
            present = [(s, weight) for s, weight in zip(evidence.streams[slot::count], self.weights, strict=True) if s]
            if count > 1:
                totals = weighted_sum([*present, (dict.fromkeys(values, 0.0), 0.0)])
                posteriors.append(log_normalised({value: totals[value] for value in values}))
            else:
                posteriors.append(log_normalised(weighted_sum(present)))
        return Segment(evidence.start, evidence.end, self.slots.combine(posteriors))
