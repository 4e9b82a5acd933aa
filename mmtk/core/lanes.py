"""Sixteen floats handled as one value, so that kernels work on sixteen frames at once.

In a kernel a `Lanes` value is a SIMD register (see `lanes_llvm`), with + - * / against others and against numbers.
Work that needs many values at hand uses narrow ones of eight, which fit AVX2's registers and cache.
The numpy bodies here say what each operation means.
"""

import numpy as np

from mmtk.core.arrays import FloatMatrix, Floats, Index
from mmtk.core.kernel import helper

LANES, NARROW = 16, 8
Lanes = np.ndarray
_LN2 = 0.6931471805599453


def lane_rows(count: int, width: int = LANES) -> np.ndarray:
    """Zeroed rows for `load` and `store`, of which none straddles two cache lines."""
    spare = np.zeros(count * width + LANES, np.float32)
    skip = -spare.ctypes.data % (4 * LANES) // 4
    return spare[skip : skip + count * width].reshape(count, width)


def load(rows: FloatMatrix, row: Index) -> Lanes:
    return np.array(rows[row])


def load_narrow(rows: FloatMatrix, row: Index) -> Lanes:
    return np.array(rows[row])


def load_columns(values: Floats, first: Index, step: int) -> tuple[Lanes, ...]:
    """The columns of the narrow square whose rows start at `first` and lie `step` apart."""
    return tuple(values[first + column + step * np.arange(NARROW)] for column in range(NARROW))


def store(rows: FloatMatrix, row: Index, value: Lanes) -> None:
    rows[row] = value


def splat(value: float) -> Lanes:
    return np.full(LANES, value, np.float32)


def narrow_splat(value: float) -> Lanes:
    return np.full(NARROW, value, np.float32)


def maximum(first: Lanes, second: Lanes | float) -> Lanes:
    return np.where(first > second, first, second)


def square_root(value: Lanes) -> Lanes:
    return np.sqrt(value)


def rounded(value: Lanes) -> Lanes:
    return np.rint(value)


def power_of_two(exponent: Lanes) -> Lanes:
    """For whole numbers from -126 to 127."""
    return np.exp2(exponent)


def binary_exponent(value: Lanes) -> Lanes:
    """floor(log2(value)), for positive values."""
    return (np.frexp(value)[1] - 1).astype(np.float32)


@helper
def exp(value: Lanes) -> Lanes:
    """For values up to 88. Anything below -80 counts as -80, which keeps clear of slow subnormal numbers."""
    value = maximum(value, -80.0)
    twos = rounded(value * (1 / _LN2))
    x = value - twos * _LN2
    series = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    return series * power_of_two(twos)


@helper
def log(value: Lanes) -> Lanes:
    """For values from 1e-37 to 1e37, by ln(m) = 2 artanh((m - 1) / (m + 1)) with m near 1."""
    twos = binary_exponent(value * 1.4142135)
    mantissa = value * power_of_two(0 - twos)
    x = (mantissa - 1) / (mantissa + 1)
    square = x * x
    return twos * _LN2 + x * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
