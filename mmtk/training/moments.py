"""The mean and variance of all the data, from those of its parts, and the variance floors that follow."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mmtk.hmm.posteriors import moments_by_owner, whole_frames

PHONE_FLOOR_SHARE = 0.01  # of the variance of all the data
_SMALLEST_FLOOR = 1e-10


class Moments(NamedTuple):
    frames: float
    mean: np.ndarray
    variance: np.ndarray


def moments_of(frames: np.ndarray) -> Moments:
    origin, everyone = frames[len(frames) // 2], whole_frames(np.zeros(len(frames), np.int32))
    _, (sums,), (squares,), _ = moments_by_owner(np.ascontiguousarray(frames, np.float32), everyone, 1, origin)
    return Moments(len(frames), origin + sums / len(frames), squares / len(frames) - (sums / len(frames)) ** 2)


def pooled(parts: Iterable[Moments]) -> Moments:
    counts, means, variances = map(np.array, zip(*parts, strict=True))
    mean = counts @ means / counts.sum()
    return Moments(counts.sum(), mean, counts @ (variances + (means - mean) ** 2) / counts.sum())


def variance_floors(mean: np.ndarray, variance: np.ndarray, share: float) -> np.ndarray:
    """A column that never varied says nothing, so its floor is wide enough that it cannot drown the others later."""
    varies = variance > 1e-12 * mean**2
    return np.where(varies, np.maximum(share * variance, _SMALLEST_FLOOR), np.maximum(mean**2, 1))
