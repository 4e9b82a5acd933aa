"""A table of gaze samples that arrives row by row. It is read as a file is, a few rows at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.gaze import Block, usual_step
from mmtk.formats.gaze_table import LONGEST_TIME, TableOptions, gaze_layout, has_times, parse_gaze_table
from mmtk.formats.headed_table import MOST_TITLE_LINES

# Enough to tell the rate and the unit of time.
_FIRST_ROWS = 12
Rows = list[tuple[int, str]]


class GazeStream:
    """Takes numbered lines, and tells `report` of each bad one."""

    def __init__(
        self, lines: Iterable[tuple[int, str]], options: TableOptions, report: Callable[[UserError, int], None]
    ) -> None:
        self._options, self._report = options, report
        self._lines, self._title = iter(lines), ""

    def blocks(self, seconds: float) -> Iterator[Block]:
        """Each of about this length."""
        if (rows := self._rows()) is None or not (first := list(islice(rows, _FIRST_ROWS))):
            return
        # Later rows are too few at a time to tell their unit, so they are read as they stand.
        plain = replace(self._options, time_unit="s", rate=None)
        block = self._parsed(first, self._options, is_first=True)
        stamps = self._parsed(first, plain, is_first=True)
        if block is None or stamps is None or not (step := usual_step(block.times)):
            raise UserError("its first rows do not show how fast samples come")
        per_second = 10.0 ** round(math.log10(usual_step(stamps.times) / step))
        size, zero, latest = max(1, round(seconds / step)), block.times[0], block.times[-1]
        yield block
        while group := list(islice(rows, size)):
            if (block := self._parsed(group, plain)) is None:
                continue
            times = block.times / per_second
            kept = (times >= np.maximum.accumulate(np.maximum(times, latest))) & (times - zero < LONGEST_TIME)
            if not kept.all():
                self._report(UserError("the time goes backwards, or is too large"), group[int(kept.argmin())][0])
            if kept.any():
                latest = times[kept][-1]
                yield block._replace(times=times[kept], eyes={eye: own[kept] for eye, own in block.eyes.items()})

    def _rows(self) -> Iterator[tuple[int, str]] | None:
        """Reads up to the headings. Rows without times are given theirs."""
        title = ""
        for _, line in islice(self._lines, MOST_TITLE_LINES):
            if layout := gaze_layout(line, self._options):
                break
            title += line + "\n"
        else:
            if not title:
                return None
            remedy = "head the columns x and y, or send the file through mm-convert replay"
            raise UserError("has no headings for the gaze's x and y", remedy=remedy)
        rows = ((number, row) for number, row in self._lines if row[0] != "#" or row.startswith("#N/A"))
        self._title, rate, mark = f"{title}{line}\n", self._options.rate, layout.separator
        if has_times(layout, self._options):
            return rows
        if rate is None:
            raise UserError("has no column of times", remedy="give --rate HZ, or name it with --column time")
        self._title = f"{title}seconds{mark}{line.lstrip('#')}\n"
        self._options = replace(self._options, time_unit="s", rate=None)
        return ((number, f"{place / rate:.9f}{mark}{row}") for place, (number, row) in enumerate(rows))

    def _parsed(self, rows: Rows, options: TableOptions, is_first: bool = False) -> Block | None:
        """Bad rows are taken out of the list. Trials are not told apart."""
        while rows:
            try:
                blocks = parse_gaze_table(self._title + "".join(f"{row}\n" for _, row in rows), options)
            except UserError as error:
                place = (error.line or 0) - self._title.count("\n") - 1
                if 0 <= place < len(rows):
                    self._report(error, rows.pop(place)[0])
                    continue
                if is_first:
                    raise
                return None
            if not blocks[0].eyes:
                raise UserError("holds fixations, not samples", remedy="leave out --live")
            eyes = {eye: np.concatenate([block.eyes[eye] for block in blocks]) for eye in blocks[0].eyes}
            return blocks[0]._replace(times=np.concatenate([block.times for block in blocks]), eyes=eyes)
        return None
