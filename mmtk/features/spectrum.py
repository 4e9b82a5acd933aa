"""The kernel behind every audio front end: frame, window, FFT and weighted bands, eight frames at a time."""

import threading
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import FloatMatrix, Floats, IntMatrix, Ints
from mmtk.core.kernel import helper, kernel
from mmtk.core.lanes import (
    NARROW,
    Lanes,
    lane_rows,
    load_columns,
    load_narrow,
    log,
    maximum,
    narrow_splat,
    square_root,
    store,
)

_Complex = tuple[Lanes, Lanes]
NO_ENERGY, RAW_ENERGY, SHAPED_ENERGY = range(3)
_local = threading.local()


class Plan(NamedTuple):
    hop: int
    window: Floats
    remove_offset: bool
    preemphasis: float
    energy: int
    lags: int  # if not 0, this many autocorrelations stand in for the spectrum
    bit_reversed: Ints
    cosines: Floats
    sines: Floats
    power: bool
    bands: FloatMatrix  # bands by FFT bins
    band_starts: Ints
    band_ends: Ints
    take_log: bool
    projection: FloatMatrix  # outputs by bands


class _Scratch(NamedTuple):
    # These three run on to a whole number of squares: the window, whether a place is inside it, and its row in `pairs`.
    window: FloatMatrix
    inside: FloatMatrix
    places: IntMatrix
    unfilled: Ints  # the other rows
    last_windows: Floats
    pairs: FloatMatrix  # even and odd samples as real and imaginary parts
    spectrum: FloatMatrix
    bands: FloatMatrix


def fft_tables(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The input order of a complex FFT of half this size, and exp(-2 pi i k / size) as cosines and sines."""
    order = np.zeros(1, np.int32)
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    angles = -2 * np.pi * np.arange(size // 2 + 1) / size
    return order, np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


def analyse_frames(plan: Plan, samples: np.ndarray) -> np.ndarray:
    """A row for each whole window: the projected bands, then the window's energy if the plan has one."""
    count = max(0, (len(samples) - len(plan.window)) // plan.hop + 1)
    result = np.empty((count, len(plan.projection) + (plan.energy != NO_ENERGY)), np.float32)
    if getattr(_local, "plan", None) is not plan:
        _local.plan, _local.scratch = plan, _new_scratch(plan)
    _analyse(plan, np.ascontiguousarray(samples, np.float32), result, _local.scratch)
    return result


def _new_scratch(plan: Plan) -> _Scratch:
    padding = (0, -len(plan.window) % NARROW)
    window, inside = (np.pad(own, padding).reshape(-1, NARROW) for own in (plan.window, np.ones_like(plan.window)))
    rows = np.arange(max(2 * len(plan.bit_reversed), NARROW), dtype=np.int32)
    if not plan.lags:
        rows[: 2 * len(plan.bit_reversed)] = (2 * plan.bit_reversed[:, None] + [0, 1]).ravel()
    return _Scratch(
        window,
        inside,
        rows[: window.size].reshape(window.shape),
        rows[window.size :],
        np.zeros(NARROW * window.size, np.float32),
        *(
            lane_rows(count, NARROW)
            for count in (len(rows), len(plan.bit_reversed) + plan.lags + 1, len(plan.bands) + 1)
        ),
    )


@kernel
def _analyse(plan: Plan, samples: Floats, result: FloatMatrix, scratch: _Scratch) -> int:
    for first in range(0, len(result), NARROW):
        windows, step, rows = samples[first * plan.hop :], plan.hop, result[first : first + NARROW]
        if (NARROW - 1) * step + scratch.window.size > len(windows):
            step = scratch.window.size
            for lane in range(len(rows)):
                source, target = windows[lane * plan.hop :], scratch.last_windows[lane * step :]
                for i in range(len(plan.window)):
                    target[i] = source[i]
            windows = scratch.last_windows
        offset = _sum(scratch, windows, step) / len(plan.window) if plan.remove_offset else narrow_splat(0.0)
        _shape_window(scratch, windows, step, offset, plan.preemphasis)
        if plan.energy != NO_ENERGY:
            is_raw = plan.energy == RAW_ENERGY
            energy = _raw_energy(scratch, windows, step, offset) if is_raw else _correlation(scratch.pairs, 0)
            _scatter(scratch, energy, rows, len(plan.projection))
        for lag in range(plan.lags):
            store(scratch.spectrum, lag, _correlation(scratch.pairs[: len(plan.window)], lag))
        if not plan.lags:
            _fft(plan, scratch.pairs)
            _real_spectrum(plan, scratch.pairs, scratch.spectrum)
        for band in range(len(plan.bands)):
            low, high = plan.band_starts[band], plan.band_ends[band]
            store(scratch.bands, band, _weighted_sum(scratch.spectrum[low:high], plan.bands[band, low:high]))
        for band in range(len(plan.bands) * plan.take_log):
            store(scratch.bands, band, log(maximum(load_narrow(scratch.bands, band), 1.0)))
        for output in range(len(plan.projection)):
            _scatter(scratch, _weighted_sum(scratch.bands, plan.projection[output]), rows, output)
    return 0


@helper
def _scatter(scratch: _Scratch, value: Lanes, rows: FloatMatrix, column: int) -> None:
    spare = len(scratch.bands) - 1
    store(scratch.bands, spare, value)
    for lane in range(len(rows)):
        rows[lane, np.uint32(column)] = scratch.bands[np.uint32(spare), lane]


@helper
def _weighted_sum(rows: FloatMatrix, weights: Floats) -> Lanes:
    """Two sums, so that a multiply-add does not wait for the one before."""
    count = len(weights)
    even, odd = narrow_splat(0.0), narrow_splat(0.0)
    for pair in range(count >> 1):
        even += load_narrow(rows, 2 * pair) * weights[np.uint32(2 * pair)]
        odd += load_narrow(rows, 2 * pair + 1) * weights[np.uint32(2 * pair + 1)]
    if count & 1:
        even += load_narrow(rows, count - 1) * weights[count - 1]
    return even + odd


@helper
def _sum(scratch: _Scratch, windows: Floats, step: int) -> Lanes:
    total = narrow_splat(0.0)
    for square in range(len(scratch.window)):
        columns, part = load_columns(windows, NARROW * square, step), narrow_splat(0.0)
        for i in range(NARROW):
            part += columns[i] * scratch.inside[square, i]
        total += part
    return total


@helper
def _raw_energy(scratch: _Scratch, windows: Floats, step: int, offset: Lanes) -> Lanes:
    total = narrow_splat(0.0)
    for square in range(len(scratch.window)):
        columns, part = load_columns(windows, NARROW * square, step), narrow_splat(0.0)
        for i in range(NARROW):
            sample = (columns[i] - offset) * scratch.inside[square, i]
            part += sample * sample
        total += part
    return total


@helper
def _shape_window(scratch: _Scratch, windows: Floats, step: int, offset: Lanes, preemphasis: float) -> None:
    previous = load_columns(windows, 0, step)[0] - offset
    for square in range(len(scratch.window)):
        columns = load_columns(windows, NARROW * square, step)
        for i in range(NARROW):
            sample = columns[i] - offset
            store(
                scratch.pairs, scratch.places[square, i], (sample - previous * preemphasis) * scratch.window[square, i]
            )
            previous = sample
    for row in scratch.unfilled:
        store(scratch.pairs, row, narrow_splat(0.0))


@helper
def _correlation(shaped: FloatMatrix, lag: int) -> Lanes:
    total = narrow_splat(0.0)
    for i in range(len(shaped) - lag):
        total += load_narrow(shaped, i) * load_narrow(shaped, i + lag)
    return total


@helper
def _fft(plan: Plan, pairs: FloatMatrix) -> None:
    """Decimation in time, in place. Two radix-2 stages are taken at once, which halves the loads and stores."""
    count = len(plan.bit_reversed)
    span = 1
    if count & 0xAAAAAAAA:  # an odd power of two
        for row in range(0, 2 * count, 4):
            a, b = _butterfly(_get(pairs, row), _get(pairs, row + 2), 1.0, 0.0)
            _put(pairs, row, a)
            _put(pairs, row + 2, b)
        span = 2
    while span < count:
        turn, step = count // span, 2 * span
        for k in range(span):
            angle = k * turn
            cosine, sine = plan.cosines[np.uint32(angle)], plan.sines[np.uint32(angle)]
            half_cosine, half_sine = plan.cosines[np.uint32(angle >> 1)], plan.sines[np.uint32(angle >> 1)]
            row = 2 * k
            while row < 2 * count:
                a, b = _butterfly(_get(pairs, row), _get(pairs, row + step), cosine, sine)
                c, d = _butterfly(_get(pairs, row + 2 * step), _get(pairs, row + 3 * step), cosine, sine)
                a, c = _butterfly(a, c, half_cosine, half_sine)
                b, d = _butterfly(b, d, half_sine, -half_cosine)
                _put(pairs, row, a)
                _put(pairs, row + step, b)
                _put(pairs, row + 2 * step, c)
                _put(pairs, row + 3 * step, d)
                row += 4 * step
        span *= 4


@helper
def _butterfly(upper: _Complex, lower: _Complex, cosine: float, sine: float) -> tuple[_Complex, _Complex]:
    real, imaginary = lower[0] * cosine - lower[1] * sine, lower[0] * sine + lower[1] * cosine
    return (upper[0] + real, upper[1] + imaginary), (upper[0] - real, upper[1] - imaginary)


@helper
def _get(pairs: FloatMatrix, row: int) -> _Complex:
    return load_narrow(pairs, row), load_narrow(pairs, row + 1)


@helper
def _put(pairs: FloatMatrix, row: int, value: _Complex) -> None:
    store(pairs, row, value[0])
    store(pairs, row + 1, value[1])


@helper
def _real_spectrum(plan: Plan, pairs: FloatMatrix, spectrum: FloatMatrix) -> None:
    """X[k] and X*[n-k] are (Z[k] + Z*[n-k]) / 2 -+ i w^k (Z[k] - Z*[n-k]) / 2, from the half-size transform Z."""
    count = len(plan.bit_reversed)
    for k in range(count // 2 + 1):
        here, mirror = _get(pairs, 2 * k), _get(pairs, 2 * ((count - k) & (count - 1)))
        even, odd = (here[0] + mirror[0], here[1] - mirror[1]), (here[1] + mirror[1], mirror[0] - here[0])
        low, high = _butterfly(even, odd, plan.cosines[k], plan.sines[k])
        store(spectrum, k, _magnitude(low, plan.power))
        store(spectrum, count - k, _magnitude(high, plan.power))


@helper
def _magnitude(doubled: _Complex, squared: bool) -> Lanes:
    power = (doubled[0] * doubled[0] + doubled[1] * doubled[1]) * 0.25
    return power if squared else square_root(power)
