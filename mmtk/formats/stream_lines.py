"""The lines that live tools pass to each other: those of label files, clock lines, and results as JSON."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mmtk.core.bias import BiasLine
from mmtk.core.errors import UserError, excerpt
from mmtk.core.scores import Segment
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.track import LARGEST_VALUE
from mmtk.core.transcription import Label
from mmtk.formats.bias import bias_line
from mmtk.formats.cells import filled_cells
from mmtk.formats.json_text import parse_json
from mmtk.formats.labels import MLF_HEADER, parse_label_file
from mmtk.formats.number_table import separator_of
from mmtk.formats.text import normalise_words, parse_number

_CLOCK = "#clock"
_LONGEST_SECONDS = 1e10
# The names in JSON of what follows a word in an N-best list. The LM scale is left out.
_PARTS = {"ac": "acoustic", "lm": "language", "bias": "bias", "conf": "confidence"}


class Clock(NamedTuple):
    """A promise that no line still to come starts before this time."""

    time: int


def format_clock(time: int) -> str:
    return f"{_CLOCK} {time}\n"


class LabelLines:
    """Parses one line at a time. The lines that make an MLF of one entry are passed over."""

    def __init__(self) -> None:
        self._opens_entry, self._entries = False, 0

    def __call__(self, text: str) -> Label | Clock | None:
        text = normalise_words(text, "").strip()
        if text.startswith(_CLOCK):
            if not (time := text.removeprefix(_CLOCK).strip()).isdecimal() or len(time) > 18:
                raise UserError(f"{excerpt(time)} is not a time in units of 100 ns")
            return Clock(int(time))
        if text.upper() in (MLF_HEADER.strip(), "."):
            self._opens_entry = True
        elif text and self._opens_entry and text[0] == text[-1] == '"':
            self._opens_entry, self._entries = False, self._entries + (text != '"*"')
            if self._entries > 1 and text != '"*"':
                raise UserError("a stream has one clock, so the lines of this further entry count on it too")
        elif text == "///":
            raise UserError("a stream has no alternatives", remedy="send the file through mm-convert replay")
        elif text:
            self._opens_entry = False
            return parse_label_file(text, "")[0][0]
        return None


class BiasLines:
    def __init__(self, scale: float) -> None:
        self._labels, self._scale = LabelLines(), scale

    def __call__(self, text: str) -> BiasLine | Clock | None:
        found = self._labels(text)
        return bias_line(found, self._scale) if isinstance(found, Label) else found


class ScoreLines:
    """`start end class score class score ...`, or JSON as `mm-decode --live` writes it."""

    def __init__(self) -> None:
        self._labels = LabelLines()

    def __call__(self, text: str) -> Segment | Clock | None:
        if text.lstrip().startswith("{"):
            return _json_scores(parse_json(text))
        label = self._labels(text)
        if not isinstance(label, Label):
            return label
        if label.end is None:
            raise UserError(f"{excerpt(label.name)} has no start and end", remedy="write `start end class score ...`")
        pairs = [(label.name, label.score), *label.levels]
        if len(pairs) > 1 and any(score is None for _, score in pairs):
            raise UserError("a class has no score", remedy="write `start end class score class score ...`")
        return Segment(label.start, label.end, {name: _score(score or 0.0) for name, score in pairs})


def _json_scores(line: Mapping[str, Any]) -> Segment | Clock:
    if line.get("type") == "clock":
        return Clock(_ticks(line, "time"))
    if line.get("type") == "partial":
        return Clock(0)
    start, end, scores = _ticks(line, "start"), _ticks(line, "end"), line.get("scores")
    if not isinstance(scores, dict) or not scores:
        raise UserError('it has no "scores"', remedy="give mm-decode --class-scores")
    if end < start:
        raise UserError("it ends before it starts")
    return Segment(start, end, {name: _score(score) for name, score in scores.items()})


def _ticks(line: Mapping[str, Any], key: str) -> int:
    value = line.get(key)
    if not isinstance(value, int | float) or not 0 <= value < _LONGEST_SECONDS:
        raise UserError(f'its "{key}" is not a time in seconds')
    return round(value * TICKS_PER_SECOND)


def _score(value: Any) -> float:
    if not isinstance(value, int | float) or value != value:
        raise UserError(f"the score {excerpt(str(value))} is not a number")
    return float(min(max(value, -LARGEST_VALUE), LARGEST_VALUE))


class TrackRows:
    """Rows of `width` numbers, after an optional time. Headings may stand above them."""

    def __init__(self, width: int) -> None:
        self._width, self._lines = width, 0

    def __call__(self, text: str) -> np.ndarray | None:
        cells, self._lines = filled_cells(text, separator_of(text)), self._lines + 1
        if self._lines == 1 and any(cell.lstrip("# ")[:1].isalpha() for cell in cells):
            return None
        if len(cells) - self._width not in (0, 1):
            raise UserError(f"it has {len(cells)} values, and the model takes {self._width}")
        row = [parse_number(cell, "a value") for cell in cells[-self._width :]]
        if max(map(abs, row)) > LARGEST_VALUE:
            raise UserError(f"a value is larger than {LARGEST_VALUE:g}")
        return np.array(row, np.float32)


def format_json(kind: str, **fields: Any) -> str:
    return json.dumps({"type": kind, **fields}, ensure_ascii=False, allow_nan=False) + "\n"


def json_times(start: int | None, end: int | None) -> dict[str, float]:
    return {"start": seconds(start or 0), "end": seconds(end or 0)}


def json_words(labels: Sequence[Label]) -> dict[str, Any]:
    words = []
    for label in labels:
        numbers = [("score", label.score), *((_PARTS[name], x) for name, x in label.levels if name in _PARTS)]
        known = {name: round(x, 6) for name, x in numbers if x is not None and math.isfinite(x)}
        words.append({"word": label.name, **json_times(label.start, label.end), **known})
    return {"text": " ".join(label.name for label in labels), "words": words}


def json_scores(scores: Mapping[str, float]) -> dict[str, Any]:
    ranked = sorted(scores.items(), key=lambda item: (-item[1], item[0]))
    return {"class": ranked[0][0], "scores": {name: round(max(score, -LARGEST_VALUE), 6) for name, score in ranked}}
