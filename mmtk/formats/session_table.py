"""A table with a row for each session: its id, and numbers under their names. An empty cell is unknown."""

import math
from collections.abc import Iterable, Sequence

from mmtk.core.errors import UserError
from mmtk.formats.cells import has_decimal_commas, is_missing, parse_cell
from mmtk.formats.headed_table import find_layout, named_rows, plain_heading
from mmtk.formats.results import format_row
from mmtk.formats.text import read_words


def format_cells(cells: Iterable[object]) -> str:
    return format_row([("" if math.isnan(c) else f"{c:.6g}") if isinstance(c, float) else c for c in cells])


def read_sessions(path: str, columns: Sequence[str]) -> dict[str, list[float]]:
    text, sessions, number = read_words(path), dict[str, list[float]](), None
    keys = [plain_heading(column)[0] for column in columns]
    try:
        layout = find_layout(text, lambda cells: len(cells) > 1 and "id" in map(str.lower, cells))
        if layout is None:
            raise UserError("has no column headed `id`", remedy="give what mm-gaze-noise measure writes")
        rows = named_rows(text, layout)
        commas = has_decimal_commas(cell for _, row in rows for cell in row.values())
        for number, row in rows:  # noqa: B007
            if "id" not in row or row["id"] in sessions:
                raise UserError("the row has no id, or that of an earlier one")
            sessions[row["id"]] = [
                math.nan if is_missing(row.get(key, "")) else parse_cell(row[key], key, commas) for key in keys
            ]
    except UserError as error:
        raise error.at(path, number) from None
    if not sessions:
        raise UserError("has no rows", path=path)
    return sessions
