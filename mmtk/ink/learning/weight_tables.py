"""The tables that hold the joint score's weights, and the evidence that they are fitted to."""

from collections.abc import Sequence

import numpy as np

from mmtk.core.errors import UserError, nearest
from mmtk.core.resources import LIBRARY
from mmtk.formats.results import format_row, read_rows
from mmtk.formats.text import parse_number
from mmtk.ink.learning.weights import FEATURES, WEIGHT_NAMES, Evidence, Weights

_COLUMNS = ("feature", "weight")
_EVIDENCE_COLUMNS = ("meeting", "start", "end", "written", "expansion", "said", *FEATURES)


def format_weights(weights: Weights) -> str:
    return "".join(map(format_row, [_COLUMNS, *((name, f"{weight:.3f}") for name, weight in weights.items())]))


def default_weights() -> Weights:
    return read_weights(str(LIBRARY / "ink" / "weights.tsv"))


def read_weights(path: str) -> Weights:
    def parse(name: str, weight: str) -> tuple[str, float]:
        if name not in WEIGHT_NAMES:
            raise UserError(f"there is no feature {name!r}{nearest(name, WEIGHT_NAMES)}")
        return name, float(np.clip(parse_number(weight, "the weight"), -1e6, 1e6))

    return dict(read_rows(path, _COLUMNS, parse))


def format_evidence(labels: Sequence[tuple[tuple[str, int, int], list[Evidence]]]) -> str:
    rows = ((*place, *row[:3], *(f"{value:.4g}" for value in row.features)) for place, own in labels for row in own)
    return "".join(map(format_row, [_EVIDENCE_COLUMNS, *rows]))


def read_evidence(path: str) -> dict[tuple[str, int, int], list[Evidence]]:
    labels: dict[tuple[str, int, int], list[Evidence]] = {}

    def add(meeting: str, start: str, end: str, written: str, expansion: str, *cells: str) -> None:
        first, last, said, *features = (parse_number(cell, "a value") for cell in (start, end, *cells))
        evidence = Evidence(written, expansion, round(said), features)
        labels.setdefault((meeting, round(first), round(last)), []).append(evidence)

    read_rows(path, _EVIDENCE_COLUMNS, add)
    return labels
