"""Eye trackers' tables of samples or fixations: Tobii's, SMI's, Data Viewer's, BIDS's and plain CSV."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from mmtk.core.errors import UserError, listing, nearest
from mmtk.core.gaze import FARTHEST_GAZE, FIXATION, Block, Event, usual_step
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.formats.clock_headings import UNITS_PER_SECOND, unit_named
from mmtk.formats.column_scanner import Columns
from mmtk.formats.headed_table import MOST_TITLE_LINES, Layout, find_layout, plain_heading

_EYE = "(left|right|l|r)?(?:eye)?"
_POSITION = (
    f"(?!.*eyepos){_EYE}(?:gaze|por|pointofregard)?(?:pos2d|position|pos|point)?(left|right)?AXIS"
    f"(?:gazepos|coordinate|pos|px|pix)?{_EYE}"
)
# Plain headings. A group that matches names the eye.
_HEADINGS = {
    "x": _POSITION.replace("AXIS", "x"),
    "y": _POSITION.replace("AXIS", "y"),
    "pupil": f"{_EYE}(?:currentfix|diameter|mapped)?(?:pupil(?:size|diameter|area|dm)?|diax?){_EYE}",
    "validity": f"{_EYE}validity{_EYE}",
    "time": "(?:recording|tet)?time(?:stamp)?(?:s|ms|us|ns)?|t|seconds",
    "fixation x": "(?:mapped|current)?fix(?:ation)?(?:point|position)?x",
    "fixation y": "(?:mapped|current)?fix(?:ation)?(?:point|position)?y",
    "start": "(?:currentfix|fixation|fix)?(?:start|onset)(?:time)?",
    "end": "(?:currentfix|fixation|fix)?end(?:time)?",
    "duration": "(?:currentfix|fixation|fix|gazeevent)?duration",
    "trial": "trial(?:id|index|number)?",
    "session": "recordingsessionlabel|recordingname",
    "message": "(?:sample)?message|event",
    "type": "type|sensor",
}
_TEXTUAL = ("trial", "session", "message", "type", "validity")
_IN_FRACTIONS = re.compile("gazepos2d|^[xy]gazepos")
_SCREEN = re.compile(r"(?:screen resolution|calibration area):\s*(\d{1,5})[\sx]+(\d{1,5})", re.IGNORECASE)
_NO_SAMPLE_TYPES = ("msg", "gyroscope", "accelerometer", "magnetometer", "mouse", "keyboard")
# Tobii's codes from 2 up mean that it does not know which eye it sees, or sees none.
_INVALID = ("2", "3", "4", "invalid", "false")
# Units differ by a thousand, so just one of them puts a step or a duration into such a range.
_SHORTEST_STEP, _SHORTEST_FIXATION = 2e-4, 1e-2
LONGEST_TIME = 1e10


@dataclass(frozen=True)
class TableOptions:
    rate: float | None = None
    time_unit: str | None = None
    screen: tuple[float, float] | None = None
    fractions: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)  # headings for fields, where ours do not match
    keep_origin: bool = False  # most trackers write (0, 0) or (-1, -1) for a lost sample


Fields = dict[tuple[str, str], int]  # columns by field and eye


def parse_gaze_table(text: str, options: TableOptions) -> list[Block]:
    layout = gaze_layout(text, options)
    if layout is None:
        raise UserError(
            f"none of its first {MOST_TITLE_LINES} lines has headings for the gaze's x and y",
            remedy="head the columns x and y, or name them with --column",
        )
    for heading in options.columns.values():
        if heading.casefold() not in map(str.casefold, layout.headings):
            raise UserError(f"has no column {heading!r}{nearest(heading, layout.headings)}")
    return _Table(text, layout, options).blocks()


def gaze_layout(text: str, options: TableOptions) -> Layout | None:
    return find_layout(text, lambda cells: _has_positions(_fields(cells, options.columns)))


def has_times(layout: Layout, options: TableOptions) -> bool:
    return ("time", "") in _fields(layout.headings, options.columns)


def _fields(headings: list[str], named: Mapping[str, str]) -> Fields:
    fields: Fields = {}
    for column, heading in enumerate(headings):
        name, unit = plain_heading(heading)
        for key, pattern in _HEADINGS.items() if name or named else ():
            if key in named:
                if named[key].casefold() == heading.casefold():
                    fields.setdefault((key, ""), column)
            elif (found := re.fullmatch(pattern, name)) and not (key in ("x", "y") and unit.endswith("mm")):
                eye = {"l": "left", "r": "right"}.get("".join(found.groups(""))[:1], "")
                fields.setdefault((key, eye), column)
    return fields


def _has_positions(fields: Fields) -> bool:
    return any((key[:-1] + "y", eye) in fields for key, eye in fields if key.endswith("x"))


class _Table:
    def __init__(self, text: str, layout: Layout, options: TableOptions) -> None:
        self.options, self.headings = options, layout.headings
        self.fields = fields = _fields(layout.headings, options.columns)
        numeric = [column for (key, _), column in fields.items() if key not in _TEXTUAL]
        self.columns = Columns(text, layout, numeric, list(fields.values()))
        stated = _SCREEN.search(layout.title)
        self.screen = options.screen or (stated and (float(stated[1]), float(stated[2])))
        self.eyes = [eye for key, eye in fields if key == "x" and ("y", eye) in fields]
        # Rows that are no samples: SMI's messages, other sensors' readings, and empty rows among timed ones.
        self.skipped = self._holding("type", "", _NO_SAMPLE_TYPES)
        if ("time", "") in fields or ("start", "") in fields:
            self.skipped |= self.columns.widths == 0
        self.rows = np.flatnonzero(~self.skipped)
        if not len(self.rows):
            raise UserError("has headings but no rows")
        if len(wide := np.flatnonzero((self.columns.widths > len(self.headings)) & ~self.skipped)):
            cause = f"{self.columns.widths[wide[0]]} cells stand under {len(self.headings)} headings"
            raise UserError(cause, line=self.columns.line(wide[0]), remedy="save numbers with a decimal point")

    def blocks(self) -> list[Block]:
        has = {key for key, _ in self.fields}
        is_report = not self.eyes or ("start" in has and "time" not in has and has & {"end", "duration"})
        return self._report() if is_report else self._samples()

    def _samples(self) -> list[Block]:
        eyes = {eye: self._eye("", eye) for eye in self.eyes}
        stamps, rate = self._numbers("time"), self.options.rate
        if np.isnan(stamps).all():
            if rate is None:
                raise UserError("has no column of times", remedy="give --rate HZ, or name it with --column time")
            stamps, per_second = np.arange(len(stamps)) / rate, 1.0
        else:
            self._refuse(~(abs(stamps) < 1e19), "the sample has no time")
            step = usual_step(stamps)
            per_second = self._units_per_second("time", step, 0.03 / rate if rate else _SHORTEST_STEP)
            if rate and step and abs(per_second / step / rate - 1) > 0.1:
                cause = f"its times run at {per_second / step:.4g} Hz, not at {rate:.4g} Hz"
                raise UserError(cause, remedy="leave out --rate, or give --time-unit")
        times, firsts = stamps / per_second, self._trial_starts()
        backwards = np.diff(times, prepend=times[0]) < 0
        backwards[firsts] = False
        self._refuse(
            backwards, "the time goes backwards", "sort the rows, or tell the trials apart in a column `trial`"
        )
        messages = self._messages(times, per_second, firsts)
        return [
            Block(
                name, times[a], times[a:b], {eye: rows[a:b] for eye, rows in eyes.items()}, {}, said, None, self.screen
            )
            for (name, a, b), said in zip(self._trials(firsts), messages, strict=True)
        ]

    def _report(self) -> list[Block]:
        """Times count from the start of the trial. A new trial starts where they go back."""
        start_key = "start" if ("start", "") in self.fields else "time"
        starts, durations = self._numbers(start_key), self._numbers("duration")
        if ("duration", "") not in self.fields:
            durations = self._numbers("end") - starts
        points = self._eye("" if self.eyes else "fixation ", self.eyes[0] if self.eyes else "")
        usable = ~np.isnan(points[:, 0])
        if not (durations[usable] > 0).any():
            raise UserError("lists no fixation with a start, and an end or a duration")
        self._refuse(usable & ~((durations >= 0) & (abs(starts) < 1e19)), "the fixation has no start, or no length")
        per_second = self._units_per_second(start_key, float(np.median(durations[usable])), _SHORTEST_FIXATION)
        self._refuse(usable & ((abs(starts) + durations) / per_second > LONGEST_TIME), "the time is too large")
        # Tobii repeats a fixation in the row of each of its samples.
        values = np.column_stack([points[:, :2], durations])
        if start_key == "time":
            usable[1:] &= (values[1:] != values[:-1]).any(axis=1)
        ticks = np.column_stack([starts, starts + durations]) * TICKS_PER_SECOND / per_second
        restarts = np.flatnonzero(np.diff(starts) < 0) + 1
        blocks = []
        for name, first, end in self._trials(np.union1d(self._trial_starts(), restarts), numbered=len(restarts) > 0):
            rows = first + np.flatnonzero(usable[first:end])
            events = [
                Event(FIXATION, round(start), round(stop), x, y, pupil=pupil)
                for (start, stop), (x, y, pupil) in zip(ticks[rows].tolist(), points[rows].tolist(), strict=True)
            ]
            blocks.append(Block(name, 0.0, np.zeros(0), {}, {"": events}, [], None, self.screen))
        return blocks

    def _eye(self, prefix: str, eye: str) -> np.ndarray:
        x, y = self._numbers(f"{prefix}x", eye), self._numbers(f"{prefix}y", eye)
        # Trackers write a lost sample as the corner of the screen, or just beyond it.
        lost = np.isnan(x) | np.isnan(y) | (abs(x) + abs(y) > FARTHEST_GAZE)
        if not self.options.keep_origin:
            lost |= (x == y) & ((x == 0) | (x == -1))
        lost |= self._holding("validity", eye, _INVALID)[self.rows]
        name, unit = plain_heading(self.headings[self.fields[f"{prefix}x", eye]])
        if self.options.fractions or _IN_FRACTIONS.search(name) or unit.endswith("norm"):
            if not self.screen:
                raise UserError("gives gaze in fractions of the screen", remedy="give its pixels with --screen W H")
            x, y = x * self.screen[0], y * self.screen[1]
        rows = np.column_stack([x, y, self._numbers("pupil", eye)])
        rows[lost] = np.nan
        return rows

    def _numbers(self, key: str, eye: str = "") -> np.ndarray:
        column = self.fields.get((key, eye), self.fields.get((key, "")))
        return np.full(len(self.rows), np.nan) if column is None else self.columns.numbers(column, self.rows)

    def _holding(self, key: str, eye: str, words: tuple[str, ...]) -> np.ndarray:
        if (column := self.fields.get((key, eye))) is None:
            return np.zeros(len(self.columns.widths), bool)
        codes, firsts = np.unique(self.columns.codes(column), return_index=True)
        wanted = [self.columns.cell(row, column).lower() in words for row in firsts]
        return np.isin(self.columns.codes(column), codes[wanted])

    def _units_per_second(self, key: str, typical: float, least_seconds: float) -> float:
        name, unit = plain_heading(self.headings[self.fields[key, ""]])
        unit = self.options.time_unit or unit_named(unit or name) or ""
        if unit in UNITS_PER_SECOND:
            return UNITS_PER_SECOND[unit]
        for per_second in UNITS_PER_SECOND.values():
            if least_seconds <= typical / per_second < 1000 * least_seconds:
                return per_second
        raise UserError(f"its times could be in any of {listing(UNITS_PER_SECOND)}", remedy="give --time-unit")

    def _naming_columns(self) -> list[int]:
        columns = [self.fields[key, ""] for key in ("session", "trial") if (key, "") in self.fields]
        return [column for column in columns if len(self._changes(column))]

    def _changes(self, column: int) -> np.ndarray:
        return np.flatnonzero(np.diff(np.nan_to_num(self.columns.codes(column)[self.rows]))) + 1

    def _trial_starts(self) -> np.ndarray:
        return np.unique(np.concatenate([[0], *map(self._changes, self._naming_columns())])).astype(int)

    def _trials(self, firsts: np.ndarray, numbered: bool = False) -> list[tuple[str, int, int]]:
        trials, columns, counts = [], self._naming_columns(), dict[str, int]()
        for first, end in zip(firsts.tolist(), [*firsts[1:].tolist(), len(self.rows)], strict=True):
            name = "-".join(self.columns.cell(self.rows[first], column) for column in columns)
            if numbered and ("trial", "") not in self.fields:
                counts[name] = counts.get(name, 0) + 1
                name = f"{name}-{counts[name]}".lstrip("-")
            trials.append((name, first, end))
        return trials

    def _messages(self, times: np.ndarray, per_second: float, firsts: np.ndarray) -> list[list[tuple[float, str]]]:
        messages: list[list[tuple[float, str]]] = [[] for _ in firsts]
        column, clock = self.fields.get(("message", "")), self.fields.get(("time", ""))
        marked = self._holding("type", "", ("msg",)) if column is None else ~np.isnan(self.columns.codes(column))
        for row in np.flatnonzero(marked).tolist():
            sample = min(int(np.searchsorted(self.rows, row)), len(times) - 1)
            time = self.columns.codes(clock)[row] / per_second if clock is not None and self.skipped[row] else np.nan
            text = self.columns.text(row).partition("Message:")[2] if column is None else self.columns.cell(row, column)
            trial = np.searchsorted(firsts, sample, "right") - 1
            messages[trial].append((float(time if abs(time) < LONGEST_TIME else times[sample]), text.strip()))
        return messages

    def _refuse(self, wrong: np.ndarray, cause: str, remedy: str = "") -> None:
        if wrong.any():
            raise UserError(cause, line=self.columns.line(self.rows[wrong.argmax()]), remedy=remedy)
