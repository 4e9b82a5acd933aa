"""Cuts a stream into blocks of static features. Their bounds depend on the stream alone, not on how it arrives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.kinds import USER
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Audio, Track
from mmtk.features.analysis import analyse, step_and_window
from mmtk.features.qualifiers import static_width
from mmtk.recogniser.front_end import FrontEnd

# Sixteen frames of speech, which is what the kernels take at once.
BLOCK_TICKS = 16 * TICKS_PER_SECOND // 100
# In squared steps of 16-bit audio. Less is a muted microphone or padding, which no model has heard.
_LEAST_POWER = 0.05


class Block(NamedTuple):
    """An energy among the statics is not normalised yet."""

    statics: Track
    audible: np.ndarray  # for each frame
    loudness: np.ndarray | None  # in dB, of the sound and of its high part; nothing for a sensor


def takes_audio(front_end: FrontEnd) -> bool:
    if front_end.kind.base == USER.base:
        if not front_end.period:
            raise UserError("the model does not know its frame rate", remedy="import it with its -C config")
        return False
    if not front_end.knows_analysis or front_end.settings.normalised:
        cause = f"the model takes {front_end.kind} features, and does not know how to make them from audio"
        raise UserError(cause, remedy="train or import it with their -C config")
    return True


def blocks_of(content: Audio | Track, front_end: FrontEnd) -> Iterator[Block]:
    """Of a whole recording."""
    if isinstance(content, Audio) != takes_audio(front_end):
        raise UserError(f"the model takes {'audio here' if takes_audio(front_end) else 'the track of a sensor'}")
    if isinstance(content, Audio):
        return audio_blocks([content], front_end)
    if content.dimensions != (width := static_width(front_end.kind, front_end.dimensions)):
        raise UserError(f"has {content.dimensions} dimensions, and the model takes {width}")
    return row_blocks(content.frames, front_end)


def row_blocks(rows: Iterable[np.ndarray], front_end: FrontEnd) -> Iterator[Block]:
    rows, size = iter(rows), max(1, round(BLOCK_TICKS / front_end.period))
    while taken := list(islice(rows, size)):
        yield Block(Track(np.array(taken), front_end.period), np.ones(len(taken), bool), None)


def audio_blocks(pieces: Iterable[Audio], front_end: FrontEnd) -> Iterator[Block]:
    pieces = iter(pieces)
    if (first := next(pieces, None)) is None:
        return
    settings = replace(front_end.settings, normalise_energy=False)
    rate = settings.sample_rate or first.rate
    hop, window = step_and_window(settings, rate)
    frames = max(1, round(BLOCK_TICKS / settings.period))

    def block(samples: np.ndarray) -> Block:
        statics = analyse(Audio(samples, rate), settings)
        count = len(statics.frames)
        middles = samples[max(0, window - hop) // 2 :]
        steps = np.resize(middles, (count, hop)).astype(float)
        powers = np.array([steps.var(axis=1), (np.diff(steps, prepend=steps[:, :1]) ** 2).mean(axis=1)])
        return Block(statics, powers[0] >= _LEAST_POWER, 10 * np.log10(powers.mean(axis=1) + _LEAST_POWER))

    held, size = np.zeros(0, np.float32), (frames - 1) * hop + max(window, hop)
    for samples in _resampled(chain([first], pieces), first.rate, rate):
        held = np.concatenate([held, samples])
        while len(held) >= size:
            yield block(held[:size])
            held = held[frames * hop :]
    if len(held) >= window:
        yield block(held)


def _resampled(pieces: Iterable[Audio], old_rate: int, rate: int) -> Iterator[np.ndarray]:
    stream = None
    if old_rate != rate:
        import soxr

        stream = soxr.ResampleStream(old_rate, rate, 1)
    for samples, own_rate in pieces:
        if own_rate != old_rate:
            raise UserError(f"its sample rate changes from {old_rate} to {own_rate} Hz")
        yield stream.resample_chunk(samples) if stream else samples
    if stream:
        yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
