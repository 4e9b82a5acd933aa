"""Delimited tables whose columns are known by their headings."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from mmtk.core.errors import UserError
from mmtk.formats.cells import is_comment, refuse_totals, split_cells

MOST_TITLE_LINES = 200
_TITLE_CHARACTERS = 1 << 18


class Layout(NamedTuple):
    separator: str
    headings: list[str]
    title: str  # everything down to the end of the headings' line


def plain_heading(heading: str) -> tuple[str, str]:
    """The name in small letters and digits, and the unit that stands in brackets after it."""
    name, unit = (re.split(r"[(\[]", unicodedata.normalize("NFKC", heading).casefold(), maxsplit=1) + [""])[:2]
    return re.sub(r"[\W_]", "", name), re.sub(r"[\W_]", "", unit)


def find_layout(text: str, are_headings: Callable[[list[str]], bool]) -> Layout | None:
    end = 0
    for line in text[:_TITLE_CHARACTERS].split("\n", MOST_TITLE_LINES)[:MOST_TITLE_LINES]:
        end += len(line) + 1
        for separator in "\t;,| ":
            if are_headings(cells := split_cells(line.lstrip("#") if len(line) < 1 << 16 else "", separator)):
                return Layout(separator, cells, text[:end])
    return None


def named_rows(text: str, layout: Layout) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number, and its filled cells by plain heading."""
    names, rows = [plain_heading(heading)[0] for heading in layout.headings], []
    for number, line in enumerate(text[len(layout.title) :].split("\n"), layout.title.count("\n") + 1):
        cells = split_cells(line, layout.separator)
        if any(cells[len(names) :]):
            raise UserError(f"{len(cells)} cells stand under {len(names)} headings", line=number)
        if line.startswith("```"):
            raise UserError("this is a Markdown fence, and no row", line=number, remedy="remove it")
        if any(cells) and not (line[:1] == "#" and is_comment(line)) and cells != layout.headings:
            rows.append((number, cells))
    refuse_totals(rows)
    return [(number, {name: cell for name, cell in zip(names, cells, strict=False) if cell}) for number, cells in rows]
