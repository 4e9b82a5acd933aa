"""UNIPEN 1.0: pen-down and pen-up components, and labelled segments of them."""

import re
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.core.ink import MOST_REFERENCES, Group, Ink, Part, Stroke
from mmtk.formats.text import parse_number

KEYWORD = re.compile(r"^[ \t]*\.([A-Za-z_]+)", re.MULTILINE)
_SEGMENT = re.compile(r'(\S+)(?:\s+([\d?][^\s"]*))?[^"]*(?:"(.*)")?.*', re.DOTALL)
_RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?(?:-(\d{1,9})(?::(\d{1,9}))?)?")


class _Segment(NamedTuple):
    line: int
    text: str
    # The stroke of each component of its set, or None where the pen was up. Later components are added to it.
    components: list[int | None]


def parse_unipen(text: str) -> Ink:
    ink, segments = Ink([], []), []
    components: list[int | None] = []
    settings = {"X_POINTS_PER_MM": 1.0, "Y_POINTS_PER_MM": 1.0, "POINTS_PER_SECOND": 0.0}
    columns, clock = ["X", "Y"], 0.0
    before, *pieces = KEYWORD.split(text)
    line = 1 + before.count("\n")
    try:
        for keyword, body in zip(map(str.upper, pieces[::2]), pieces[1::2], strict=True):
            if keyword in ("PEN_DOWN", "PEN_UP") and body.strip():
                stroke = _component(body, columns, settings, clock)
                clock += len(stroke.points) / (settings["POINTS_PER_SECOND"] or 1)
                components.append(len(ink.strokes) if keyword == "PEN_DOWN" else None)
                if keyword == "PEN_DOWN":
                    ink.strokes.append(stroke)
            elif keyword == "COORD":
                columns = body.upper().split()
            elif keyword == "DT":
                clock += parse_number(body.strip(), ".DT") / 1000
            elif (name := keyword.replace("INCH", "MM")) in settings:
                if not 1e-6 < (value := parse_number(body.strip(), f".{keyword}")) < 1e9:
                    raise UserError(f".{keyword} must be a positive number of a usual size")
                settings[name] = value / (25.4 if name != keyword else 1)
            elif keyword == "START_SET" and components:
                components = []
            elif keyword == "SEGMENT" and body.strip():
                segments.append(_Segment(line, body.strip(), components))
            line += body.count("\n")
        references = 0
        for segment in segments:
            line = segment.line
            group, spanned = _group(segment, ink)
            if (references := references + spanned) > MOST_REFERENCES:
                raise UserError(f"the segments refer to more than {MOST_REFERENCES:,} components")
            if group.parts:
                ink.groups.append(group)
    except UserError as error:
        raise UserError(error.cause, line=line, remedy=error.remedy) from None
    return ink


def _component(body: str, columns: list[str], settings: dict[str, float], clock: float) -> Stroke:
    if "X" not in columns or "Y" not in columns:
        raise UserError(".COORD lacks X or Y")
    try:
        values = np.array(body.split(), float).reshape(-1, len(columns))
    except ValueError:
        raise UserError(f"each point of this component should be the numbers {' '.join(columns)}") from None
    # UNIPEN's y grows upwards.
    points = values[:, [columns.index("X"), columns.index("Y")]]
    points /= (settings["X_POINTS_PER_MM"], -settings["Y_POINTS_PER_MM"])
    if "T" in columns:
        return Stroke(points, values[:, columns.index("T")] / 1000)
    rate = settings["POINTS_PER_SECOND"]
    return Stroke(points, clock + np.arange(len(points)) / rate if rate else None)


def _group(segment: _Segment, ink: Ink) -> tuple[Group, int]:
    found = _SEGMENT.fullmatch(segment.text)
    assert found
    level, delineation, label = found.groups()
    parts, spanned = [], 0
    for piece in delineation.split(",") if delineation and delineation != "?" else []:
        if not (bounds := _RANGE.fullmatch(piece)):
            raise UserError(f"{excerpt(piece)} is no range of components, such as 0-4 or 1:19-2:41")
        first, last = int(bounds[1]), int(bounds[3] or bounds[1])
        if last >= len(segment.components):
            raise UserError(f"the segment ends at component {last}, and its set has {len(segment.components)}")
        if (spanned := spanned + max(0, last - first + 1)) > MOST_REFERENCES:
            break
        last_point = bounds[4] if bounds[3] else bounds[2]
        for component in range(first, last + 1):
            if (stroke := segment.components[component]) is not None:
                size = len(ink.strokes[stroke].points)
                start = int(bounds[2] or 0) if component == first else 0
                end = min(size, int(last_point) + 1) if component == last and last_point else size
                if start < end:
                    parts.append(Part(stroke, start, end))
    text = re.sub(r'\\(["\\])', r"\1", label) if label else None
    return Group("char" if level.upper() == "CHARACTER" else level.lower(), text, tuple(parts)), spanned
