"""Tracks: frames by dimensions, at a fixed period."""

from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.kinds import USER, Kind

# Squares of values up to this size, over any variance that training allows, still fit a 32-bit float.
LARGEST_VALUE = 1e12
MOST_DIMENSIONS = 8191
# Frames a second. HTK's files hold no slower rate.
LOWEST_FRAME_RATE, HIGHEST_FRAME_RATE = 0.005, 1e6
LOWEST_SAMPLE_RATE, HIGHEST_SAMPLE_RATE = 100, 768_000


class Track(NamedTuple):
    frames: np.ndarray
    period: int
    kind: Kind = USER

    @property
    def dimensions(self) -> int:
        return int(self.frames.shape[1])

    @property
    def duration(self) -> int:
        return len(self.frames) * self.period

    def between(self, start: int, end: int) -> np.ndarray:
        """The frames of an interval: at least one, if the interval starts inside the track."""
        if start >= self.duration:
            raise UserError(
                f"the segment {start} {end} starts after the end of the recording ({self.duration})",
                remedy="label times are in units of 100 ns",
            )
        first = min((start + self.period // 2) // self.period, len(self.frames) - 1)
        return self.frames[first : max(first + 1, (end + self.period // 2) // self.period)]


class Audio(NamedTuple):
    """One channel of samples, as floats on the scale of 16-bit integers."""

    samples: np.ndarray
    rate: int


def check_values(values: np.ndarray, first_frame: int = 0) -> None:
    """Refuses NaN, infinity and absurd sizes, so that no kernel meets them."""
    # The sum of squares settles the usual case in one quick pass.
    if np.vdot(values, values) <= LARGEST_VALUE**2 and values.dtype.kind == "f":
        return
    if values.size and not (values.min() >= -LARGEST_VALUE and values.max() <= LARGEST_VALUE):
        where = np.argwhere(~(np.abs(values) <= LARGEST_VALUE))[0]
        raise UserError(
            f"frame {first_frame + where[0]} holds the value {values[tuple(where)]}",
            remedy=f"values must be numbers no larger than {LARGEST_VALUE:g}",
        )


def checked_rate(rate: float) -> float:
    if not LOWEST_FRAME_RATE <= rate <= HIGHEST_FRAME_RATE:
        raise UserError(f"its rate of {rate:g} frames a second is impossible", remedy="check the unit of its times")
    return rate


def check_sample_rate(rate: int) -> None:
    if not LOWEST_SAMPLE_RATE <= rate <= HIGHEST_SAMPLE_RATE:
        raise UserError(f"its sample rate of {rate} Hz is outside {LOWEST_SAMPLE_RATE} to {HIGHEST_SAMPLE_RATE}")
