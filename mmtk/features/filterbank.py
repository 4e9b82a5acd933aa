"""Triangular filters, evenly spaced on the mel scale (HTK Book, "Filterbank Analysis")."""

import numpy as np

from mmtk.core.errors import UserError
from mmtk.features.settings import Settings


def to_mel(hertz: np.ndarray) -> np.ndarray:
    return 1127 * np.log1p(hertz / 700)


def to_hertz(mel: np.ndarray) -> np.ndarray:
    return 700 * np.expm1(mel / 1127)


def mel_filters(settings: Settings, rate: int, fft_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The filters' weights for each FFT bin, and their centres in Hz."""
    low = max(settings.low_frequency, 0)
    high = settings.high_frequency if settings.high_frequency >= 0 else rate / 2
    if not low < high <= rate / 2:
        raise UserError(f"LOFREQ and HIFREQ ({low:g} and {high:g} Hz) do not fit audio at {rate} Hz")
    lowest, highest = to_mel(np.array([low, high]))
    edges = to_hertz(np.linspace(lowest, highest, settings.channels + 2))
    if settings.warp != 1:
        edges = _warp(edges, settings)
    bins = np.arange(fft_size // 2 + 1)
    positions, corners = to_mel(bins * rate / fft_size), to_mel(edges)
    filters = np.array([np.interp(positions, corners[c : c + 3], [0, 1, 0]) for c in range(settings.channels)])
    if not settings.kaldi_style:
        # As in HTK, the bins nearest to the two cut-offs stay out.
        filters[:, (bins <= int(low * fft_size / rate + 0.5)) | (bins >= int(high * fft_size / rate + 0.5))] = 0
    return filters, edges[1:-1]


def _warp(edges: np.ndarray, settings: Settings) -> np.ndarray:
    """Divides frequencies by the warp between two knees, and runs straight from those to the band's ends."""
    knees = np.array([settings.warp_low, settings.warp_high]) * 2 / (1 + 1 / settings.warp)
    before = np.array([edges[0], *knees, edges[-1]])
    after = np.array([edges[0], *(knees / settings.warp), edges[-1]])
    if settings.warp_low <= 0 or (np.diff(before) < 0).any() or (np.diff(after) < 0).any():
        raise UserError("WARPFREQ needs WARPLCUTOFF and WARPUCUTOFF, in that order and well inside the band")
    return np.asarray(np.interp(edges, before, after))
