"""EyeLink's ASC files, as edf2asc writes them. Each recording block says for itself which eyes it holds."""

import re

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.core.gaze import BLINK, FARTHEST_GAZE, FIXATION, SACCADE, Block, Event
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.formats.cells import parse_cell
from mmtk.formats.column_scanner import Columns
from mmtk.formats.headed_table import Layout

_RECORD = re.compile(r"\n(START|END|SAMPLES|EVENTS|MSG|EFIX|ESACC|EBLINK)[ \t]+([^\n]*)")
_START = re.compile(r"^START[ \t]+\d", re.MULTILINE)
_NO_SAMPLE = re.compile(r"\n(?!\d)[^\n]+")
_MESSAGE = re.compile(r"(\S+)\s*(?:(-?\d{1,9})\s+(?=\S))?(.*)")
_TICKS_PER_MILLISECOND = TICKS_PER_SECOND // 1000
_LARGEST = 1e13


def is_eyelink(text: str) -> bool:
    return text.startswith("** ") or _START.search(text, 0, 1 << 20) is not None


def parse_eyelink(text: str) -> list[Block]:
    reader = _Reader("\n" + text)
    for found in _RECORD.finditer(reader.text):
        try:
            reader.take(found)
        except (UserError, IndexError) as error:
            if isinstance(error, UserError) and error.line:
                raise
            cause = error.cause if isinstance(error, UserError) else f"{excerpt(found[0][1:])} is cut short"
            raise UserError(cause, line=reader.text.count("\n", 0, found.start() + 1)) from None
    reader.close(len(reader.text))
    if not reader.blocks:
        raise UserError("has no START line, so nothing was recorded")
    return reader.blocks


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.blocks: list[Block] = []
        self._open: Block | None = None
        self._first = 0
        self._eyes: list[str] = []
        self._trial = ""
        self._screen: tuple[float, float] | None = None
        self._messages: list[tuple[float, str]] = []

    def take(self, found: re.Match[str]) -> None:
        keyword, fields = found[1], found[2].split()
        if keyword == "MSG":
            self._message(found[2].rstrip())
        elif keyword == "START":
            self.close(found.start())
            start, name = _number(fields[0], "the time") / 1000, self._trial or str(len(self.blocks) + 1)
            self._open = Block(name, start, np.zeros(0), {}, {}, self._messages, screen=self._screen)
            self._first, self._eyes = found.end(), [eye for eye in ("left", "right") if eye.upper() in fields]
        elif self._open is None:
            return
        elif keyword == "END":
            resolution = _value(fields[fields.index("RES") + 1]) if "RES" in fields else 0
            self._open = self._open._replace(degrees_per_pixel=1 / resolution if resolution > 0 else None)
            self.close(found.start())
        elif keyword in ("SAMPLES", "EVENTS"):
            if fields[0] != "GAZE":
                raise UserError(f"holds {fields[0]} data, not positions on the screen", remedy="run edf2asc -sg -eg")
        else:
            eye = "left" if fields[0] == "L" else "right"
            self._open.reported.setdefault(eye, []).append(_event(keyword, fields, self._open.start))

    def _message(self, line: str) -> None:
        """A number before the text says how many milliseconds late the message was sent."""
        found = _MESSAGE.match(line)
        if found is None:
            return
        words = found[3].split()
        self._messages.append(((_number(found[1], "the time") - float(found[2] or 0)) / 1000, found[3]))
        if words[:1] == ["TRIALID"]:
            self._trial = "_".join(words[1:])
        elif words[:1] in (["GAZE_COORDS"], ["DISPLAY_COORDS"]) and len(words) >= 5:
            left, top, right, bottom = (_number(word.strip(","), "a screen's edge") for word in words[-4:])
            self._screen = (right - left + 1, bottom - top + 1)

    def close(self, end: int) -> None:
        if self._open is None:
            return
        headings = ["time", *(f"{eye} {name}" for eye in self._eyes for name in ("x", "y", "pupil"))]
        # Other records leave their line ends, so that lines keep their numbers.
        body = _NO_SAMPLE.sub("\n", self.text[self._first : end]).replace("\t", " ")
        columns = Columns(body, Layout(" ", headings, ""), range(len(headings)))
        try:
            values = np.column_stack([columns.numbers(column, slice(None)) for column in range(len(headings))])
            if len(back := np.flatnonzero(np.diff(values[:, 0]) < 0)):
                raise UserError("the time goes backwards", line=columns.line(back[0] + 1))
        except UserError as error:
            error.line = (error.line or 1) + self.text.count("\n", 0, self._first) - 1
            raise
        eyes = {eye: values[:, 1 + 3 * index : 4 + 3 * index] for index, eye in enumerate(self._eyes)}
        for rows in eyes.values():
            rows[~(abs(rows[:, 0]) + abs(rows[:, 1]) <= FARTHEST_GAZE), :2] = np.nan
        self.blocks.append(self._open._replace(times=values[:, 0] / 1000, eyes=eyes if len(values) else {}))
        self._open, self._trial, self._messages = None, "", []


def _event(keyword: str, fields: list[str], block_start: float) -> Event:
    """The end that the tracker gives is the last sample's time, so the duration is what closes the interval."""
    first = _number(fields[1], "the start") - 1000 * block_start
    start, end = (round(t * _TICKS_PER_MILLISECOND) for t in (first, first + _number(fields[3], "the duration")))
    if keyword == "EFIX":
        return Event(FIXATION, start, end, _value(fields[4]), _value(fields[5]), pupil=_value(fields[6]))
    if keyword == "ESACC":
        return Event(SACCADE, start, end, _value(fields[6]), _value(fields[7]), _value(fields[8]))
    return Event(BLINK, start, end)


def format_eyelink(rows: np.ndarray, rate: int, degrees_per_pixel: float, screen: tuple[int, int]) -> str:
    """One block of the right eye's samples: rows of x, y and pupil size."""
    times = np.arange(len(rows)) * 1000 // rate
    samples = ("%d\t%.1f\t%.1f\t%.0f\n" * len(rows)) % tuple(np.column_stack([times, rows]).ravel().tolist())
    return (
        f"MSG\t0 GAZE_COORDS 0 0 {screen[0] - 1} {screen[1] - 1}\nSTART\t0\tRIGHT\tSAMPLES\n"
        f"SAMPLES\tGAZE\tRIGHT\tRATE\t{rate}\n{samples.replace('nan', '.')}"
        f"END\t{times[-1]}\tSAMPLES\tRES\t{1 / degrees_per_pixel:.2f}\t{1 / degrees_per_pixel:.2f}\n"
    )


def _value(field: str) -> float:
    return np.nan if field == "." else _number(field, "a field")


def _number(field: str, what: str) -> float:
    return parse_cell(field, what, True, _LARGEST)
