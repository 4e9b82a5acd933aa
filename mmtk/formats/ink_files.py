"""Chooses among the formats of ink, and has the simplest of them: a CSV row for each point."""

import re
import unicodedata

import numpy as np

from mmtk.core.errors import UserError, from_os_error, listing
from mmtk.core.ink import Ink, Stroke, checked
from mmtk.formats.clock_headings import UNITS_PER_SECOND, unit_named
from mmtk.formats.inkml import parse_inkml
from mmtk.formats.number_table import parse_table
from mmtk.formats.text import COMPRESSION_MODULES, read_text, utterance_id
from mmtk.formats.unipen import KEYWORD, parse_unipen

_HEADINGS = {
    "x": r"x(\W.*|_.*)?",
    "y": r"y(\W.*|_.*)?",
    "time": r"(t|time|time_?stamp|seconds)([\W_].*)?",
    "stroke": r"(stroke|trace)([ _]?(id|index|number))?",
    "pen": r"pen([ _]?down)?|down|pressure|p",
}


def read_ink(path: str, y_up: bool = False) -> Ink:
    """InkML, UNIPEN or CSV, by content. `y_up` says that y runs against the format's usual direction."""
    try:
        text = unicodedata.normalize("NFC", read_text(path))
        is_xml = text.lstrip("\ufeff \t\n").startswith("<")
        # Whatever overflows on the way is refused at the end.
        with np.errstate(all="ignore"):
            ink = checked((parse_inkml if is_xml else parse_unipen if KEYWORD.search(text) else parse_csv_ink)(text))
    except OSError as error:
        raise from_os_error(error).at(path) from error
    except UserError as error:
        raise error.at(path) from None
    return ink._replace(strokes=[s._replace(points=s.points * (1, -1)) for s in ink.strokes]) if y_up else ink


def ink_id(utterance: str, path: str) -> str:
    """`page.inkml.gz` is the page `page`."""
    packed = path.lower().endswith(tuple(COMPRESSION_MODULES)) and utterance == utterance_id(path)
    return utterance_id(utterance) if packed else utterance


def parse_csv_ink(text: str) -> Ink:
    """A stroke ends where the column `stroke` changes, or where `pen` or `pressure` is 0."""
    headings, values, _ = parse_table(text)
    found = {
        name: index
        for name, pattern in _HEADINGS.items()
        for index, heading in reversed(list(enumerate(headings)))
        if re.fullmatch(pattern, heading, re.IGNORECASE)
    }
    if "x" not in found or "y" not in found or not {"stroke", "pen"} & set(found):
        cause = f"has the headings {listing(headings)}" if headings else "has no headings"
        raise UserError(cause, remedy="ink needs the columns x, y, and stroke or pen; time is optional")
    down = values[:, found["pen"]] > 0 if "pen" in found else np.ones(len(values), bool)
    numbers = values[:, found["stroke"]] if "stroke" in found else np.zeros(len(values))
    breaks = np.flatnonzero((np.diff(numbers) != 0) | (down[1:] != down[:-1])) + 1
    points, times = values[:, [found["x"], found["y"]]], None
    if "time" in found:
        units = map(unit_named, re.findall(r"[^\W_]+", headings[found["time"]]))
        times = values[:, found["time"]] / UNITS_PER_SECOND[next(filter(None, units), "s")]
        steps = np.delete(np.diff(times), breaks - 1)
        if len(steps) and np.median(steps) >= 1:
            cause = f"the points of a stroke lie {np.median(steps):g} seconds apart"
            raise UserError(cause, remedy="head the column `time (ms)` if it holds milliseconds")
    runs = [rows for rows in np.split(np.arange(len(values)), breaks) if down[rows[0]]]
    return Ink([Stroke(points[rows], None if times is None else times[rows]) for rows in runs], [])


def format_csv_ink(ink: Ink) -> str:
    lines = ["stroke,x,y" + ("" if ink.strokes[0].times is None else ",time (s)")]
    for index, (points, times) in enumerate(ink.strokes):
        rows = points if times is None else np.column_stack([points, times])
        lines += [",".join([str(index), *(f"{value:.10g}" for value in row)]) for row in rows.tolist()]
    return "\n".join(lines) + "\n"
