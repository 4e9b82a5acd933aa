"""The files of motion capture systems in text: Qualisys's TSV and TRC. Positions are turned into millimetres."""

import re
from collections.abc import Sequence

import numpy as np

from mmtk.core.capture import Capture
from mmtk.core.errors import UserError, excerpt
from mmtk.core.track import checked_rate
from mmtk.formats.cells import filled_cells, has_cells
from mmtk.formats.number_table import Lines, parse_rows, separator_of
from mmtk.formats.text import parse_number
from mmtk.formats.tiers import distinct_names, tidy

_MILLIMETRES = {"": 1.0, "mm": 1.0, "cm": 10.0, "dm": 100.0, "m": 1000.0, "meters": 1000.0, "in": 25.4}


def is_qualisys(text: str) -> bool:
    return re.search(r'^"?MARKER_NAMES\b', text[: 1 << 16], re.MULTILINE) is not None


def parse_qualisys(text: str) -> Capture:
    lines = _lines(text)
    separator = separator_of(next(line for _, line in lines if "MARKER_NAMES" in line))
    first = _first_numbers(lines)
    head = [filled_cells(line, separator) for _, line in lines[:first]]
    facts = {cells[0].upper(): cells[1:] for cells in head}
    if facts.get("DATA_INCLUDED", ["3D"]) != ["3D"]:
        raise UserError("holds other data than marker positions", remedy="export it from QTM as 3D data")
    if not (names := facts.get("MARKER_NAMES")):
        raise UserError("its heading lacks MARKER_NAMES, or numbers stand above them", remedy="export it again")
    columns = [column for column, heading in enumerate(head[-1]) if heading.endswith((" X", " Y", " Z"))]
    width = len(head[-1])
    if len(columns) != 3 * len(names):
        # Without headings, the positions come last: after the frame's number and time, if those were exported.
        width = max(len(filled_cells(lines[first][1], separator)), 3 * len(names))
        if width > 3 * len(names) + 3:
            raise UserError(f"has {width} columns for {len(names)} markers", remedy="export it with column headers")
        columns = list(range(width - 3 * len(names), width))
    values = parse_rows(lines[first:], separator, width, columns)
    return marker_capture(names, values, _fact(facts, "FREQUENCY"), "mm", _fact(facts, "NO_OF_FRAMES"))


def is_trc(text: str) -> bool:
    return "PathFileType" in text[:1000]


def parse_trc(text: str) -> Capture:
    lines = _lines(text)
    place = next((place for place, (_, line) in enumerate(lines[:-3]) if "datarate" in line.lower()), None)
    if place is None:
        raise UserError("lacks the heading of a TRC file (DataRate, Units and the markers' names), or any frame")
    separator = separator_of(lines[place][1])
    keys, given, headings = (filled_cells(line, separator) for _, line in lines[place : place + 3])
    facts = {key.upper(): [value] for key, value in zip(keys, given, strict=False)}
    names, body = list(filter(None, headings[2:])), lines[place + 3 :]
    body, width = body[_first_numbers(body) :], 2 + 3 * len(names)
    values = parse_rows(body, separator, width, [0, *range(2, width)])
    capture = marker_capture(
        names, values[:, 1:], _fact(facts, "DATARATE"), facts.get("UNITS", [""])[0], _fact(facts, "NUMFRAMES")
    )
    # The times are often rounded too coarsely to use. The frames' numbers show whether any were left out.
    steps = np.diff(values[:, 0]) if np.isfinite(values[:, 0]).all() else np.zeros(1)
    skips = (steps >= 1).all() and (steps > 1).any()
    return capture._replace(times=(values[:, 0] - values[0, 0]) / capture.rate) if skips else capture


def _lines(text: str) -> Lines:
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if has_cells(line)]


def _first_numbers(lines: Lines) -> int:
    numeric = re.compile(r'[\s",;]*(?:[-+]?\.?\d|nan\b|null\b)', re.IGNORECASE)
    first = next((place for place, (_, line) in enumerate(lines) if numeric.match(line)), None)
    if first is None:
        raise UserError("holds no frames")
    return first


def _fact(facts: dict[str, list[str]], key: str) -> float:
    if not facts.get(key):
        raise UserError(f"its heading lacks {key}", remedy="export it again")
    return parse_number(facts[key][0].replace(",", "."), key)


def marker_capture(names: Sequence[str], values: np.ndarray, rate: float, unit: str, promised: float) -> Capture:
    if not values.size:
        raise UserError("holds no marker positions")
    factor = _MILLIMETRES.get(unit.strip().lower())
    notes = [] if factor else [f"its unit, {excerpt(unit)}, is not known, so positions stay as they are"]
    if len(values) < promised:
        notes.append(f"it has {len(values)} frames, and its heading promises {promised:.0f}")
    positions = values.reshape(len(values), len(names), 3).transpose(1, 0, 2) * (factor or 1.0)
    return Capture(
        dict(zip(distinct_names(list(map(tidy, names))), positions, strict=True)),
        checked_rate(rate),
        None,
        tuple(notes),
    )
