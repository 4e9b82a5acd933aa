"""The tab-separated tables of results and findings that recipes leave."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from mmtk.core.errors import UserError
from mmtk.formats.cells import parse_cell, refuse_totals
from mmtk.formats.headed_table import find_layout
from mmtk.formats.text import read_text

FINDING_COLUMNS = ("finding", "thesis", "here", "holds")
# What a spreadsheet would run. `-5 dB`, `+breath+` and `@` are harmless, and scripts look for them as they are.
_FORMULA = re.compile(r"'*(?:=.|[-+@].*(?:\w\(|[|!]))", re.DOTALL)
Parsed = TypeVar("Parsed")


class Result(NamedTuple):
    condition: str
    system: str
    metric: str
    value: float
    low: float | None
    high: float | None
    n: str


def format_row(cells: Iterable[object], separator: str = "\t") -> str:
    """A cell with a separator or a line break is quoted, and a formula gets a ' before it."""
    stream = io.StringIO()
    shown = [_as_text(c) if isinstance(c, str) else f"{c:.2f}" if isinstance(c, float) else c for c in cells]
    # The library quotes only the line breaks that its own ending has.
    csv.writer(stream, delimiter=separator, lineterminator="\r\n").writerow(shown)
    return stream.getvalue()[:-2] + "\n"


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def read_results(path: str) -> list[Result]:
    def parse(condition: str, system: str, metric: str, value: str, *rest: str) -> Result:
        low, high = (None if end in ("", "-") else _number(end, "an interval's end") for end in rest[:2])
        return Result(condition, system, metric, _number(value, "the value"), low, high, rest[2])

    return read_rows(path, Result._fields, parse)


def _number(cell: str, what: str) -> float:
    return parse_cell(cell, what, largest=math.inf)


def read_rows(path: str, columns: Sequence[str], parse: Callable[..., Parsed], joined: bool = True) -> list[Parsed]:
    """What `parse` makes of each row's cells. The heading may be missing, or repeated if tables were `joined`."""
    rows: list[tuple[int, list[str]]] = []
    text, headed = unicodedata.normalize("NFC", read_text(path)), False
    # A spreadsheet may have changed the separator, and the order of the columns.
    layout = find_layout(text, lambda cells: set(columns) <= set(map(str.lower, cells)))
    reader = csv.reader(io.StringIO(text), delimiter=layout.separator if layout and len(columns) > 1 else "\t")
    heading = [cell.lower() for cell in layout.headings] if layout else list(columns)
    places = [heading.index(column) for column in columns]
    try:
        for row in reader:
            cells = [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in map(str.strip, row)]
            if (joined or not headed) and [cell.lower() for cell in cells] == heading:
                # Whatever stood above a heading, and was no row, was a title.
                rows, headed = [(number, earlier) for number, earlier in rows if any(earlier[1:])], True
            elif any(cells):
                rows.append((reader.line_num, cells))
        refuse_totals(rows)
    except UserError as error:
        raise error.at(path) from None
    except csv.Error as error:
        raise UserError(f"is not a table ({error})", path=path, line=reader.line_num) from error
    parsed = []
    for number, cells in rows:
        try:
            if len(cells) != len(heading):
                raise UserError(f"expected the columns {' '.join(columns)}, parted by tabs")
            parsed.append(parse(*(cells[place] for place in places)))
        except UserError as error:
            raise error.at(path, number) from None
    return parsed


def read_findings(path: str) -> list[list[str]]:
    return read_rows(path, FINDING_COLUMNS, lambda *cells: list(cells))
