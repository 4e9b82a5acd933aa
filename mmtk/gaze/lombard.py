"""Measures how a session's speech and eye movements answer to noise, and the noise itself."""

import numpy as np

from mmtk.core.gaze import SACCADE, Event, fixations_of
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.track import Audio
from mmtk.core.transcription import Label
from mmtk.features.analysis import resample
from mmtk.features.noise import frame_powers
from mmtk.features.pitch import FRAME, RATE, periodic_pitches

_FRAMES_AT_ONCE = 4096


def during_speech(starts: np.ndarray, ends: np.ndarray, words: list[Label]) -> np.ndarray:
    """Whether each interval overlaps a word at all."""
    spans = np.array(sorted((word.start or 0, word.end or 0) for word in words), np.int64).reshape(-1, 2)
    return np.asarray(np.append(-1, np.maximum.accumulate(spans[:, 1]))[np.searchsorted(spans[:, 0], ends)] > starts)


def gaze_values(events: list[Event], words: list[Label]) -> dict[str, np.ndarray]:
    """Each fixation's milliseconds, and each saccade's degrees."""
    starts, ends = np.array([event[1:3] for event in fixations_of(events)], np.int64).reshape(-1, 2).T
    durations, speaking = (ends - starts) * (1000 / TICKS_PER_SECOND), during_speech(starts, ends, words)
    lengths = np.array([event.amplitude for event in events if event.kind == SACCADE and event.amplitude >= 0])
    return {
        "fixation": durations,
        "fixation-speech": durations[speaking],
        "fixation-silence": durations[~speaking],
        "saccade": lengths,
    }


def gaze_measurements(events: list[Event], words: list[Label]) -> dict[str, float]:
    """The rate is in words a minute, from the start of the first to the end of the last."""
    found = {name: float(values.mean()) for name, values in gaze_values(events, words).items() if len(values)}
    span = max((word.end or 0 for word in words), default=0) - min((word.start or 0 for word in words), default=0)
    return found | ({"rate": 60 * len(words) / seconds(span)} if span else {})


def audio_measurements(audio: Audio, words: list[Label]) -> dict[str, float]:
    """Levels are dB above a 16-bit sample of 1, below 4 kHz. The noise floor and the ratio to it need no words."""
    samples = resample(audio, RATE).samples
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    if not len(frames):
        return {}
    frames = frames - frames.mean(axis=1, keepdims=True)
    powers = np.maximum(frame_powers(frames.ravel(), FRAME), 1e-2)
    floor, peak = 10 * np.log10(np.percentile(powers, [15, 95]))
    found = {"floor": float(floor), "snr": float(peak - floor)}
    middles = (np.arange(len(frames)) + 0.5) * FRAME * TICKS_PER_SECOND / RATE
    spoken = np.flatnonzero(during_speech(middles, middles, words))
    if len(spoken):
        found["power"] = float(10 * np.log10(powers[spoken].mean()))
        parts = np.array_split(spoken, 1 + len(spoken) // _FRAMES_AT_ONCE)
        if len(pitches := np.concatenate([periodic_pitches(frames[part]) for part in parts])):
            found["pitch"] = float(pitches.mean())
    return found
