"""Tracks as CSV or TSV: a row for each frame, a column for each dimension."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on, refuse
from mmtk.core.time import TICKS_PER_SECOND, period_of
from mmtk.core.track import MOST_DIMENSIONS, Track
from mmtk.formats.results import format_row

SUFFIXES = (".csv", ".tsv")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_TIME_HEADING = re.compile(
    r"(time(?:[ _]?stamps?)?|t|seconds|frames?|index|)[ _]*[(\[]?(s|sec|ms|)[)\]]?", re.IGNORECASE
)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_GROUPED = re.compile(r"[-+]?\d[\d.,' \xa0\u202f]*")
_MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-nan", "?", "-", ".")
Lines = list[tuple[int, str]]


class Table(NamedTuple):
    headings: list[str]
    values: np.ndarray
    line_numbers: list[int]


def parse_csv_track(text: str, rate: float | None) -> Track:
    """A first column of times or row numbers is no feature. Times in stated units stand in for `rate`."""
    headings, values, line_numbers = parse_table(text)
    clock = _TIME_HEADING.fullmatch(headings[0]) if len(headings) > 1 else None
    steps = np.diff(values[:, 0])
    # Without a telling name, a column is a clock only if it runs like one.
    if clock and (len(clock[1]) > 1 or (steps > 0).all()):
        usual = float(np.median(steps)) if len(steps) else 0.0
        uneven = np.flatnonzero((abs(steps - usual) > usual / 2) | (steps <= 0))
        if len(uneven):
            raise UserError(
                f"the first column steps by {steps[uneven[0]]:g} here and by {usual:g} elsewhere",
                line=line_numbers[uneven[0] + 1],
                remedy="resample the track to an even rate with mm-motion",
            )
        unit = "s" if clock[1].lower() == "seconds" else clock[2].lower()
        if unit and len(steps):
            implied = (1000 if unit == "ms" else 1) / float(steps.mean())
            if rate and abs(implied / rate - 1) > 0.05:
                raise UserError(f"its time column runs at {implied:.4g} Hz, not at {rate:.4g} Hz")
            rate = rate or implied
        values = values[:, 1:]
    if rate is None:
        raise UserError("a CSV track does not say how many rows make a second", remedy="give --rate HZ")
    with np.errstate(over="ignore"):
        return Track(np.ascontiguousarray(values, np.float32), period_of(rate))


def parse_table(text: str) -> Table:
    """Numbers under optional headings, whatever title lines, separator and decimal mark the file has."""
    headings, body, separator = _layout(text, gaps=False)
    width = len(cells_of(body[0][1], separator))
    return Table(headings, parse_rows(body, separator, width), [number for number, _ in body])


def parse_table_with_gaps(text: str) -> tuple[Table, list[str]]:
    """Empty cells and rows are NaN. Columns of text are left out, and their headings returned."""
    headings, body, separator = _layout(text, gaps=True)
    width = len(headings) or max(len(cells_of(line, separator)) for _, line in body)
    ends = [cells_of(line, separator)[:width] for _, line in (body[0], body[-1])]
    texts = [column for column, cells in enumerate(zip(*ends, strict=False)) if all(map(_is_text, cells))]
    columns = [column for column in range(width) if column not in texts]
    values = parse_rows(body, separator, width, columns)
    table = Table([headings[column] for column in columns if headings], values, [number for number, _ in body])
    return table, [headings[column] if headings else str(column + 1) for column in texts]


def _layout(text: str, gaps: bool) -> tuple[list[str], Lines, str]:
    """The headings, the lines of data and their separator."""
    every = list(enumerate(text.split("\n"), 1))
    lines = [(number, line) for number, line in every if has_cells(line)]
    body = [(number, line) for number, line in lines if not line.lstrip('" \t').startswith("#")]
    last = body[-1][1] if body else ""
    separator = separator_of(last)
    last_width = None if gaps else len(cells_of(last, separator))
    first = next((i for i, (_, line) in enumerate(body) if _is_data(cells_of(line, separator), last_width)), None)
    if first is None:
        raise UserError("holds no rows of numbers")
    body = body[first:]
    cells = cells_of(body[0][1], separator)
    above = [cells_of(line, separator) for number, line in lines if number < body[0][0]]
    above = [
        row for row in above if len(cells) <= len(row) <= (body[0][1].count(separator) + 1 if gaps else len(cells))
    ]
    headings = [cell.lstrip("# ") for cell in above[-1]] if above else []
    # pandas names unnamed columns 0, 1, 2, ...
    if not headings and len(body) > 1 and _counts_columns(cells) and "." in body[1][1]:
        headings, body = cells, body[1:]
    if gaps and separator != " ":
        inner = every[body[0][0] : body[-1][0]]
        body = sorted(body + [(number, line) for number, line in inner if separator in line and not has_cells(line)])
    return headings, body, separator


def has_cells(line: str) -> bool:
    return bool(line.strip().strip(',;"\t '))


def separator_of(line: str) -> str:
    separator = next((mark for mark in "\t;|," if mark in line.strip()), "\t" if line.endswith("\t\t") else " ")
    return " " if separator == "," and re.search(r"\d +[-+.\d]", line) else separator


def cells_of(line: str, separator: str) -> list[str]:
    """Without the empty cells at the end."""
    if separator == " ":
        return line.split()
    try:
        quoted = '"' in line
        cells = (
            next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if quoted else line.split(separator)
        )
    except csv.Error as error:
        raise UserError(f"is not CSV ({error})") from error
    cells = list(map(str.strip, cells))
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _is_text(cell: str) -> bool:
    return cell.lower() not in _MISSING and not _NUMBER.fullmatch(cell) and not _GROUPED.fullmatch(cell)


def _is_data(cells: list[str], last_width: int | None) -> bool:
    """A title such as `rate,30` has a number too, but a word before it."""
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells if cell]
    return all(numeric) or (last_width in (None, len(cells)) and (numeric[0] or 2 * sum(numeric) > len(numeric)))


def _counts_columns(cells: list[str]) -> bool:
    names = cells[1:] if not cells[0] else cells
    return len(names) > 1 and names == [str(index) for index in range(len(names))]


def parse_rows(lines: Lines, separator: str, width: int, gappy_columns: list[int] | None = None) -> np.ndarray:
    """With `gappy_columns`, only those are read, and what is missing from them is NaN."""
    if width > MOST_DIMENSIONS:
        raise UserError(f"has {width} columns, and a track holds at most {MOST_DIMENSIONS}")
    # numpy reads a clean table several times as fast. Any other is read cell by cell, or its fault is named.
    with suppress(ValueError):
        delimiter = None if separator == " " else separator
        values = np.loadtxt([line for _, line in lines], delimiter=delimiter, comments=None, ndmin=2)
        if values.shape == (len(lines), width) and (np.isfinite(values).all() or gappy_columns is not None):
            return values if gappy_columns is None else values[:, gappy_columns]
    rows = []
    for number, line in lines:
        cells = cells_of(line, separator)
        # Editors strip the tabs that end a line, but not other separators.
        whole = line.count(separator) + 1 >= width or (separator == "\t" and not _is_text(cells[0]))
        if gappy_columns is not None and whole and separator != " ":
            cells += [""] * (width - len(cells))
        if len(cells) != width:
            cause = f"{len(cells)} values stand here and {width} in line {lines[0][0]}"
            carry_on(UserError(cause, line=number, remedy="give every row the same columns"))
            cells = (cells + ["0"] * width)[:width]
        if gappy_columns is not None:
            cells = ["nan" if cells[column].lower() in _MISSING else cells[column] for column in gappy_columns]
        rows.append((number, cells))
    return _numbers(rows, range(width) if gappy_columns is None else gappy_columns, gappy_columns is not None)


def _numbers(rows: list[tuple[int, list[str]]], columns: Sequence[int], gaps: bool) -> np.ndarray:
    width = len(columns)
    flat = [cell for _, cells in rows for cell in cells]
    commas = [cell for cell in flat if "," in cell]
    if commas and (any("." in cell for cell in flat) or all(map(_THOUSANDS.fullmatch, commas))):
        raise UserError(
            f"the comma in {excerpt(commas[0])} could mark decimals or thousands",
            line=rows[flat.index(commas[0]) // width][0],
            remedy="save the numbers with a decimal point and no grouping",
        )
    try:
        values = np.array([cell.replace(",", ".") for cell in flat] if commas else flat, float)
        bad = [] if gaps else np.flatnonzero(~np.isfinite(values)).tolist()
    except ValueError:
        bad = [index for index, cell in enumerate(flat) if not _is_value(cell, gaps)] or [0]
    refuse(
        UserError(
            f"column {columns[index % width] + 1} holds {excerpt(flat[index])}, which is not a number",
            line=rows[index // width][0],
            remedy="remove the column, or fill gaps with mm-motion",
        )
        for index in bad
    )
    return values.reshape(len(rows), width)


def _is_value(cell: str, gaps: bool) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and (gaps or not cell[-1].isalpha())


def format_csv_track(track: Track, headings: Sequence[str] = ()) -> str:
    names = headings or [f"d{index + 1}" for index in range(track.dimensions)]
    lines = [format_row(["time (s)", *names], ",")[:-1]]
    for index, frame in enumerate(track.frames.tolist()):
        lines.append(",".join([f"{index * track.period / TICKS_PER_SECOND:.7f}", *(f"{value:.9g}" for value in frame)]))
    return "\n".join(lines) + "\n"
