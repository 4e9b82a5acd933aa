"""From audio to static features."""

import math
from functools import cache

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.kinds import WAVEFORM, Kind
from mmtk.core.time import TICKS_PER_SECOND, period_of
from mmtk.core.track import Audio, Track
from mmtk.features import prediction
from mmtk.features.filterbank import mel_filters
from mmtk.features.settings import Settings
from mmtk.features.spectrum import NO_ENERGY, RAW_ENERGY, SHAPED_ENERGY, Plan, analyse_frames, fft_tables

_FILTERBANK_KINDS = ("MFCC", "FBANK", "MELSPEC", "PLP")
_PREDICTION_KINDS = ("LPC", "LPREFC", "LPCEPSTRA")
# What HTK stores for the log of no energy.
_LOG_ZERO = -1e10
_KALDI_FLOOR = 2.0**-23
LONGEST_WINDOW = 1 << 15


def resample(audio: Audio, rate: int) -> Audio:
    if rate in (0, audio.rate):
        return audio
    import soxr

    return Audio(soxr.resample(audio.samples, audio.rate, rate), rate)


def analyse(audio: Audio, settings: Settings) -> Track:
    """The static part of the kind that the settings name, or the waveform if they name none."""
    audio = resample(audio, settings.sample_rate)
    if settings.kind is None or settings.kind.base == "WAVEFORM":
        return Track(audio.samples[:, None], period_of(audio.rate), WAVEFORM)
    return _analyser(settings, settings.kind, audio.rate)(audio.samples)


def step_and_window(settings: Settings, rate: int) -> list[int]:
    """In samples."""
    return [int(ticks * rate / TICKS_PER_SECOND + 1e-6) for ticks in (settings.period, settings.window)]


class _Analyser:
    def __init__(self, settings: Settings, kind: Kind, rate: int) -> None:
        self.settings = settings
        self.kind = Kind("LPCEPSTRA" if kind.base == "LPDELCEP" else kind.base, kind.qualifiers & {"0", "E"})
        if self.kind.base not in _FILTERBANK_KINDS + _PREDICTION_KINDS:
            raise UserError(f"audio cannot be analysed as {kind}", remedy="it is audio, and other features are wanted")
        if settings.kaldi_style and (kind.base not in ("MFCC", "FBANK") or kind.has("0")):
            raise UserError(f"KALDISTYLE does not go with {kind}", remedy="use MFCC_E or FBANK")
        if kind.has("0") and kind.base not in ("MFCC", "PLP"):
            raise UserError(f"{kind.base} has no C0", remedy="use _E for energy")
        hop, length = step_and_window(settings, rate)
        if hop < 1 or not 4 <= length <= LONGEST_WINDOW:
            cause = f"at {rate} Hz the step is {hop} samples and the window {length}"
            raise UserError(cause, remedy="TARGETRATE and WINDOWSIZE are in units of 100 ns")
        # The true step, so that times do not drift when a step is not a whole number of samples.
        self.period = round(hop * TICKS_PER_SECOND / rate)
        self.lifter = np.ones(settings.cepstra)
        if settings.lifter:
            self.lifter += settings.lifter / 2 * np.sin(np.pi * np.arange(1, settings.cepstra + 1) / settings.lifter)
        self.plan = self._plan(rate, hop, length)

    def _plan(self, rate: int, hop: int, length: int) -> Plan:
        settings, base = self.settings, self.kind.base
        if base in _FILTERBANK_KINDS:
            size = 1 << (length - 1).bit_length() + settings.double_fft
            bands, self.centres = mel_filters(settings, rate, size)
            # The kernel floors each band at 1, so a lower floor is a gain that is taken off again.
            bands = bands / _KALDI_FLOOR if settings.kaldi_style else bands
        else:
            size, bands = 1 << (length + settings.lpc_order).bit_length(), np.eye(settings.lpc_order + 1)
        starts = (bands != 0).argmax(axis=1)
        ends = bands.shape[1] - (bands[:, ::-1] != 0).argmax(axis=1)
        return Plan(
            hop,
            _window(settings, length).astype(np.float32),
            settings.remove_offset,
            settings.preemphasis,
            (RAW_ENERGY if settings.raw_energy else SHAPED_ENERGY) if self.kind.has("E") else NO_ENERGY,
            len(bands) if base in _PREDICTION_KINDS else 0,
            *fft_tables(size),
            settings.power,
            bands.astype(np.float32),
            starts.astype(np.int32),
            ends.astype(np.int32),
            base in ("MFCC", "FBANK"),
            (self._cosine_transform() if base == "MFCC" else np.eye(len(bands))).astype(np.float32),
        )

    def _cosine_transform(self) -> np.ndarray:
        """c[i] = sqrt(2 / N) sum(m[j] cos(pi i (j + 1/2) / N)), liftered, with c[0] last."""
        channels = self.settings.channels
        indices = [*range(1, self.settings.cepstra + 1), *[0] * self.kind.has("0")]
        rows = math.sqrt(2 / channels) * np.cos(np.pi * np.outer(indices, np.arange(channels) + 0.5) / channels)
        rows[: len(self.lifter)] *= self.lifter[:, None]
        return rows

    def __call__(self, samples: np.ndarray) -> Track:
        analysed = analyse_frames(self.plan, samples)
        statics = self._statics(analysed[:, : len(self.plan.projection)])
        if self.plan.energy != NO_ENERGY:
            statics = np.column_stack([statics, self._log_energy(analysed[:, -1])])
        return Track(np.ascontiguousarray(statics, np.float32), self.period, self.kind)

    def _statics(self, bands: np.ndarray) -> np.ndarray:
        settings, base = self.settings, self.kind.base
        if base == "FBANK" and settings.kaldi_style:
            return bands + math.log(_KALDI_FLOOR)
        if base in ("MFCC", "FBANK", "MELSPEC"):
            return bands
        if base == "PLP":
            bands = prediction.perceptual_autocorrelation(bands, self.centres, settings.compression, settings.lpc_order)
        predictor = prediction.levinson(bands)
        if base in ("LPC", "LPREFC"):
            return predictor.coefficients if base == "LPC" else predictor.reflections
        cepstra = prediction.prediction_cepstra(predictor.coefficients, settings.cepstra) * self.lifter
        return np.column_stack([cepstra, np.log(predictor.residual)]) if self.kind.has("0") else cepstra

    def _log_energy(self, energy: np.ndarray) -> np.ndarray:
        energy = np.maximum(energy, _KALDI_FLOOR) if self.settings.kaldi_style else energy
        logs = np.log(energy, out=np.full_like(energy, _LOG_ZERO), where=energy > 0)
        return normalised_energy(logs, self.settings) if self.settings.normalise_energy and len(logs) else logs


def _window(settings: Settings, length: int) -> np.ndarray:
    if settings.kaldi_style:
        return np.asarray(np.hanning(length) ** 0.85)
    return np.hamming(length) if settings.hamming else np.ones(length)


def normalised_energy(logs: np.ndarray, settings: Settings) -> np.ndarray:
    below_peak = np.minimum(logs.max() - logs, settings.silence_floor * math.log(10) / 10)
    return np.asarray(1 - below_peak * settings.energy_scale)


_analyser = cache(_Analyser)
