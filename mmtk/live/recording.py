"""The streams of a Lab Streaming Layer recording as audio, tables and labels that all count from one moment."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, listing
from mmtk.core.gaze import GAP_STEPS, usual_step
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import HIGHEST_SAMPLE_RATE, LOWEST_SAMPLE_RATE, Audio, check_values
from mmtk.core.transcription import Label
from mmtk.formats.xdf import Stream, read_xdf

# Filling the gaps of a stream may add this many times its values, and this many in any case.
_MOST_GROWTH, _ALWAYS_ADDED = 20, 50_000_000


class Table(NamedTuple):
    headings: list[str]
    times: np.ndarray  # in seconds
    values: np.ndarray  # NaN is missing


Content = Audio | Table | list[Label]


class Recording:
    """Time 0 is the first sample of the stream `zero`, or else of the audio, or else of all."""

    def __init__(self, path: str, zero: str | None, warn: Callable[[str], None]) -> None:
        self.path, self._warn = path, warn
        self.streams: dict[str, Stream] = {}
        seen = Counter[str]()
        for stream in read_xdf(path, warn):
            name = re.sub(r"[^\w-]+", "_", stream.name).strip("_")[:100] or "stream"
            if not len(stream.times):
                warn(f"{path}: the stream {name} is empty")
                continue
            while name.casefold() in seen:
                seen[name.casefold()] += 1
                name = f"{name}-{seen[name.casefold()]}"
            seen[name.casefold()], self.streams[name] = 1, stream
        if not self.streams:
            raise UserError("holds no samples", path=path)
        every = list(self.streams.values())
        firsts = [self.streams[self.find(zero)]] if zero else list(filter(_is_audio, every))[:1] or every
        self._zero = min(float(stream.times[0]) for stream in firsts)

    def find(self, wanted: str | None) -> str:
        """By its name or its type, in any case. Without either: the only stream, or the only audio."""
        word = (wanted or "audio").casefold()
        named = [name for name, stream in self.streams.items() if word in (name.casefold(), stream.name.casefold())]
        found = named or [name for name, stream in self.streams.items() if stream.kind.casefold() == word]
        found = list(self.streams) if not wanted and len(self.streams) == 1 else found
        if len(found) != 1:
            cause = f"has {len(found) or 'no'} streams that are named or of the type {wanted or 'Audio'!r}"
            raise UserError(cause, path=self.path, remedy=f"name one of {listing(self.streams)}")
        return found[0]

    def content(self, name: str) -> Content:
        stream = self.streams[name]
        times = stream.times - self._zero
        step = usual_step(times) if stream.rate else 0.0
        early = int(np.searchsorted(times, -step / 2))
        if early:
            self._warn(f"{self.path}: left out {early:,} samples of {name} from the {-times[0]:.3f} s before time 0")
        times, values = times[early:], stream.values[early:]
        if values.dtype == object:
            marks = zip(np.rint(times.clip(0) * TICKS_PER_SECOND).tolist(), map(" ".join, values.tolist()), strict=True)
            return [Label(text.strip(), int(time), int(time)) for time, text in marks if text.strip()]
        try:
            if _is_audio(stream):
                return _audio(times, values, round(stream.rate))
            values = values.astype(np.result_type(values.dtype, np.float32))
            if not step:
                return Table(stream.channels, times, values)
            even = _on_grid(times, values, step, np.nan)
            return Table(stream.channels, np.arange(len(even)) * step, even)
        except UserError as error:
            raise UserError(f"{name}: {error.cause}", path=self.path) from None


def _is_audio(stream: Stream) -> bool:
    return stream.kind.casefold() == "audio" and LOWEST_SAMPLE_RATE <= stream.rate <= HIGHEST_SAMPLE_RATE


def _audio(times: np.ndarray, values: np.ndarray, rate: int) -> Audio:
    """Where the sound card's clock drifts, a sample is dropped or repeated now and then."""
    check_values(values)
    full_scale = 1.0 if values.dtype.kind == "f" else np.iinfo(values.dtype).max + 1.0
    samples = values.mean(axis=1, dtype=np.float32, keepdims=True) * np.float32(32768 / full_scale)
    return Audio(_on_grid(times, samples, 1 / rate, 0.0)[:, 0], rate)


def _on_grid(times: np.ndarray, values: np.ndarray, step: float, filling: float) -> np.ndarray:
    """At each step from time 0, the nearest sample, if one is near."""
    if not len(times):
        return values
    if times[-1] / step * values.shape[1] > _MOST_GROWTH * values.size + _ALWAYS_ADDED:
        raise UserError(f"its {len(times):,} samples are spread over {times[-1]:,.0f} s, so its clock must be wrong")
    grid = np.arange(round(times[-1] / step) + 1) * step
    nearest = np.searchsorted((times[:-1] + times[1:]) / 2, grid)
    is_near = (abs(times[nearest] - grid) <= GAP_STEPS / 2 * step) & (grid >= times[0] - step / 2)
    return np.where(is_near[:, None], values[nearest], values.dtype.type(filling))
