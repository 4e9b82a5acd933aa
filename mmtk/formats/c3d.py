"""The marker positions of C3D files, as whole numbers or floats of Intel, DEC or SGI processors.

ezc3d is not used, as it cannot read SGI's files, and one wrong byte can crash the interpreter inside it.
"""

import math
import re
import struct
from itertools import count, takewhile
from typing import NamedTuple

import numpy as np

from mmtk.core.capture import Capture
from mmtk.core.errors import UserError
from mmtk.formats.marker_files import marker_capture
from mmtk.formats.text import decode

_BLOCK, _KEY = 512, 0x50
_INTEL, _DEC, _SGI = 84, 85, 86
_TEXT, _WORD, _FLOAT = -1, 2, 4
_LARGEST_WORD = 0xFFFF
_GROUPS = (b"POINT", b"TRIAL")


class _Parameter(NamedTuple):
    type: int
    sizes: bytes
    data: bytes


def parse_c3d(data: bytes) -> Capture:
    section = (data[0] - 1) * _BLOCK if len(data) > _BLOCK and data[1] == _KEY else -1
    if not 0 <= section < len(data) - 4 or data[section + 3] not in (_INTEL, _DEC, _SGI):
        raise UserError("is not a C3D file, or is cut short")
    file = _File(data, data[section + 3])
    markers, analogs, first, last, _, _, _, block = struct.unpack_from(f"{file.order}8H", data, 2)
    if not _BLOCK < (start := (block - 1) * _BLOCK) < len(data):
        raise UserError("is cut short: it ends before its first frame", remedy="copy it again")
    file.read_parameters(section + 4, start if start > section else len(data))
    # The header has copies of some parameters.
    scale = file.number("POINT:SCALE") or float(file.floats(data[12:16])[0])
    rate = file.number("POINT:RATE") or float(file.floats(data[20:24])[0])
    if not markers or file.number("POINT:USED") not in (0, markers) or not 0 < abs(scale) < 1e6:
        raise UserError("holds no marker positions, or its header is damaged", remedy="export it again")

    # A frame has x, y, z and a residual for each marker, then its analog samples. A negative scale means floats.
    width, size = 4 * markers + analogs, _FLOAT if scale < 0 else _WORD
    promised = last - first + 1 if last < _LARGEST_WORD else file.long_length()
    length = (len(data) - start) // (width * size)
    length = length if promised is None else max(0, min(promised, length))
    rows = np.frombuffer(data, np.uint8, length * width * size, start).reshape(length, width * size)
    stored = rows[:, : 4 * markers * size].tobytes()
    points = (file.floats(stored) if scale < 0 else np.frombuffer(stored, f"{file.order}i2")).reshape(-1, markers, 4)
    with np.errstate(invalid="ignore"):
        positions = np.where(points[..., 3:] < 0, np.nan, points[..., :3].astype(float) * (1 if scale < 0 else scale))
    if promised is None:
        # Zeros fill the last block.
        positions = positions[: np.flatnonzero(points.any(axis=(1, 2))).max(initial=-1) + 1]

    # Beyond 255 markers, the names go on in LABELS2 and so forth. Some files name more markers than they hold.
    keys = takewhile(file.parameters.__contains__, (f"POINT:LABELS{n if n > 1 else ''}" for n in count(1)))
    names = [name for key in keys for name in file.texts(key)][:markers]
    names += [str(number + 1) for number in range(len(names), markers)]
    return marker_capture(names, positions, rate, "".join(file.texts("POINT:UNITS")[:1]), promised or 0)


class _File:
    def __init__(self, data: bytes, processor: int) -> None:
        self._data, self._processor, self.order = data, processor, ">" if processor == _SGI else "<"
        self.parameters: dict[str, _Parameter] = {}

    def floats(self, data: bytes) -> np.ndarray:
        if self._processor != _DEC:
            return np.frombuffer(data, f"{self.order}f4")
        # DEC has the two words the other way round, and an exponent that is larger by two.
        with np.errstate(invalid="ignore"):
            return np.asarray(np.frombuffer(data, "<u2").reshape(-1, 2)[:, ::-1].copy().view("<f4").ravel() / 4)

    def read_parameters(self, place: int, end: int) -> None:
        """A record has its name and the step to the next. A parameter's goes on with its type, sizes and values."""
        data, groups, found = self._data[:end], dict[int, bytes](), []
        while place + 2 < end and data[place]:
            name_length, group = struct.unpack_from("bb", data, place)
            after = place + 2 + abs(name_length)
            if after + 4 > end:
                break
            name, (step, kind, rank) = (
                data[place + 2 : after].upper(),
                struct.unpack_from(f"{self.order}HbB", data, after),
            )
            if group < 0:
                groups[-group] = name
            else:
                found.append((group, name, kind, after + 4, after + 4 + rank, after + step if step else end))
            place = after + step if step else end
        for group, name, kind, first, values, limit in found:
            if groups.get(group) in _GROUPS:
                size = abs(kind) * math.prod(sizes := data[first:values])
                if values + size > min(limit, end):
                    raise UserError(f"its parameter at byte {first} is damaged", remedy="export it again")
                key = (groups[group] + b":" + name).decode("latin-1")
                self.parameters[key] = _Parameter(kind, sizes, data[values : values + size])

    def _numbers(self, key: str) -> list[float]:
        kind, _, data = self.parameters.get(key, (_TEXT, b"", b""))
        if kind == _WORD:
            return list(np.frombuffer(data, f"{self.order}u2").tolist())
        return list(self.floats(data).tolist()) if kind == _FLOAT else []

    def number(self, key: str) -> float:
        return next(iter(self._numbers(key)), 0)

    def texts(self, key: str) -> list[str]:
        kind, sizes, data = self.parameters.get(key, (_WORD, b"", b""))
        if kind != _TEXT or not data:
            return []
        width = sizes[0] if sizes else 1
        return [decode(text.partition(b"\0")[0]) for text in re.findall(b"(?s).{%d}" % width, data)]

    def long_length(self) -> int | None:
        """The frames of a file that has more than its header can count."""
        first, last = self._numbers("TRIAL:ACTUAL_START_FIELD"), self._numbers("TRIAL:ACTUAL_END_FIELD")
        length = self.number("POINT:LONG_FRAMES")
        if len(first) == len(last) == 2:
            length = last[0] - first[0] + (last[1] - first[1]) * (_LARGEST_WORD + 1) + 1
        return int(length) if 0 < length < 1 << 32 else None
