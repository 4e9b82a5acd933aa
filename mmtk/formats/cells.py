"""The cells of tables as spreadsheets save them: quoted, with decimal commas, or marked as missing."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from mmtk.core.errors import UserError, excerpt
from mmtk.formats.text import parse_number

MISSING = frozenset(
    ["", ".", "-", "?", "na", "n/a", "#n/a", "null", "none"]
    + [sign + name for sign in ("", "-") for name in ("nan", "inf", "1.#inf", "1.#ind", "1.#qnan")]
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+")
_DECIMAL_COMMA = re.compile(r"[-+]?\d*+,\d++(?:[eE][-+]?\d+)?")
# A spreadsheet's #N/A and #DIV/0! are cells.
_COMMENT = re.compile(r'[" \t]*+#(?!N/A|[A-Z/0]++[!?])')
_TOTALS = ("total", "totals", "grand total", "sum")
_LARGEST = 1e10


def split_cells(line: str, separator: str) -> list[str]:
    if '"' not in line and separator != " ":
        return list(map(str.strip, line.split(separator)))
    try:
        row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise UserError(f"is not a table ({error})") from error
    return list(map(str.strip, row))


def filled_cells(line: str, separator: str) -> list[str]:
    """Without the empty cells at the end. The separator " " stands for any white space."""
    cells = line.split() if separator == " " else split_cells(line, separator)
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def separated_cells(line: str) -> list[str]:
    """For lists of pairs, which have no headings to show the separator. Nothing, if the line has none."""
    return next((filled_cells(line, separator) for separator in "\t;," if separator in line), [])


def has_cells(line: str) -> bool:
    return bool(line.strip().strip(',;"\t '))


def is_comment(line: str) -> bool:
    return "#" in line and _COMMENT.match(line) is not None


def is_missing(cell: str) -> bool:
    # Microsoft's C library pads 1.#INF with zeros.
    return (cell.rstrip("0") if "#" in cell else cell).lower() in MISSING


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether some comma cannot be one that groups thousands."""
    return any("," in cell and _DECIMAL_COMMA.fullmatch(cell) and not _GROUPED.fullmatch(cell) for cell in cells)


def refuse_totals(rows: Sequence[tuple[int, Sequence[str]]]) -> None:
    """Of numbered rows, the last must not be a spreadsheet's sums of the others."""
    if len(rows) < 3 or next(filter(None, rows[-1][1]), "").casefold() not in _TOTALS:
        return
    for column in zip_longest(*(cells for _, cells in rows), fillvalue=""):
        try:
            *values, total = (0.0 if is_missing(cell) else parse_cell(cell, "", True) for cell in column)
        except UserError:
            continue
        if total and math.isclose(sum(values), total, rel_tol=1e-3):
            raise UserError("this row holds the totals of those above", line=rows[-1][0], remedy="remove it")


def unclear_comma(cell: str, line: int | None = None) -> UserError:
    cause = f"the comma in {excerpt(cell)} could mark decimals or thousands"
    return UserError(cause, line=line, remedy="save the numbers with a decimal point and no grouping")


def parse_cell(cell: str, what: str, decimal_commas: bool = False, largest: float = _LARGEST) -> float:
    """`decimal_commas` says that other cells of the table have shown what a comma means."""
    if "," in cell and ("." in cell or (_GROUPED.fullmatch(cell) and not decimal_commas)):
        raise unclear_comma(cell)
    value = parse_number(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"), what)
    if abs(value) > largest:
        raise UserError(f"{what} is too large: {excerpt(cell)}")
    return value
