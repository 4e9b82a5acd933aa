"""Lab Streaming Layer recordings (XDF), through pyxdf, which puts all streams on the recorder's clock."""

import io
import logging
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.track import MOST_DIMENSIONS
from mmtk.formats.text import read_bytes

_MAGIC, _STREAM_HEADER, _SAMPLES = b"XDF:", 2, 3
_BOUNDARY = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")


class Stream(NamedTuple):
    name: str
    kind: str  # as the sender has it: Audio, Gaze, Markers
    rate: float  # nominal, or 0 if it is irregular
    channels: list[str]
    times: np.ndarray  # in seconds, rising
    values: np.ndarray  # samples by channels: numbers, or strings as objects


def read_xdf(path: str, warn: Callable[[str], None]) -> list[Stream]:
    try:
        import pyxdf
    except ImportError:
        raise UserError("reading XDF needs pyxdf", remedy="install mmtk with its extra: pip install '.[lsl]'") from None
    data = read_bytes(path)
    if not data.startswith(_MAGIC):
        raise UserError("is not an XDF file", path=path)
    whole = _sound_chunks(data)
    if lost := len(data) - len(whole):
        warn(f"{path}: left out {lost:,} bytes that are damaged or cut short")
    handler = logging.Handler(logging.ERROR)
    handler.emit = lambda record: warn(f"{path}: {record.getMessage()}")  # type: ignore[method-assign]
    logger = logging.getLogger("pyxdf")
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(action="ignore"):
            return [_stream(found) for found in pyxdf.load_xdf(io.BytesIO(whole))[0]]
    except UserError as error:
        raise error.at(path) from None
    except Exception as error:  # pyxdf has none of its own.
        raise UserError(f"is damaged ({type(error).__name__}: {error})", path=path) from error
    finally:
        logger.removeHandler(handler)


def _sound_chunks(data: bytes) -> bytes:
    """Without the chunks that promise more than they hold, for which pyxdf would set memory aside."""
    view, place = memoryview(data), len(_MAGIC)
    kept, widths = [view[:place]], dict[bytes, int]()
    while place < len(data):
        size, body = _counted(data, place)
        tag, stream = int.from_bytes(data[body : body + 2], "little"), data[body + 2 : body + 6]
        is_sound = size >= 2 and body + size <= len(data)
        if is_sound and tag == _STREAM_HEADER:
            stated = data[body : body + size].partition(b"<channel_count>")[2].partition(b"<")[0].strip()
            widths[stream] = int(stated) if stated.isdigit() and len(stated) < 6 else 0
            is_sound = 0 < widths[stream] <= MOST_DIMENSIONS
        elif is_sound and tag == _SAMPLES:
            is_sound = 0 <= _counted(data, body + 6)[0] * (1 + widths.get(stream, size)) <= size
        if is_sound:
            kept.append(view[place : body + size])
            place = body + size
        else:
            found = data.find(_BOUNDARY, place)
            place = len(data) if found < 0 else found + len(_BOUNDARY)
    return b"".join(kept)


def _counted(data: bytes, place: int) -> tuple[int, int]:
    """A number after the count of its bytes, or -1, and the place that follows."""
    size = data[place] if place < len(data) else 0
    end = place + 1 + size
    return int.from_bytes(data[place + 1 : end], "little") if size in (1, 4, 8) else -1, end


def _stream(found: dict[str, Any]) -> Stream:
    info, times = found["info"], np.asarray(found["time_stamps"], float)
    width, rate = int(_child(info, "channel_count")), float(_child(info, "nominal_srate"))
    values = np.array(found["time_series"], object if _child(info, "channel_format") == "string" else None)
    listed = _child(_child(info, "desc"), "channels")
    labels = [_child(channel, "label") for channel in listed["channel"]] if isinstance(listed, dict) else []
    if len(labels) != width or not all(isinstance(label, str) for label in labels):
        labels = [f"d{number + 1}" for number in range(width)]
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    order = order[abs(times[order]) < 1e11]
    name, kind = (str(_child(info, key) or "").strip() for key in ("name", "type"))
    return Stream(name, kind, rate if 0 < rate < 1e7 else 0.0, labels, times[order], values.reshape(-1, width)[order])


def _child(element: Any, tag: str) -> Any:
    return (element.get(tag) or [None])[0] if isinstance(element, dict) else None
