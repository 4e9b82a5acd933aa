"""Affine maps of frames, which may look at their neighbours too."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_FRAMES_AT_ONCE = 1 << 14


class Projection(NamedTuple):
    """Takes the first `width` columns of a frame and of `context` frames on each side. The last column is a bias."""

    matrix: np.ndarray
    width: int
    context: int

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return affine(self.matrix, spliced(frames[:, : self.width], self.context))

    def then(self, transform: np.ndarray) -> "Projection":
        extended = np.vstack([self.matrix, np.eye(1, self.matrix.shape[1], self.matrix.shape[1] - 1)])
        return self._replace(matrix=(transform @ extended).astype(np.float32))


def identity(dimensions: int) -> np.ndarray:
    return np.eye(dimensions, dimensions + 1)


def affine(matrix: np.ndarray, frames: np.ndarray) -> np.ndarray:
    linear = matrix[:, :-1].T.astype(np.float32)
    mapped = np.empty((len(frames), len(matrix)), np.float32)
    for first in range(0, len(frames), _FRAMES_AT_ONCE):
        rows = slice(first, first + _FRAMES_AT_ONCE)
        np.matmul(np.ascontiguousarray(frames[rows]), linear, out=mapped[rows])
    mapped += matrix[:, -1].astype(np.float32)
    return mapped


def spliced(frames: np.ndarray, context: int) -> np.ndarray:
    """A view. The first and last frames repeat."""
    if not context:
        return frames
    padded = np.concatenate([frames[:1]] * context + [frames] + [frames[-1:]] * context)
    return sliding_window_view(padded.ravel(), (2 * context + 1) * frames.shape[1])[:: frames.shape[1]]


def discriminant_axes(total: np.ndarray, between: np.ndarray, count: int) -> np.ndarray:
    """Linear discriminant analysis of two covariances. Within a class, the result has unit variance."""
    values, vectors = np.linalg.eigh(total - between)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-8 * values.max()))
    return (whitening @ np.linalg.eigh(whitening.T @ between @ whitening)[1][:, ::-1][:, :count]).T
