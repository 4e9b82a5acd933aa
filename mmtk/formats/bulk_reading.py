"""Reads the fields of a large text into arrays, without a Python object for each.

It takes only what is plain. A reader that meets anything else goes line by line, which also names the fault.
"""

import numpy as np

from mmtk.core.arrays import Bytes, Doubles
from mmtk.core.kernel import helper

EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_TAB, _NEWLINE, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E = b"\t\n +-.0e"


@helper
def parse_decimal(data: Bytes, at: int, powers: Doubles) -> tuple[float, int]:
    """What `float` would give, or NaN where one exact operation cannot; and the end. `data` ends with a non-digit."""
    negative = data[at] == _MINUS
    first = at + (negative or data[at] == _PLUS)
    digits, at = _whole(data, first, 0)
    count, exponent = at - first, 0
    if data[at] == _POINT:
        first = at + 1
        digits, at = _whole(data, first, digits)
        count, exponent = count + at - first, first - at
    if data[at] | _SPACE == _E:
        falls = data[at + 1] == _MINUS
        first = at + 1 + (falls or data[at + 1] == _PLUS)
        power, at = _whole(data, first, 0)
        exponent += (-power if falls else power) if 0 < at - first < 4 else 1 << 40
    if not 0 < count < 19 or digits >> 53 or abs(exponent) >= len(powers):
        return np.nan, at
    value = digits / powers[-exponent] if exponent < 0 else digits * powers[exponent]
    return value * (1 - 2 * negative), at


@helper
def _whole(data: Bytes, at: int, value: int) -> tuple[int, int]:
    while _ZERO <= data[np.uint64(at)] <= _ZERO + 9:
        value, at = 10 * value + (data[np.uint64(at)] - _ZERO), at + 1
    return value, at
