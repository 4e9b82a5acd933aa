"""Turns the fields of a large text into arrays of numbers and words, without a Python object for each."""

import numpy as np

from mmtk.core.arrays import Bytes, Doubles, Ints, Longs
from mmtk.core.containers import FULL, Numbering, new_numbering, number_of
from mmtk.core.kernel import helper, kernel

EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E = b" +-.0e"


def words_at(data: bytes, starts: np.ndarray, ends: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct texts among these spans, in the order in which they come, and each span's place among them."""
    starts, ends = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(ends, np.int64)
    numbers, capacity = np.empty(len(starts), np.int32), min(len(starts), 1 << 16)
    while True:
        firsts = np.empty(capacity, np.int64)
        count = _number_words(np.frombuffer(data, np.uint8), starts, ends, new_numbering(capacity), numbers, firsts)
        if count != FULL:
            spans = zip(starts[firsts[:count]].tolist(), ends[firsts[:count]].tolist(), strict=True)
            return [data[start:end].decode() for start, end in spans], numbers
        capacity = min(len(starts), 8 * capacity)


@kernel
def _number_words(data: Bytes, starts: Longs, ends: Longs, known: Numbering, numbers: Ints, firsts: Longs) -> int:
    for span in range(len(starts)):
        key, count = 0, known.size[0]
        for at in range(starts[span], ends[span]):
            key = hashed(key, data[at])
        numbers[span] = number_of(known, key)
        if numbers[span] == FULL:
            return FULL
        if numbers[span] == count:
            firsts[count] = span
    return known.size[0]


@helper
def hashed(key: int, byte: int) -> int:
    """Words are told apart by this 64-bit hash of their bytes."""
    return (key ^ byte) * 0x100000001B3 + (key >> 31)


@helper
def parse_decimal(data: Bytes, at: int, powers: Doubles) -> tuple[float, int]:
    """What `float` would give, or NaN where one exact operation cannot; and the end. `data` ends with a non-digit."""
    negative = data[at] == _MINUS
    first = at + (negative or data[at] == _PLUS)
    digits, at = parse_whole(data, first, 0)
    count, exponent = at - first, 0
    if data[at] == _POINT:
        first = at + 1
        digits, at = parse_whole(data, first, digits)
        count, exponent = count + at - first, first - at
    if data[at] | _SPACE == _E:
        falls = data[at + 1] == _MINUS
        first = at + 1 + (falls or data[at + 1] == _PLUS)
        power, at = parse_whole(data, first, 0)
        exponent += (-power if falls else power) if 0 < at - first < 4 else 1 << 40
    if not 0 < count < 19 or digits >> 53 or abs(exponent) >= len(powers):
        return np.nan, at
    value = digits / powers[-exponent] if exponent < 0 else digits * powers[exponent]
    return value * (1 - 2 * negative), at


@helper
def parse_whole(data: Bytes, at: int, value: int) -> tuple[int, int]:
    """Appends the digits that stand here to `value`, and gives their end too."""
    while _ZERO <= data[np.uint64(at)] <= _ZERO + 9:
        value, at = 10 * value + (data[np.uint64(at)] - _ZERO), at + 1
    return value, at
