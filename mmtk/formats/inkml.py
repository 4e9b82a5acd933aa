"""InkML (W3C, 2011): traces in any channel order and difference encoding, their times, and annotated groups."""

import re
from html import escape
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.core.ink import MOST_REFERENCES, Group, Ink, Part, Stroke
from mmtk.formats.clock_headings import UNITS_PER_SECOND
from mmtk.formats.text import parse_number
from mmtk.formats.xml_text import DEEPEST_NESTING, parse_xml

_ID = "{http://www.w3.org/XML/1998/namespace}id"
_VALUE = re.compile(
    r"""(?=\S)([!'"]?)\s*+(-?\s*+(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?|-?#[0-9A-Fa-f]{1,15}|[TF*?])|(\S)"""
)
_RUN_TOGETHER = re.compile(r"-(?<=[\d.]-)")
_OFFICE_LEVELS = {"inkWord": "word", "inkDrawing": "drawing", "writingRegion": "region"}


class _Format(NamedTuple):
    """For X, Y and perhaps T: the place among a point's values, and the factor that makes it ours."""

    places: list[int]
    factors: list[float]


def parse_inkml(text: str) -> Ink:
    root = parse_xml(text)
    if root.tag != "ink":
        raise UserError(f"is XML, but its root is <{root.tag}>, not InkML's <ink>")
    return _Reader(root).read()


class _Reader:
    def __init__(self, root: Element) -> None:
        self._root, self._ink, self._references = root, Ink([], []), 0
        self._by_id = {name: element for element in root.iter() if (name := element.get(_ID) or element.get("id"))}
        self._formats: dict[Element, _Format] = {}
        self._indices: dict[Element, int] = {}
        self._offsets = any("timeOffset" in trace.attrib for trace in root.iter("trace"))

    def read(self) -> Ink:
        self._read_traces(self._root, _Format([0, 1], [1.0, 1.0]))
        for element in self._root.iter():
            if element.tag in ("traceGroup", "traceView"):
                level, text = _annotations(element)
                if (level or text) and (parts := self._parts(element, 0)):
                    leaf = element.find("traceGroup") is None
                    self._ink.groups.append(Group(level or ("symbol" if leaf else "group"), text, tuple(parts)))
        if (text := _annotations(self._root)[1]) and self._ink.strokes:
            self._ink.groups.append(Group("file", text, self._ink.whole(range(len(self._ink.strokes)))))
        return self._ink

    def _target(self, reference: str) -> Element:
        if (found := self._by_id.get(reference.removeprefix("#"))) is None:
            raise UserError(f"refers to {excerpt(reference)}, which it does not define")
        return found

    def _format(self, element: Element, current: _Format, depth: int = 0) -> _Format:
        """The format that a context, or whatever refers to one, puts in force."""
        _check_depth(depth)
        if element in self._formats:
            return self._formats[element]
        if element.tag in ("context", "inkSource", "traceFormat"):
            for own in element.iter("traceFormat"):
                return self._formats.setdefault(element, _channels(own))
        for name in ("traceFormatRef", "inkSourceRef", "contextRef"):
            if (reference := element.get(name)) and not reference.startswith("#Default"):
                return self._format(self._target(reference), current, depth + 1)
        return current

    def _read_traces(self, parent: Element, current: _Format) -> None:
        for element in parent:
            if element.tag in ("context", "traceFormat"):
                current = self._format(element, current)
            elif element.tag in ("traceGroup", "definitions"):
                self._read_traces(element, self._format(element, current))
            elif element.tag == "trace" and element.get("type") != "penUp" and (element.text or "").strip():
                try:
                    stroke = self._stroke(element, self._format(element, current))
                except UserError as error:
                    raise UserError(f"trace {len(self._indices) + 1}: {error.cause}") from None
                self._indices[element] = len(self._ink.strokes)
                self._ink.strokes.append(stroke)

    def _stroke(self, trace: Element, channels: _Format) -> Stroke:
        values = _values(trace.text or "", channels.places) * channels.factors
        offset, duration = (parse_number(trace.get(name, "0"), name) / 1000 for name in ("timeOffset", "duration"))
        if values.shape[1] == 3:
            # A T channel counts from the trace's own start, or from the document's.
            return Stroke(values[:, :2].copy(), values[:, 2] + offset * (values[0, 2] < offset / 2))
        return Stroke(values, np.linspace(offset, offset + duration, len(values)) if self._offsets else None)

    def _parts(self, element: Element, depth: int) -> list[Part]:
        _check_depth(depth)
        self._references += 1
        if self._references > MOST_REFERENCES:
            raise UserError(f"its groups refer to more than {MOST_REFERENCES:,} traces")
        if element.tag == "trace":
            return list(self._ink.whole([self._indices[element]])) if element in self._indices else []
        if reference := element.get("traceDataRef"):
            target = self._target(reference)
            parts = self._parts(target, depth + 1)
            bounds = element.get("from", "1"), element.get("to", "0")
            if bounds == ("1", "0") or not parts:
                return parts
            if target.tag != "trace" or not all(re.fullmatch("[0-9]{1,9}", bound) for bound in bounds):
                raise UserError("a traceView's from and to must be point numbers of one trace")
            first, end = max(int(bounds[0]) - 1, 0), min(int(bounds[1]) or parts[0].end, parts[0].end)
            return [Part(parts[0].stroke, first, end)] if first < end else []
        inner = (child for child in element if child.tag in ("trace", "traceGroup", "traceView"))
        return [part for child in inner for part in self._parts(child, depth + 1)]


def _check_depth(depth: int) -> None:
    if depth > DEEPEST_NESTING:
        raise UserError(f"its groups or references go more than {DEEPEST_NESTING} deep, or in a circle")


def _annotations(element: Element) -> tuple[str | None, str | None]:
    """The level and the text. Microsoft Office gives its recogniser's best reading."""
    notes = {note.get("type", "").lower(): (note.text or "").strip() for note in element.findall("annotation")}
    office = element.find("annotationXML//context[@type]")
    kind = None if office is None else _OFFICE_LEVELS.get(office.attrib["type"], office.attrib["type"])
    text = notes.get("truth") or notes.get("transcription") or notes.get("label")
    return (notes.get("type") or kind or "").lower() or None, text or element.findtext("annotationXML//literal")


def _channels(trace_format: Element) -> _Format:
    channels = {channel.get("name", "").upper(): channel for channel in trace_format.findall("channel")}
    if "X" not in channels or "Y" not in channels:
        raise UserError("a traceFormat lacks the channel X or Y")
    names = [name for name in "XYT" if name in channels]
    factors = [-1.0 if channels[name].get("orientation") == "-ve" else 1.0 for name in names]
    if "T" in channels:
        if (unit := channels["T"].get("units", "ms")) not in UNITS_PER_SECOND:
            raise UserError(f"the channel T has the unit {excerpt(unit)}", remedy="use s, ms or us")
        factors[2] = 1 / UNITS_PER_SECOND[unit]
    return _Format([list(channels).index(name) for name in names], factors)


def _values(text: str, places: list[int]) -> np.ndarray:
    points = [point for point in text.split(",") if point.strip()]
    encoded = any(mark in text for mark in "!'\"#TF*?") or _RUN_TOGETHER.search(text)
    rows: list[list[Any]] = [_VALUE.findall(point) if encoded else point.split() for point in points]
    if not rows or min(map(len, rows)) <= max(places):
        raise UserError(f"a point has fewer than {max(places) + 1} values")
    try:
        if encoded:
            return np.column_stack([_undo_differences([row[place] for row in rows]) for place in places])
        return np.array([[row[place] for place in places] for row in rows], float)
    except ValueError as error:
        raise UserError(f"a value is not a number ({str(error)[-40:]})") from None


def _undo_differences(items: list[tuple[str, str, str]]) -> list[float]:
    """A prefix holds until the next: ! for values, ' for first differences, " for second. * repeats the last."""
    values, mode, value, step, number = [], "!", 0.0, 0.0, 0.0
    for prefix, field, stray in items:
        mode = prefix or mode
        if field != "*":
            number = float(int(field.replace("#", ""), 16) if "#" in field else "".join(field.split()) or stray)
        step = number - value if mode == "!" else number if mode == "'" else step + number
        value = number if mode == "!" else value + step
        values.append(value)
    return values


def format_inkml(ink: Ink) -> str:
    timed = ink.strokes[0].times is not None
    channels = '<channel name="X"/><channel name="Y"/>' + '<channel name="T" units="s"/>' * timed
    lines = ['<ink xmlns="http://www.w3.org/2003/InkML">', f"<traceFormat>{channels}</traceFormat>"]
    for index, (points, times) in enumerate(ink.strokes):
        rows = (points if times is None else np.column_stack([points, times.round(4)])).tolist()
        pattern = "%.10g %.10g" + " %.12g" * timed
        lines.append(f'<trace xml:id="t{index}">{",".join([pattern % tuple(row) for row in rows])}</trace>')
    for level, text, parts in ink.groups:
        notes = [("type", level)] + ([] if text is None else [("truth", text)])
        lines.append("<traceGroup>" + "".join(f'<annotation type="{k}">{_xml(v)}</annotation>' for k, v in notes))
        for index, first, end in parts:
            bounds = "" if end - first == len(ink.strokes[index].points) else f' from="{first + 1}" to="{end}"'
            lines.append(f' <traceView traceDataRef="#t{index}"{bounds}/>')
        lines.append("</traceGroup>")
    return "\n".join([*lines, "</ink>\n"])


def _xml(text: str) -> str:
    return escape(re.sub("[\0-\x1f]", " ", text))
