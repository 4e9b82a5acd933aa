"""Chooses among the formats that hold motion, and finds the markers and the clock of a plain table."""

import re
from collections import Counter, defaultdict

import numpy as np

from mmtk.core.capture import Capture
from mmtk.core.errors import UserError, from_os_error, listing
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Audio, checked_rate
from mmtk.formats.bvh import parse_bvh
from mmtk.formats.c3d import parse_c3d
from mmtk.formats.clock_headings import UNITS_PER_SECOND, clock_unit, is_counter
from mmtk.formats.marker_files import is_qualisys, is_trc, parse_qualisys, parse_trc
from mmtk.formats.number_table import Table, parse_table_with_gaps
from mmtk.formats.script import Source
from mmtk.formats.text import read_bytes, read_text
from mmtk.formats.tiers import distinct_names, unpacked_name
from mmtk.formats.tracks import read_source

_COORDINATE = re.compile(r"(?P<a>.*?)[ _.:-]?(?P<axis>[xyz])(?: ?[(\[].*[)\]])?", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<axis>[xyz])[ _.:-]?(?P<a>\d+|(?<=[ _.:-]).+)", re.IGNORECASE)
# Units lie a factor of 1000 apart, so at most one puts the rate between these.
_USUAL_RATES = (4.0, 2500.0)


def read_capture(source: Source, rate: float | None = None, time_unit: str | None = None) -> Capture:
    """`rate` is for tables without times, and `time_unit` for time stamps whose heading names none."""
    name = unpacked_name(source.path).lower()
    try:
        if not name.endswith((".c3d", ".trc", ".bvh", ".tsv", ".csv", ".txt")):
            return _from_track(source, rate)
        if source.rows:
            raise UserError("a range of frames cannot be taken from this format", remedy="convert the whole file first")
        if name.endswith(".c3d"):
            return parse_c3d(read_bytes(source.path))
        text = read_text(source.path)
        if name.endswith(".bvh"):
            return parse_bvh(text)
        if is_trc(text) or name.endswith(".trc"):
            return parse_trc(text)
        return parse_qualisys(text) if is_qualisys(text) else _from_table(text, rate, time_unit)
    except OSError as error:
        raise from_os_error(error).at(source.path) from error
    except UserError as error:
        raise error.at(source.path) from None


def _from_track(source: Source, rate: float | None) -> Capture:
    track = read_source(source, rate)
    if isinstance(track, Audio) or not track.frames.size:
        raise UserError("is audio or empty, and not motion")
    return Capture(_markers([], track.frames.astype(float)), TICKS_PER_SECOND / track.period)


def _from_table(text: str, rate: float | None, time_unit: str | None) -> Capture:
    table, texts = parse_table_with_gaps(text)
    headings = table.headings
    notes = [f"the columns of text are left out: {listing(texts)}"] if texts else []
    clocks = {column: unit for column, heading in enumerate(headings) if (unit := clock_unit(heading)) is not None}
    counters = [c for c, heading in enumerate(headings) if is_counter(heading) or (c == 0 and not heading)]
    columns = [column for column in range(table.values.shape[1]) if column not in clocks and column not in counters]
    if not columns:
        raise UserError("has no column of positions")
    rows: np.ndarray | slice = slice(None)
    times = None
    if clocks:
        column, unit = next(iter(clocks.items()))
        rows, stamps = _stamps(table, column)
        times = stamps / UNITS_PER_SECOND[unit or time_unit or _likely_unit(stamps, rate)]
        rate = _usual_rate(times) if len(times) > 1 else rate
    if rate is None:
        raise UserError("has no time stamps to say how many rows make a second", remedy="give --rate HZ")
    if counters and not clocks and headings[counters[0]]:
        rows, numbers = _stamps(table, counters[0])
        times = numbers / rate
    names = [headings[column] for column in columns if headings and not headings[column].isdecimal()]
    markers = _markers(names if len(names) == len(columns) else [], table.values[rows][:, columns])
    return Capture(markers, rate, times, tuple(notes))


def _stamps(table: Table, column: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that count, and their stamps from the first. Of rows with equal stamps the last counts."""
    stamps = table.values[:, column]
    rows = np.flatnonzero(np.isfinite(stamps))
    unstamped = ~np.isfinite(stamps) & np.isfinite(table.values).any(axis=1)
    if unstamped.any() or not len(rows):
        line = table.line_numbers[int(unstamped.argmax())]
        raise UserError(f"the column {table.headings[column]!r} is empty here", line=line, remedy="remove the row")
    steps = np.diff(stamps[rows])
    if (steps < 0).any():
        line = table.line_numbers[rows[1 + (steps < 0).argmax()]]
        raise UserError(f"the column {table.headings[column]!r} goes backwards here", line=line, remedy="sort the rows")
    if 2 * (steps == 0).sum() > len(steps) > 1:
        cause = f"most rows repeat the value of {table.headings[column]!r}"
        raise UserError(cause, remedy="give each frame one row, or remove that column and give --rate HZ")
    rows = rows[np.append(steps > 0, True)]
    return rows, stamps[rows] - stamps[rows[0]]


def _likely_unit(stamps: np.ndarray, rate: float | None) -> str:
    if len(stamps) < 2:
        return "s"
    step = float(np.median(np.diff(stamps)))
    fitting = [unit for unit, count in UNITS_PER_SECOND.items() if _USUAL_RATES[0] <= count / step <= _USUAL_RATES[1]]
    # Stamps that step by exactly 1 may well count frames.
    if not fitting or (step == 1 and rate != 1000):
        cause = f"its time stamps step by {step:g}, in a unit that is not clear"
        raise UserError(cause, remedy="give --time-unit, or name the column `frame` if it counts frames")
    return fitting[0]


def _usual_rate(times: np.ndarray) -> float:
    """Dropped frames do not count. A rate that the jitter cannot tell from a whole number is that number."""
    steps = np.diff(times)
    usual = steps[steps <= 1.6 * np.median(steps)]
    rate = checked_rate(1 / max(float(usual.mean()), 1e-99))
    doubt = 2 * float(usual.std() / usual.mean()) / len(usual) ** 0.5 + 1e-6
    return float(round(rate)) if abs(round(rate) / rate - 1) <= doubt else rate


def _markers(headings: list[str], values: np.ndarray) -> dict[str, np.ndarray]:
    """Columns such as `hand x` or `x1` are coordinates. Unnamed columns go in threes if they can, numbered from 1."""
    width = values.shape[1]
    if not headings:
        return {
            str(number): part
            for number, part in enumerate(np.hsplit(values, width // 3 if width % 3 == 0 else width), 1)
        }
    seen: Counter[tuple[str, str]] = Counter()
    groups: dict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    for column, heading in enumerate(headings):
        found = _NUMBERED.fullmatch(heading) or _COORDINATE.fullmatch(heading)
        name, axis = (found["a"], found["axis"].lower()) if found else (heading, "")
        seen[name, axis] += 1
        groups[name, seen[name, axis] if axis else -column][axis] = column
    if repeated := [name for (name, axis), count in seen.items() if count > 1 and not axis]:
        raise UserError(
            f"several columns have the heading {repeated[0]!r}", remedy="give the table one row of headings"
        )
    parts: list[tuple[str, list[int]]] = []
    for (name, number), axes in groups.items():
        columns = [axes[axis] for axis in sorted(axes)]
        parts.append((name or str(number), columns) if len(columns) > 1 else (headings[columns[0]], columns))
    return dict(zip(distinct_names([name for name, _ in parts]), (values[:, c] for _, c in parts), strict=True))
