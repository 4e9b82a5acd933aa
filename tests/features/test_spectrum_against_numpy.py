"""The kernel's frames, for windows and steps of any length, against numpy's FFT."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from mmtk.features.spectrum import RAW_ENERGY, SHAPED_ENERGY, Plan, analyse_frames, fft_tables


@pytest.mark.parametrize("seed", range(40))
def test_spectra_and_energies(seed):
    random = np.random.default_rng(seed)
    length, hop, count = (int(random.integers(low, high)) for low, high in ((4, 4 + seed * 12 + 1), (1, 300), (1, 30)))
    size, energy = 1 << (length - 1).bit_length(), (RAW_ENERGY, SHAPED_ENERGY)[seed % 2]
    window, bins = np.hamming(length).astype(np.float32), np.eye(size // 2 + 1, dtype=np.float32)
    firsts = np.arange(len(bins), dtype=np.int32)
    plan = Plan(hop, window, True, 0.9, energy, 0, *fft_tables(size), False, bins, firsts, firsts + 1, False, bins)
    samples = random.normal(30, 100, length + (count - 1) * hop).astype(np.float32)

    frames = sliding_window_view(samples, length)[::hop].astype(float)
    frames -= frames.mean(axis=1, keepdims=True)
    shaped = (frames - 0.9 * np.hstack([frames[:, :1], frames[:, :-1]])) * window
    wanted = np.column_stack([abs(np.fft.rfft(shaped, size)), ((frames, shaped)[seed % 2] ** 2).sum(axis=1)])
    np.testing.assert_allclose(analyse_frames(plan, samples), wanted, rtol=1e-4, atol=0.01)
