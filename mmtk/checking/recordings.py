"""Reads every recording once, and finds those that are damaged, empty or unlike the others."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.checking.findings import Finding
from mmtk.core.errors import UserError
from mmtk.core.faults import collected_faults
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Audio, Track
from mmtk.formats.script import Source
from mmtk.formats.tracks import read_source
from mmtk.recogniser.front_end import FeatureReader

# On the scale of 16-bit samples.
_SILENT_RANGE, _FULL_SCALE = 16, 32_700
_CLIPPED_SHARE, _CLIPPED_RUN = 0.001, 3


class Recording(NamedTuple):
    path: str
    frames: int
    period: int
    duration: int
    sample_rate: int  # 0 for a track
    digest: bytes
    is_still: bool
    clipped_share: float


class Survey:
    """`reader` is that of the model, or of the model that training would make. Without one, files are only read."""

    def __init__(self, sources: list[Source], reader: FeatureReader | None, rate: float | None, batch: Batch) -> None:
        self._reader, self._rate = reader, reader.rate if reader else rate
        self.recordings: dict[str, Recording] = {}
        self.faults: list[UserError] = []
        # Each column's least and greatest value, for each width of track.
        self._ranges: dict[int, np.ndarray] = {}
        self._first_paths: dict[int, str] = {}
        for source, (recording, ends, faults) in batch.each(self._measure, sources):
            self.faults += [fault.at(source.path) for fault in faults]
            if recording and not faults:
                self.recordings[source.id] = recording
            if ends is not None and not faults:
                known = self._ranges.setdefault(ends.shape[1], ends)
                known[:] = np.minimum(known[0], ends[0]), np.maximum(known[1], ends[1])
                self._first_paths.setdefault(ends.shape[1], source.path)

    def _measure(self, source: Source) -> tuple[Recording | None, np.ndarray | None, list[UserError]]:
        with collected_faults() as faults:
            content = read_source(source, self._rate)
            if self._reader and isinstance(content, Audio):
                return _of_audio(content, source, self._reader), None, faults
            if self._reader and isinstance(content, Track):
                return *_of_track(content, source, self._reader), faults
        return None, None, faults

    def findings(self) -> Iterator[Finding]:
        every = list(self.recordings.values())
        yield Finding("error", "faults in recordings", self.faults)
        yield Finding("warning", "silent or motionless recordings", [r for r in every if r.is_still], _describe_still)
        clipped = [recording for recording in every if recording.clipped_share > _CLIPPED_SHARE]
        yield Finding("warning", "clipped recordings", clipped, _describe_clipped)
        yield self._duplicates()
        rates = {recording.path: recording.sample_rate for recording in every if recording.sample_rate}
        if self._reader:
            yield low_rates(self._reader)
            yield _odd_rates(rates, self._reader.low_rates)
        yield self._constant_columns()

    def _duplicates(self) -> Finding:
        firsts: dict[bytes, str] = {}
        lively = ((utterance, own.digest) for utterance, own in self.recordings.items() if not own.is_still)
        copies = {own: first for own, digest in lively if (first := firsts.setdefault(digest, own)) != own}

        def describe(utterance: str) -> UserError:
            cause = f"{utterance!r} is a copy of {copies[utterance]!r} ({self.recordings[copies[utterance]].path})"
            return UserError(cause, path=self.recordings[utterance].path, remedy="leave one out")

        return Finding("warning", "duplicate recordings", copies, describe)

    def _constant_columns(self) -> Finding:
        def describe(subject: tuple[int, int]) -> UserError:
            width, column = subject
            cause = f"dimension {column + 1} of {width} is {self._ranges[width][0, column]:g} throughout all inputs"
            return UserError(cause, path=self._first_paths[width], remedy="check the sensor, or remove the column")

        constant = [(w, column) for w, (low, high) in self._ranges.items() for column in np.flatnonzero(low == high)]
        return Finding("warning", "constant columns", constant, describe)


def _of_audio(audio: Audio, source: Source, reader: FeatureReader) -> Recording:
    samples, rate = audio
    # Whether the model takes it shows in its first second, and the number of further frames follows from its length.
    start = reader.converted(Audio(samples[:rate], rate), source)
    duration, frames = len(samples) * TICKS_PER_SECOND // rate, len(start.frames)
    if len(samples) > rate:
        frames = int(duration - reader.front_end.settings.window) // start.period + 1
    low, high = float(samples.min()), float(samples.max())
    is_silent = high - low < _SILENT_RANGE
    clipped = 0.0 if is_silent else _clipped_share(samples, low, high)
    return Recording(source.path, frames, start.period, duration, rate, _digest(samples), is_silent, clipped)


def _of_track(track: Track, source: Source, reader: FeatureReader) -> tuple[Recording, np.ndarray]:
    reader.converted(track._replace(frames=track.frames[:1].copy()), source)
    frames = track.frames
    ends = np.array([frames.min(axis=0), frames.max(axis=0)])
    is_still = len(frames) > 1 and np.array_equal(*ends)
    return Recording(source.path, len(frames), track.period, track.duration, 0, _digest(frames), is_still, 0), ends


def low_rates(reader: FeatureReader) -> Finding:
    """Among the files read so far. Resampling cannot bring back the band that they lack."""
    rates, wanted = reader.low_rates, reader.front_end.settings.sample_rate

    def describe(path: str) -> UserError:
        cause = f"its rate is {rates[path]} Hz and the model's {wanted} Hz, so it lacks the highest frequencies"
        return UserError(cause, path=path, remedy="expect more errors, or use a model for the lower rate")

    return Finding("warning", "recordings at a lower rate than the model", sorted(rates), describe)


def _odd_rates(rates: Mapping[str, int], reported: Container[str]) -> Finding:
    usual = max(counts := Counter(rates.values()), key=counts.__getitem__, default=0)

    def describe(path: str) -> UserError:
        cause = f"its rate is {rates[path]} Hz, and that of most inputs {usual} Hz"
        return UserError(cause, path=path, remedy="it is resampled; check that it belongs with them")

    odd = [path for path, rate in rates.items() if rate != usual and path not in reported]
    return Finding("warning", "mixed sample rates", odd, describe)


def _digest(values: np.ndarray) -> bytes:
    from hashlib import sha1

    return sha1(np.ascontiguousarray(values).data, usedforsecurity=False).digest()


def _clipped_share(samples: np.ndarray, low: float, high: float) -> float:
    """Runs at the file's own extremes count, since it may have been turned down after it was clipped."""
    extreme = np.flatnonzero((samples >= min(high, _FULL_SCALE)) | (samples <= max(low, -_FULL_SCALE)))
    extreme = extreme[np.abs(samples[extreme]) > _SILENT_RANGE]
    is_flat = (extreme[_CLIPPED_RUN - 1 :] - extreme[: 1 - _CLIPPED_RUN] == _CLIPPED_RUN - 1).any()
    return len(extreme) / len(samples) if is_flat else 0.0


def _describe_still(recording: Recording) -> UserError:
    if recording.sample_rate:
        remedy = "check the microphone, and that two channels do not cancel out"
        return UserError("the audio is silent", path=recording.path, remedy=remedy)
    return UserError("all its frames are the same", path=recording.path, remedy="check the sensor")


def _describe_clipped(recording: Recording) -> UserError:
    cause = f"{recording.clipped_share:.1%} of its samples are clipped"
    return UserError(cause, path=recording.path, remedy="record at a lower level, or expect more errors")
