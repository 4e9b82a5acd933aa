"""Tracks as CSV or TSV: a row for each frame, a column for each dimension."""

from collections.abc import Sequence

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.time import TICKS_PER_SECOND, period_of
from mmtk.core.track import Track, checked_rate
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.clock_headings import UNITS_PER_SECOND, clock_unit, is_counter
from mmtk.formats.number_table import Table, parse_table
from mmtk.formats.results import format_row


def parse_csv_track(text: str, rate: float | None) -> Track:
    """Columns of times or row numbers are no features. Times in stated units stand in for `rate`."""
    table = parse_table(text)
    clocks = [column for column in range(len(table.headings)) if _is_clock(table, column)][: len(table.headings) - 1]
    for column in clocks if len(table.values) > 1 else ():
        step = _even_step(table, column)
        if unit := clock_unit(table.headings[column]):
            implied = checked_rate(UNITS_PER_SECOND[unit] / step)
            if rate and abs(implied / rate - 1) > 0.05:
                raise UserError(f"its time column runs at {implied:.4g} Hz, not at {rate:.4g} Hz")
            rate = rate or implied
    if rate is None:
        raise UserError("a CSV track does not say how many rows make a second", remedy="give --rate HZ")
    return Track(np.ascontiguousarray(np.delete(table.values, clocks, axis=1), np.float32), period_of(rate))


def _is_clock(table: Table, column: int) -> bool:
    """Unless it comes first and has a telling name, a column is a clock only if it runs like one."""
    heading = table.headings[column]
    if clock_unit(heading) is None and not is_counter(heading) and (column or heading):
        return False
    if column == 0 and len(heading) > 1 and not heading.lower().startswith("sample"):
        return True
    # `index` may be a finger.
    steps = np.diff(table.values[:, column])
    return bool((steps > 0).all()) and (column == 0 or (len(heading) > 1 and heading.lower() != "index"))


def _even_step(table: Table, column: int) -> float:
    steps = np.diff(table.values[:, column])
    usual = float(np.median(steps))
    if len(uneven := np.flatnonzero((abs(steps - usual) > usual / 2) | (steps <= 0))):
        raise UserError(
            f"column {column + 1} steps by {steps[uneven[0]]:g} here and by {usual:g} elsewhere",
            line=table.line_numbers[uneven[0] + 1],
            remedy="resample the track to an even rate with mm-motion",
        )
    return float(steps.mean())


def format_csv_track(track: Track, headings: Sequence[str] = ()) -> str:
    names = headings or [f"d{index + 1}" for index in range(track.dimensions)]
    lines = [format_row(["time (s)", *names], ",")[:-1]]
    table = np.column_stack([np.arange(len(track.frames)) * track.period / TICKS_PER_SECOND, track.frames])
    return "\n".join([*lines, RowFormat("%.7f" + ",%.9g" * track.dimensions + "\n").write(table).decode()])
