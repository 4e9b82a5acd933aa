"""Writes tables of numbers and words as Python's `%` would, about ten times as fast."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Bytes, DoubleMatrix, Doubles, IntMatrix, Ints, Longs, starts_of
from mmtk.core.kernel import helper, kernel
from mmtk.formats.bulk_reading import EXACT_POWERS

# Until a process has written this many values, loading the kernel takes longer than it saves.
SMALLEST_TABLE = 20_000
_FIELD = re.compile(r"(.*?)%(?:-(\d+))?(?:\.(\d))?([defgs])", re.DOTALL)
_SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E, _G, _S = b" +-.0egs"
_MOST_NUMBER_BYTES, _UNSURE = 32, -1


class _Texts(NamedTuple):
    data: Bytes
    starts: Ints


class RowFormat:
    """A layout has the fields %d, %.Nf, %.Ne, %.Ng and %s, each perhaps padded as in %-9d. %s takes a word's number."""

    _values_so_far = 0

    def __init__(self, layout: str, words: Sequence[str] = ()) -> None:
        found = list(_FIELD.finditer(layout))
        self._fields, self._tail, self._words = [field[0] for field in found], layout[found[-1].end() :], words
        self._styles = np.array([(ord(f[4]), int(f[3] or 0), int(f[2] or 0)) for f in found], np.int32)
        self._word_columns = [column for column, field in enumerate(found) if field[4] == "s"]
        encoded = [text.encode() for text in (*words, *(field[1] for field in found), self._tail)]
        self._texts = _Texts(np.frombuffer(b"".join(encoded), np.uint8), starts_of(list(map(len, encoded))))

    def write(self, table: np.ndarray, counts: np.ndarray | None = None) -> bytes:
        """A row has only as many fields as `counts` says."""
        return self._write(table, counts)[0]

    def rows(self, table: np.ndarray) -> list[bytes]:
        data, ends = self._write(table, None)
        return [data[start:end] for start, end in zip([0, *ends[:-1].tolist()], ends.tolist(), strict=False)]

    def _write(self, table: np.ndarray, counts: np.ndarray | None) -> tuple[bytes, np.ndarray]:
        table = np.ascontiguousarray(table, float).reshape(-1, len(self._fields))
        counts = np.minimum(np.full(len(table), table.shape[1]) if counts is None else counts, table.shape[1])
        RowFormat._values_so_far += table.size
        if RowFormat._values_so_far < SMALLEST_TABLE or not len(table):
            rows = [self._by_python(row[:count]) for row, count in zip(table.tolist(), counts.tolist(), strict=True)]
            return b"".join(rows), starts_of(list(map(len, rows)))[1:]
        lengths = np.diff(self._texts.starts)
        room = lengths[len(self._words) :].sum() + self._styles[:, 2].sum() + _MOST_NUMBER_BYTES * table.shape[1]
        room = len(table) * int(room) + lengths[: len(self._words)][table[:, self._word_columns].astype(int)].sum()
        out, ends = np.empty(room, np.uint8), np.empty(len(table), np.int64)
        size = _write_rows(table, counts.astype(np.int32), self._styles, self._texts, EXACT_POWERS, out, ends)
        pieces, done, added = [], 0, np.zeros_like(ends)
        for row in np.flatnonzero(np.diff(ends, prepend=0) == 0).tolist():
            own = self._by_python(table[row, : counts[row]].tolist())
            pieces += [out[done : ends[row]].tobytes(), own]
            done, added[row] = ends[row], len(own)
        return b"".join([*pieces, out[done:size].tobytes()]), ends + np.cumsum(added)

    def _by_python(self, row: list[float]) -> bytes:
        layout, values = "".join(self._fields[: len(row)]) + self._tail, list[float | str](row)
        for column in self._word_columns:
            if column < len(row):
                values[column] = self._words[int(row[column])]
        return (layout % tuple(values)).encode()


@kernel
def _write_rows(
    table: DoubleMatrix, counts: Ints, styles: IntMatrix, texts: _Texts, powers: Doubles, out: Bytes, ends: Longs
) -> int:
    """Leaves out the rows with a number whose digits it cannot be sure of."""
    at, literals = 0, len(texts.starts) - len(styles) - 2
    for row in range(len(table)):
        start = at
        for column in range(counts[row]):
            first = _copy(texts, literals + column, out, at)
            if styles[column, 0] == _S:
                at = _copy(texts, int(table[row, column]), out, first)
            else:
                at = _number(table[row, column], styles[column, 0], styles[column, 1], powers, out, first)
            if at == _UNSURE:
                break
            while at < first + styles[column, 2]:
                out[at], at = _SPACE, at + 1
        ends[row] = at = start if at == _UNSURE else _copy(texts, literals + len(styles), out, at)
    return at


@helper
def _copy(texts: _Texts, number: int, out: Bytes, at: int) -> int:
    for place in range(texts.starts[number], texts.starts[number + 1]):
        out[np.uint64(at)], at = texts.data[np.uint64(place)], at + 1
    return at


@helper
def _number(value: float, style: int, precision: int, powers: Doubles, out: Bytes, at: int) -> int:
    size, exponent, decimals = abs(value), 0, precision - (style == _G)
    if not size < 1e15:
        return _UNSURE
    if style in (_E, _G) and size:
        exponent = math.floor(math.log10(size))
    if not 0 <= decimals - exponent < len(powers):
        return _UNSURE
    # One multiplication by an exact power cannot carry a number across a half, though it can carry it onto one.
    scaled = size * powers[decimals - exponent]
    digits = int(np.rint(scaled))
    if scaled >= 1e15 or abs(scaled - digits) == 0.5:
        return _UNSURE
    if style in (_E, _G) and size and not powers[decimals] <= scaled < powers[decimals + 1] - 0.5:
        return _UNSURE
    out[at] = _MINUS
    at += math.copysign(1.0, value) < 0
    scientific = style == _E or exponent < -4
    decimals -= 0 if scientific else exponent
    while style == _G and decimals and digits % 10 == 0:
        digits, decimals = digits // 10, decimals - 1
    at = _digits(digits, decimals, powers, out, at)
    if not scientific:
        return at
    out[at], out[at + 1] = _E, _MINUS if exponent < 0 else _PLUS
    out[at + 2], out[at + 3] = _ZERO + abs(exponent) // 10, _ZERO + abs(exponent) % 10
    return at + 4


@helper
def _digits(digits: int, decimals: int, powers: Doubles, out: Bytes, at: int) -> int:
    count = decimals + 1
    while digits >= powers[count]:
        count += 1
    left, ten, end = np.uint64(digits), np.uint64(10), at + count + (decimals > 0)
    out[end - decimals - 1] = _POINT
    for place in range(count):
        out[np.uint64(end - 1 - place - (0 < decimals <= place))] = np.uint64(_ZERO) + left % ten
        left //= ten
    return end
