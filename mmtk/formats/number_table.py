"""Tables that hold numbers only, under optional titles and headings."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on, refuse
from mmtk.core.track import MOST_DIMENSIONS
from mmtk.formats.cells import filled_cells, has_cells, has_decimal_commas, is_comment, is_missing, unclear_comma
from mmtk.formats.clock_headings import unit_named

_NUMBER = re.compile(r"[-+]?(?:(?:\d++[.,]?\d*+|[.,]\d++)(?:e[-+]?\d++)?|nan|inf)", re.IGNORECASE)
_DIGIT_GROUPS = re.compile(r"[-+]?\d[\d.,' \xa0\u202f]*")
_OTHER_UNITS = ("", "-", "mm", "cm", "m", "px", "deg", "°", "rad")
# Time stamps in nanoseconds are the largest numbers in use.
_LARGEST = 1e20
Lines = list[tuple[int, str]]


class Table(NamedTuple):
    headings: list[str]
    values: np.ndarray
    line_numbers: list[int]


def parse_table(text: str) -> Table:
    """Numbers under optional headings, whatever title lines, separator and decimal mark the file has."""
    headings, body, separator = _layout(text, gaps=False)
    width = len(headings) or len(filled_cells(body[0][1], separator))
    return Table(headings, parse_rows(body, separator, width), [number for number, _ in body])


def parse_table_with_gaps(text: str) -> tuple[Table, list[str]]:
    """Empty cells and rows are NaN. Columns of text are left out, and their headings returned."""
    headings, body, separator = _layout(text, gaps=True)
    width = len(headings) or max(len(filled_cells(line, separator)) for _, line in body)
    ends = [filled_cells(line, separator)[:width] for _, line in (body[0], body[-1])]
    texts = [column for column, cells in enumerate(zip(*ends, strict=False)) if all(map(_is_text, cells))]
    columns = [column for column in range(width) if column not in texts]
    values = parse_rows(body, separator, width, columns)
    table = Table([headings[column] for column in columns if headings], values, [number for number, _ in body])
    return table, [headings[column] if headings else str(column + 1) for column in texts]


def _layout(text: str, gaps: bool) -> tuple[list[str], Lines, str]:
    """The headings, the lines of data and their separator."""
    every = list(enumerate(text.replace("\N{MINUS SIGN}", "-").split("\n"), 1))
    lines = [(number, line) for number, line in every if has_cells(line)]
    body = [(number, line) for number, line in lines if not is_comment(line)]
    last = body[-1][1] if body else ""
    separator = separator_of(last)
    last_width = None if gaps else len(filled_cells(last, separator))
    first = next((i for i, (_, line) in enumerate(body) if _is_data(filled_cells(line, separator), last_width)), None)
    if first is None:
        raise UserError("holds no rows of numbers")
    # A row with a bad cell, under a row of headings, is no heading itself.
    above = [filled_cells(line, separator) for _, line in body[max(first - 2, 0) : first]]
    if len(above) == 2 and len(above[0]) == len(above[1]) == len(filled_cells(body[first][1], separator)):
        first -= all(map(_is_text, above[0])) and any(map(_NUMBER.fullmatch, above[1]))
    body = body[first:]
    cells = filled_cells(body[0][1], separator)
    headings = _headings([line for number, line in lines if number < body[0][0]], body, separator)
    # pandas names unnamed columns 0, 1, 2, ...
    if not headings and len(body) > 1 and _counts_columns(cells) and "." in body[1][1]:
        headings, body = cells, body[1:]
    if gaps and separator != " ":
        inner = every[body[0][0] : body[-1][0]]
        body = sorted(body + [(number, line) for number, line in inner if separator in line and not has_cells(line)])
    return headings, body, separator


def _headings(above: list[str], body: Lines, separator: str) -> list[str]:
    """From the last line above the data that has a cell for each column. A row of units joins the row above it."""
    if separator == " ":
        above = [re.sub(r"(?<=\S)\s++(?=[(\[])", "", line.lstrip("# ")) for line in above]
    rows = [
        [cell.lstrip("# ") for cell in filled_cells(unicodedata.normalize("NFC", line), separator)] for line in above
    ]
    least = len(filled_cells(body[0][1], separator))
    most = least if separator == " " else body[0][1].count(separator) + 1
    # R numbers the rows, and gives those numbers no heading.
    firsts = [filled_cells(line, separator)[0].strip('"') for _, line in body[:2]]
    if rows and len(rows[-1]) == least - 1 and firsts == ["1", "2"]:
        return ["", *rows[-1]]
    names, last = [[], [], *(row for row in rows if least <= len(row) <= most)][-2:]
    units = [cell.strip("()[]") for cell in last]
    if len(names) == len(units) and all(unit_named(unit) or unit.lower() in _OTHER_UNITS for unit in units):
        pairs = zip(names, units, strict=True)
        return [name if unit in ("", "-") or name[-1:] in ")]" else f"{name} ({unit})" for name, unit in pairs]
    return last


def separator_of(line: str) -> str:
    separator = next((mark for mark in "\t;|," if mark in line.strip()), "\t" if line.endswith("\t\t") else " ")
    return " " if separator == "," and re.search(r"\d +[-+.\d]", line) else separator


def _is_text(cell: str) -> bool:
    return not is_missing(cell) and not _NUMBER.fullmatch(cell) and not _DIGIT_GROUPS.fullmatch(cell)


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
        if values.shape == (len(lines), width) and not _impossible(values, gappy_columns is not None).any():
            return values if gappy_columns is None else values[:, gappy_columns]
    rows = []
    for number, line in lines:
        cells = filled_cells(line, separator)
        # Editors strip the tabs that end a line, but not other separators.
        whole = line.count(separator) + 1 >= width or (separator == "\t" and not _is_text(cells[0]))
        if gappy_columns is not None and whole and separator != " ":
            cells += [""] * (width - len(cells))
        if len(cells) != width:
            cause = f"{len(cells)} values stand here, and the table has {width} columns"
            carry_on(UserError(cause, line=number, remedy="give every row the same columns"))
            cells = (cells + ["0"] * width)[:width]
        if gappy_columns is not None:
            cells = ["nan" if is_missing(cells[column]) else cells[column] for column in gappy_columns]
        rows.append((number, cells))
    return _numbers(rows, range(width) if gappy_columns is None else gappy_columns, gappy_columns is not None)


def _numbers(rows: list[tuple[int, list[str]]], columns: Sequence[int], gaps: bool) -> np.ndarray:
    width = len(columns)
    flat = [cell for _, cells in rows for cell in cells]
    commas = [cell for cell in flat if "," in cell and _DIGIT_GROUPS.match(cell.lstrip(","))]
    if commas and (any("." in cell for cell in flat) or not has_decimal_commas(commas)):
        raise unclear_comma(commas[0], rows[flat.index(commas[0]) // width][0])
    try:
        values = np.array([cell.replace(",", ".") for cell in flat] if commas else flat, float)
        bad = np.flatnonzero(_impossible(values, gaps)).tolist()
    except ValueError:
        bad = [index for index, cell in enumerate(flat) if not _is_value(cell, gaps)] or [0]
    refuse(
        UserError(
            f"column {columns[index % width] + 1} holds {excerpt(flat[index])}, which is not a number"
            + f" below {_LARGEST:g}" * _is_value(flat[index], gaps=False),
            line=rows[index // width][0],
            remedy="remove the column, or fill gaps with mm-motion",
        )
        for index in bad
    )
    return values.reshape(len(rows), width)


def _impossible(values: np.ndarray, gaps: bool) -> np.ndarray:
    beyond = ~(abs(values) < _LARGEST)
    return np.asarray(beyond & np.isfinite(values) if gaps else beyond)


def _is_value(cell: str, gaps: bool) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and (gaps or not cell[-1].isalpha())
