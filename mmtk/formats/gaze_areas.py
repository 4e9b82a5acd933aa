"""Areas of interest, as a table or as EyeLink's IAS file, and the table of the words that go with them."""

import re
from collections import defaultdict

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.core.gaze import Area, Link
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.wildcards import is_wild, matches
from mmtk.formats.cells import has_decimal_commas, parse_cell
from mmtk.formats.headed_table import find_layout, named_rows, plain_heading
from mmtk.formats.text import numbered_lines, read_words

DEFAULT_CLASS = "visual"
_FOREVER = 1e18
_ANGLES = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_OUTLINES = {
    "rectangle": np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]),
    "ellipse": (1 + np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])) / 2,
}
_EDGES = ("left", "top", "right", "bottom")


class Areas:
    """Areas by recording. An id with * or ? is a pattern, and every row that matches a recording counts for it."""

    def __init__(self, by_id: dict[str, list[Area]]) -> None:
        self.by_id = by_id
        self._patterns = [key for key in by_id if is_wild(key)]

    def of(self, recording: str) -> list[Area]:
        matching = [key for key in self._patterns if matches(recording, key)]
        return [area for key in dict.fromkeys([*matching, recording]) for area in self.by_id.get(key, [])]


def read_areas(path: str) -> Areas:
    text = read_words(path)
    by_id: dict[str, list[Area]] = defaultdict(list)
    keyframes: dict[tuple[str, str], list[Area]] = defaultdict(list)
    number = None
    try:
        rows = _ias_rows(text) if path.lower().endswith(".ias") else _rows(text, "area")
        commas = has_decimal_commas(cell for _, row in rows for cell in row.values())
        for number, row in rows:  # noqa: B007
            area, recording = _area(row, commas), row.get("id", "*")
            (keyframes[recording, area.name] if "time" in row else by_id[recording]).append(area)
    except UserError as error:
        raise error.at(path, number) from None
    for (recording, name), frames in keyframes.items():
        frames.sort(key=lambda frame: frame.times[0])
        if len(frames) < 2:
            raise UserError(f"{name!r} has one time only", path=path, remedy="add another, or give start and end")
        times, boxes = np.array([f.times[0] for f in frames]), np.array([f.boxes[0] for f in frames])
        by_id[recording].append(frames[0]._replace(times=times, boxes=boxes))
    if not by_id:
        raise UserError("lists no areas", path=path)
    return Areas(dict(by_id))


def _rows(text: str, needed: str) -> list[tuple[int, dict[str, str]]]:
    """A title may hold the word too, so a line with other headings that we know is preferred."""
    known = {"area", "word", "class", "points", *_EDGES}
    for least in (2, 1):

        def are_headings(cells: list[str], least: int = least) -> bool:
            names = {plain_heading(cell)[0] for cell in cells}
            return needed in names and len(names & known) >= least

        if layout := find_layout(text, are_headings):
            if units := [h for h in layout.headings if plain_heading(h)[1] not in ("", "s", "sec", "px", "pixels")]:
                raise UserError(f"the column {units[0]!r} is in neither seconds nor pixels", remedy="convert it")
            return named_rows(text, layout)
    raise UserError(f"has no column headed `{needed}`", remedy="add a line of headings")


def _ias_rows(text: str) -> list[tuple[int, dict[str, str]]]:
    rows = []
    for number, line in numbered_lines(text):
        shape, *fields = line.split()
        shape = shape.lower()
        if shape == "freehand" and fields:
            corners = [field for field in fields[1:] if re.fullmatch(r"[-\d.]+,[-\d.]+", field)]
            name = " ".join(fields[1 + len(corners) :]) or fields[0]
            rows.append((number, {"area": name, "points": " ".join(corners)}))
        elif shape in _OUTLINES and len(fields) >= 5:
            edges = dict(zip(_EDGES, fields[1:5], strict=True))
            rows.append((number, {"area": " ".join(fields[5:]) or fields[0], "shape": shape, **edges}))
        elif not line.startswith("#"):
            cause = f"expected RECTANGLE, ELLIPSE or FREEHAND with its corners, not {excerpt(line)}"
            raise UserError(cause, line=number, remedy="list areas that come and go in a table, with start and end")
    return rows


def _area(row: dict[str, str], decimal_commas: bool) -> Area:
    def number(name: str, default: float | None = None) -> float:
        if name not in row:
            if default is None:
                raise UserError(f"the area has no `{name}`", remedy="give left, top, right and bottom, or points")
            return default
        return parse_cell(row[name], name, decimal_commas)

    if "area" not in row:
        raise UserError("the area has no name")
    if "points" in row:
        values = [parse_cell(field, "a corner") for field in re.findall(r"[^\s,;]+", row["points"])]
        if len(values) < 6 or len(values) % 2:
            raise UserError("a polygon needs an x and a y for each of three corners or more")
        corners = np.reshape(values, (-1, 2))
        box = np.concatenate([corners.min(axis=0), corners.max(axis=0)])
        outline = (corners - box[:2]) / np.maximum(box[2:] - box[:2], 1e-9)
    else:
        left, top = number("left"), number("top")
        right = left + number("width") if "width" in row else number("right")
        box = np.array([left, top, right, top + number("height") if "height" in row else number("bottom")])
        if (shape := row.get("shape", "rectangle").lower()) not in _OUTLINES:
            raise UserError(f"the shape {excerpt(shape)} is no rectangle or ellipse", remedy="list its points")
        outline = _OUTLINES[shape]
    if box[2] <= box[0] or box[3] <= box[1]:
        raise UserError(f"{row['area']!r} has no width or no height", remedy="y counts down from the top of the screen")
    span = [number("time")] * 2 if "time" in row else [number("start", 0), number("end", _FOREVER / TICKS_PER_SECOND)]
    if span[1] < span[0]:
        raise UserError(f"{row['area']!r} ends before it starts")
    return Area(row["area"], np.array(span) * TICKS_PER_SECOND, np.array([box, box]), outline)


def read_links(path: str) -> list[Link]:
    """Columns word, area and class. A cell may hold several words."""
    links: dict[Link, None] = {}
    classes: dict[str, str] = {}
    try:
        for number, row in _rows(read_words(path), "word"):
            word_class = row.get("class", DEFAULT_CLASS)
            for word in row.get("word", "").split():
                if classes.setdefault(word, word_class) != word_class:
                    raise UserError(f"{word!r} is in a second class", line=number, remedy="keep it in one")
                links[Link(row.get("area", ""), word, word_class)] = None
    except UserError as error:
        raise error.at(path) from None
    if not links:
        raise UserError("lists no words", path=path)
    return list(links)
