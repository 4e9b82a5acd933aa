"""A model's front end without a look ahead: the mean and the peak come from what has been heard so far."""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmtk.core.kinds import USER, Kind
from mmtk.core.track import Audio, Track
from mmtk.features.analysis import analyse, normalised_energy
from mmtk.features.qualifiers import convert, static_width
from mmtk.recogniser.front_end import FrontEnd

# Earlier utterances count for at most this many frames, so that the mean follows a new voice or room.
_REMEMBERED_FRAMES = 2000
_REMEMBERED_PEAKS = 5
# Until its loudest sound has come, an utterance is taken to peak near the usual level, and above its background by a
# share of what lies between the model's silence and its peaks. Otherwise a quiet room would pass for loud speech.
_BELOW_USUAL_DB, _DEPTH_SHARE = 3, 0.7
_USUAL_DEPTH_DB = 30
_BACKGROUND_SHARE = 0.1
# What is worth searching again for: a rise of the peak, or a mean that rests on so many times as many frames.
_NOTABLE_DB, _NOTABLE_GROWTH = 3, 1.3


class Levels(NamedTuple):
    """For each static feature. The extremes matter for energies alone."""

    mean: np.ndarray
    highest: np.ndarray
    lowest: np.ndarray
    frames: float  # that the mean rests on


class RunningFrontEnd:
    def __init__(self, front_end: FrontEnd, silence: np.ndarray | None = None) -> None:
        """`silence` is the model's mean frame for it."""
        self._front_end, kind, settings = front_end, front_end.kind, front_end.settings
        self._width = static_width(kind, front_end.dimensions)
        self._energies = slice(self._width - kind.energy_count, self._width)
        is_audio = kind.base != USER.base
        self._scales_energy = is_audio and kind.has("E") and settings.normalise_energy
        self._per_decibel = self._calibrated() if is_audio else np.zeros(self._width)
        windows = (settings.delta_window, settings.acceleration_window, settings.third_window)
        projection = front_end.projection
        orders = (projection.width - 1) // self._width if projection else kind.derivative_count
        # How many frames on each side go into a frame.
        self.context = sum(windows[:orders]) + (projection.context if projection else 0)
        self._least_range = _DEPTH_SHARE * self._depth(silence)[self._energies]
        self.forget()

    def forget(self) -> None:
        self._totals, self._peaks = np.zeros(self._width + 1), deque[np.ndarray](maxlen=_REMEMBERED_PEAKS)
        self._usual_peak = np.full(self._width, -np.inf)

    def measure(self, statics: np.ndarray) -> Levels:
        """Of an utterance so far, together with those before it."""
        totals = self._totals + np.append(statics.sum(axis=0, dtype=float), len(statics))
        highest, energies = statics.max(axis=0).astype(float), self._energies
        place = int(_BACKGROUND_SHARE * len(statics))
        background = np.partition(statics[:, energies], place, axis=0)[place]
        least = np.maximum(background + self._least_range, self._usual_peak[energies])
        highest[energies] = np.maximum(highest[energies], least)
        return Levels(totals[:-1] / totals[-1], highest, statics.min(axis=0), totals[-1])

    def remember(self, statics: np.ndarray) -> None:
        self._totals += np.append(statics.sum(axis=0, dtype=float), len(statics))
        self._totals *= min(1.0, _REMEMBERED_FRAMES / self._totals[-1])
        self._peaks.append(statics.max(axis=0))
        self._usual_peak = np.median(self._peaks, axis=0) - _BELOW_USUAL_DB * self._per_decibel

    def has_moved(self, old: Levels, new: Levels) -> bool:
        front_end, energies = self._front_end, self._energies
        if not (front_end.normaliser or front_end.kind.has("Z") or self._scales_energy):
            return False
        rise = abs(new.highest - old.highest)[energies] > _NOTABLE_DB * abs(self._per_decibel[energies])
        return bool(rise.any() or new.frames > _NOTABLE_GROWTH * old.frames)

    def __call__(self, statics: np.ndarray, levels: Levels) -> np.ndarray:
        front_end, kind = self._front_end, self._front_end.kind
        # As further frames, the levels go through the same steps as a whole recording's own would.
        rows = np.vstack([statics, levels.mean, levels.highest, levels.lowest], dtype=np.float32)
        if self._scales_energy:
            rows[:, -1] = normalised_energy(rows[:, -1], front_end.settings)
        mean = rows[len(statics)].astype(float)
        if kind.has("Z"):
            centred = self._width - kind.has("E")
            rows[:, :centred] -= mean[:centred].astype(np.float32)
        if normaliser := front_end.normaliser:
            rows[len(statics)] = rows[-1]
            normaliser.apply(rows, np.append(mean, 1) * levels.frames)
        base = "LPCEPSTRA" if kind.base == "LPDELCEP" else kind.base
        track = Track(rows[: len(statics)], 1, Kind(base, kind.qualifiers & {"0", "E", "Z"}))
        frames = convert(track, kind, front_end.settings).frames
        return front_end.projection(frames) if front_end.projection else frames

    def _depth(self, silence: np.ndarray | None) -> np.ndarray:
        """How far below the peak the steady sound lies whose frames come closest to the model's silence."""
        usual = _USUAL_DEPTH_DB * self._per_decibel
        if silence is None or not usual.any():
            return usual
        levels = Levels(-usual / 2, 0 * usual, -usual, _REMEMBERED_FRAMES)
        start, *moved = (self((step - usual)[None], levels)[0] for step in np.eye(self._width + 1, self._width, -1))
        steps = np.linalg.lstsq((np.array(moved) - start).T, silence - start)[0]
        return np.asarray(np.clip(usual - steps, 0, 2 * abs(usual)))

    def _calibrated(self) -> np.ndarray:
        """What one decibel adds to each feature, whatever the analysis is."""
        settings = replace(self._front_end.settings, normalise_energy=False)
        rate = settings.sample_rate or 16000
        noise = np.random.default_rng(0).normal(0, 100, rate).astype(np.float32)
        soft, loud = (analyse(Audio(gain * noise, rate), settings).frames[0] for gain in (1, 10))
        return np.asarray((loud - soft) / 20, float)
