"""The pitch of short frames of speech."""

import numpy as np

# Frames have this rate and length.
RATE, FRAME = 8000, 320
_PITCH_RANGE, _LEAST_PERIODICITY = (60, 400), 0.5
# Of two peaks in the autocorrelation, the one an octave lower must be higher by this much to win.
_OCTAVE_COST = 0.1


def periodic_pitches(frames: np.ndarray) -> np.ndarray:
    """Hertz, for the frames that are periodic, from the autocorrelation over that of the window (Boersma, 1993)."""
    window, lags = np.hanning(FRAME), np.arange(RATE // _PITCH_RANGE[1], RATE // _PITCH_RANGE[0] + 1)
    sums = np.fft.irfft(abs(np.fft.rfft(np.vstack([window, frames * window]), 512)) ** 2)
    shares = sums[:, lags] / np.maximum(sums[:, :1], 1e-9)
    shares = shares[1:] / shares[0]
    is_peak = (shares[:, 1:-1] >= shares[:, :-2]) & (shares[:, 1:-1] > shares[:, 2:])
    best = 1 + (is_peak * (shares - _OCTAVE_COST * np.log2(lags / lags[0]))[:, 1:-1]).argmax(axis=1)
    rows = np.arange(len(best))
    return np.asarray(RATE / lags[best[is_peak[rows, best - 1] & (shares[rows, best] > _LEAST_PERIODICITY)]])
