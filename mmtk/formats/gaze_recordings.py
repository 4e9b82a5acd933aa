"""Chooses among the formats that eye trackers export, and reads BIDS's description of a table."""

import math
import os
import re
import unicodedata
from dataclasses import replace
from typing import Any

from mmtk.core.errors import UserError
from mmtk.core.gaze import Block
from mmtk.core.track import checked_rate
from mmtk.formats.clock_headings import UNITS_PER_SECOND
from mmtk.formats.eyelink import is_eyelink, parse_eyelink
from mmtk.formats.gaze_table import LONGEST_TIME, TableOptions, parse_gaze_table
from mmtk.formats.json_text import parse_json
from mmtk.formats.text import read_text

_BIDS_NAME = re.compile(r"(.*?)(_recording-[^_/]+)?_physio\.tsv(?:\.gz)?")


def read_gaze(path: str, options: TableOptions) -> list[Block]:
    if path.lower().endswith(".edf"):
        raise UserError("is EyeLink's binary format", path=path, remedy="convert it with SR Research's edf2asc")
    text = unicodedata.normalize("NFC", read_text(path))
    try:
        if bids := _BIDS_NAME.fullmatch(path):
            blocks = _parse_bids(text, bids[1], bids[2] or "", options)
        else:
            blocks = parse_eyelink(text) if is_eyelink(text) else parse_gaze_table(text, options)
        if not all(abs(time) < LONGEST_TIME for b in blocks for time in (b.start, *b.times[:1], *b.times[-1:])):
            raise UserError(f"has times beyond {LONGEST_TIME:g} s")
    except UserError as error:
        raise error.at(path) from None
    return blocks


def _parse_bids(text: str, run: str, recording: str, options: TableOptions) -> list[Block]:
    """StartTime is the time of the first sample on the clock of the run."""
    path = f"{run}{recording}_physio.json"
    try:
        about = _json(path)
        unit = about.get("timestamp", {}).get("Units")
        rate, first = options.rate or float(about["SamplingFrequency"]), float(about.get("StartTime", 0))
        options = replace(
            options, rate=checked_rate(rate), time_unit=unit if unit in UNITS_PER_SECOND else options.time_unit
        )
        headings, screen, degrees = "\t".join(about["Columns"]), None, None
        if os.path.exists(path := f"{run}_events.json"):
            display = _json(path).get("StimulusPresentation", {})
            if all(isinstance(display.get(key), list) for key in ("ScreenResolution", "ScreenSize")):
                screen = (float(display["ScreenResolution"][0]), float(display["ScreenResolution"][1]))
                if isinstance(distance := display.get("ScreenDistance"), int | float):
                    degrees = math.degrees(2 * math.atan(display["ScreenSize"][0] / 2 / distance)) / screen[0]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise UserError(f"is not as BIDS describes it ({type(error).__name__}: {error})", path=path) from error
    try:
        blocks = parse_gaze_table(f"{headings}\n{text}", replace(options, screen=options.screen or screen))
    except UserError as error:
        error.line = error.line and error.line - 1
        raise
    return [block._replace(start=block.start - first, degrees_per_pixel=degrees) for block in blocks]


def _json(path: str) -> dict[str, Any]:
    if not os.path.isfile(path):
        raise UserError(f"has no {os.path.basename(path)} beside it to name its columns")
    try:
        return dict(parse_json(read_text(path)))
    except UserError as error:
        raise error.at(path) from None
