"""Precision, recall, F and AUC of each class against the rest."""

from typing import NamedTuple

import numpy as np

from mmtk.formats.results import format_row
from mmtk.scoring.intervals import percentage
from mmtk.scoring.summary import format_columns


class ClassMeasures(NamedTuple):
    confusions: np.ndarray  # rows are true
    by_class: np.ndarray  # rows of precision, recall, F and AUC

    @property
    def weighted(self) -> np.ndarray:
        """The mean over classes, by their sizes."""
        return np.asarray(np.average(self.by_class, axis=0, weights=self.confusions.sum(axis=1)))


def measure_classes(truths: np.ndarray, scores: np.ndarray) -> ClassMeasures:
    """`scores` has a row for each case and a column for each class. Ties go to the first class."""
    size = scores.shape[1]
    confusions = np.bincount(truths * size + scores.argmax(axis=1), minlength=size * size).reshape(size, size)
    right, true, chosen = confusions.diagonal(), confusions.sum(axis=1), confusions.sum(axis=0)
    areas = [
        _area_under_curve(column[truths == place], column[truths != place]) for place, column in enumerate(scores.T)
    ]
    ratios = [right / np.maximum(total, 0.5) for total in (chosen, true, (chosen + true) / 2)]
    return ClassMeasures(confusions, np.column_stack([*ratios, areas]))


def _area_under_curve(members: np.ndarray, others: np.ndarray) -> float:
    """The chance that a member scores above another case, with ties as halves."""
    if not len(members) or not len(others):
        return 0.5
    others = np.sort(others)
    return float(
        (np.searchsorted(others, members) + np.searchsorted(others, members, "right")).mean() / 2 / len(others)
    )


def _table(measures: ClassMeasures, names: list[str]) -> list[list[str]]:
    rows = [["", "precision", "recall", "F", "AUC", *(f"as {name}" for name in names)]]
    for name, values, counts in zip(names, measures.by_class, measures.confusions, strict=True):
        rows.append([name, *(f"{value:.4f}" for value in values), *map(str, counts)])
    return [*rows, ["weighted", *(f"{value:.4f}" for value in measures.weighted), *[""] * len(names)]]


def report_classes(
    truths: list[np.ndarray], scores: list[np.ndarray], names: list[str], tsv: tuple[str, str] | None, seed: int
) -> str:
    """A classifier's measures over the cases of several recordings."""
    measures = measure_classes(np.concatenate(truths), np.concatenate(scores))
    right = [int((found.argmax(axis=1) == true).sum()) for true, found in zip(truths, scores, strict=True)]
    (value, low, high, _), count = percentage(right, list(map(len, truths)), seed), measures.confusions.sum()
    if tsv:
        others = zip(("F", "AUC"), (100 * measures.weighted[2:]).tolist(), strict=True)
        rows = [("accuracy", value, low, high), *((*pair, "", "") for pair in others)]
        return "".join(format_row([*tsv, *row, count]) for row in rows)
    table = format_columns(_table(measures, names))
    return f"{table}\naccuracy {value:.2f}% [{low:.2f}, {high:.2f}; n={count}]\n"
