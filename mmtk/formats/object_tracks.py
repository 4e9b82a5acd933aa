"""The folder of CSV files that holds one recording's object tracks."""

import os
from collections.abc import Iterable, Sequence

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.objects import HUES, MEASURES, ObjectTrack, Tracks
from mmtk.core.track import check_values
from mmtk.formats.config import format_config, read_config
from mmtk.formats.number_table import parse_table
from mmtk.formats.text import read_text

SETTINGS_FILE, OBJECTS_FILE, HUES_FILE, HANDS_FILE = "tracks.cfg", "objects.csv", "hues.csv", "hands.csv"
_COLUMNS = {
    OBJECTS_FILE: ("frame", "object", *MEASURES),
    HUES_FILE: ("frame", "object", "frames", *(f"hue{degrees}" for degrees in range(HUES))),
    HANDS_FILE: tuple(f"{side}_hand_{axis}" for side in ("left", "right") for axis in "xyz"),
}
_OBJECT_ROW = "%d,%d" + ",%.4g" * len(MEASURES) + "\n"
MOST_FRAMES = 10_000_000
_REMEDY = "make it with mm-objects track"


def heading(file: str) -> str:
    return ",".join(_COLUMNS[file]) + "\n"


def format_sighting(frame: int, number: int, measures: Sequence[float]) -> str:
    return _OBJECT_ROW % (frame, number, *measures)


def format_hues(frame: int, number: int, frames: int, counts: np.ndarray) -> str:
    return ",".join(map(str, [frame, number, frames, *counts.tolist()])) + "\n"


def format_numbers(headings: Iterable[str], rows: np.ndarray) -> str:
    row = ",".join(["%.4f"] * rows.shape[1]) + "\n"
    return ",".join(headings) + "\n" + "".join(row % tuple(values) for values in rows.tolist())


def format_hands(hands: np.ndarray) -> str:
    return format_numbers(_COLUMNS[HANDS_FILE], hands.reshape(-1, 6))


def format_settings(method: str, period: int, length: int, has_hands: bool) -> str:
    return format_config({"METHOD": method, "PERIOD": str(period), "FRAMES": str(length), "HANDS": "FT"[has_hands]})


def read_tracks(folder: str) -> Tracks:
    path = os.path.join(folder, SETTINGS_FILE)
    if not os.path.isfile(path):
        raise UserError("is not a folder of object tracks", path=folder, remedy=_REMEDY)
    settings = {name: setting.value for name, setting in read_config(path).items()}
    try:
        method, period, length = settings["METHOD"], int(settings["PERIOD"]), int(settings["FRAMES"])
        hands = _read_rows(folder, HANDS_FILE).reshape(length, 2, 3) if settings["HANDS"] == "T" else None
        rows = _read_rows(folder, OBJECTS_FILE)
        if not (
            1e4 <= period <= 1e9 and 0 < length <= MOST_FRAMES and ((rows[:, 0] >= 0) & (rows[:, 0] < length)).all()
        ):
            raise ValueError("its period or frame numbers are out of range")
    except (KeyError, ValueError) as error:
        raise UserError(f"is damaged ({error})", path=folder, remedy=_REMEDY) from error
    objects = {number: ObjectTrack(own[:, 0].astype(int), own[:, 2:]) for number, own in _by_object(rows).items()}
    return Tracks(method, period, length, objects, hands)


def read_hues(folder: str) -> dict[int, np.ndarray]:
    """For each object, a row for each stretch of frames: their number, then the pixels of each hue."""
    return {number: own[:, 2:] for number, own in _by_object(_read_rows(folder, HUES_FILE)).items()}


def _by_object(rows: np.ndarray) -> dict[int, np.ndarray]:
    rows = rows[np.lexsort((rows[:, 0], rows[:, 1]))]
    numbers, firsts = np.unique(rows[:, 1], return_index=True)
    return dict(zip(numbers.astype(int).tolist(), np.split(rows, firsts)[1:], strict=True))


def _read_rows(folder: str, file: str) -> np.ndarray:
    path = os.path.join(folder, file)
    if not os.path.isfile(path):
        raise UserError("is missing", path=path, remedy=_REMEDY)
    text, columns = read_text(path), _COLUMNS[file]
    if text.strip() == heading(file).strip():
        return np.zeros((0, len(columns)))
    try:
        headings, rows, _ = parse_table(text)
        if tuple(map(str.lower, headings)) != columns:
            raise UserError("its headings have changed", remedy=_REMEDY)
        check_values(rows)
    except UserError as error:
        raise error.at(path) from None
    return rows
