"""Linear maps that fit features to a model: constrained MLLR for a speaker, and MLLT for all (Gales, 1998 and 1999).

Both maximise  count * log|det A| - sum over rows i of (w_i G_i w_i' / 2 - w_i k_i'),  one row w_i at a time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import DoubleMatrix, FloatMatrix, starts_of
from mmtk.core.hmmset import Mixtures
from mmtk.core.kernel import kernel
from mmtk.core.lanes import LANES
from mmtk.features.projection import identity
from mmtk.hmm.posteriors import Shares, mix_rows

_VECTORS_AT_ONCE = 512
_SWEEPS = 10


class TransformStatistics(NamedTuple):
    occupancy: float
    scatters: np.ndarray  # G_i
    targets: np.ndarray  # k_i

    def plus(self, other: "TransformStatistics", weight: float) -> "TransformStatistics":
        return TransformStatistics(
            self.occupancy + weight * other.occupancy,
            self.scatters + weight * other.scatters,
            self.targets + weight * other.targets,
        )


def with_ones(vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([vectors, np.ones(len(vectors), vectors.dtype)])


def weighted_scatters(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column of the weights, the weighted sum of v v', where v is a vector followed by 1."""
    size, centre = vectors.shape[1] + 1, (vectors.sum(axis=0, dtype=float) / max(len(vectors), 1)).astype(np.float32)
    rows, columns = np.triu_indices(size)
    sums, products = (
        np.zeros((len(rows), weights.shape[1])),
        np.empty((_VECTORS_AT_ONCE, len(rows) + LANES), np.float32),
    )
    # About the centre, single precision is enough.
    centred, weights = np.zeros((len(vectors), size + LANES), np.float32), weights.astype(np.float32, copy=False)
    centred[:, : size - 1], centred[:, size - 1] = vectors - centre, 1
    for first in range(0, len(vectors), _VECTORS_AT_ONCE):
        part = centred[first : first + _VECTORS_AT_ONCE]
        _pair_products(part, size, products)
        sums += products[: len(part), : len(rows)].T @ weights[first : first + _VECTORS_AT_ONCE]
    scatters, shift = np.empty((weights.shape[1], size, size)), np.eye(size)
    scatters[:, rows, columns] = scatters[:, columns, rows] = sums.T
    shift[:-1, -1] = centre
    return shift @ scatters @ shift.T


@kernel
def _pair_products(vectors: FloatMatrix, size: int, products: FloatMatrix) -> int:
    """The upper triangle of each v v'. Runs are of a fixed length, for SIMD, so both matrices need spare columns."""
    for index in range(len(vectors)):
        vector, place = vectors[index], 0
        for row in range(size):
            factor = vector[row]
            for first in range(row, size, LANES):
                source, target = vector[first:], products[index, place + first - row :]
                for lane in range(LANES):
                    target[lane] = factor * source[lane]
            place += size - row
    return 0


class ConstrainedMllr:
    """A prior of `prior_frames` frames drawn from the model itself keeps a transform near the identity."""

    def __init__(self, mixtures: Mixtures, prior_frames: float, blocks: Sequence[int] = ()) -> None:
        means, precisions = mixtures.means, 1 / mixtures.variances
        self._by_gaussian = np.hstack([precisions, means * precisions])
        self._prior_frames, self._blocks = prior_frames, blocks or [means.shape[1]]
        weights = precisions * (mixtures.weights / mixtures.senone_count)[:, None]
        scatters, diagonal = weighted_scatters(means, weights), np.arange(means.shape[1])
        scatters[:, diagonal, diagonal] += weights.T.astype(float) @ mixtures.variances
        self._prior = TransformStatistics(1.0, scatters, (weights * means).T.astype(float) @ with_ones(means))

    def __call__(self, frames: np.ndarray, gaussians: Shares) -> np.ndarray:
        """The frames are those before any transform."""
        dimensions = frames.shape[1]
        if not len(gaussians.frames):
            return identity(dimensions)
        mixed = np.zeros((len(frames), 2 * dimensions), np.float32)
        mix_rows(mixed, self._by_gaussian, gaussians)
        used = np.flatnonzero(mixed[:, 0])
        frames, mixed = frames[used], mixed[used]
        statistics = TransformStatistics(
            gaussians.weights.sum(dtype=float),
            weighted_scatters(frames, mixed[:, :dimensions]),
            mixed[:, dimensions:].T.astype(float) @ with_ones(frames),
        )
        return _solve_blocks(statistics.plus(self._prior, max(self._prior_frames, 1e-3)), self._blocks)


def residual_scatters(mixtures: Mixtures, frames: np.ndarray, gaussians: Shares) -> np.ndarray:
    """The statistics of MLLT, which add up."""
    residuals = frames[gaussians.frames] - mixtures.means[gaussians.owners]
    return weighted_scatters(residuals, gaussians.weights[:, None] / mixtures.variances[gaussians.owners])[:, :-1, :-1]


def decorrelating_transform(scatters: np.ndarray, frame_count: float) -> np.ndarray:
    """MLLT: the map under which diagonal covariances lose least."""
    dimensions = len(scatters)
    linear = _solve(TransformStatistics(frame_count, scatters, np.zeros((dimensions, dimensions))))
    return np.column_stack([linear, np.zeros(dimensions)])


def block_indices(blocks: Sequence[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The rows of each block, and its columns with that of the bias."""
    starts = starts_of(list(blocks))
    rows = [np.arange(first, end) for first, end in zip(starts, starts[1:], strict=False)]
    return [(block, np.append(block, starts[-1])) for block in rows]


def _solve_blocks(statistics: TransformStatistics, blocks: Sequence[int]) -> np.ndarray:
    if len(blocks) == 1:
        return _solve(statistics)
    count, scatters, targets = statistics
    transform = np.zeros(targets.shape)
    for rows, columns in block_indices(blocks):
        part = TransformStatistics(count, scatters[np.ix_(rows, columns, columns)], targets[np.ix_(rows, columns)])
        transform[np.ix_(rows, columns)] = _solve(part)
    return transform


def _solve(statistics: TransformStatistics) -> np.ndarray:
    count, scatters, targets = statistics
    rows, columns = targets.shape
    # The small ridge is for columns that never vary.
    inverses = np.linalg.inv(scatters * (1 + 1e-9 * np.eye(columns)) + 1e-12 * np.eye(columns))
    unconstrained = np.ascontiguousarray(np.einsum("ijk,ik->ij", inverses, targets))
    transform = np.eye(rows, columns)
    _update_rows(count, inverses.reshape(-1, columns), unconstrained, transform, np.eye(rows), np.zeros((2, columns)))
    return transform if np.isfinite(transform).all() else np.eye(rows, columns)


@kernel
def _update_rows(
    count: float,
    inverses: DoubleMatrix,
    unconstrained: DoubleMatrix,
    transform: DoubleMatrix,
    cofactors: DoubleMatrix,
    spare: DoubleMatrix,
) -> int:
    """w = (alpha p + k) / G, where p is the row's cofactors. Those are kept up by the Sherman-Morrison formula."""
    rows, columns = transform.shape
    direction, old = spare[0], spare[1]
    for step in range(_SWEEPS * rows):
        i = step % rows
        for c in range(columns):
            direction[c] = 0
        for r in range(rows):
            old[r] = cofactors[i, r]
            for c in range(columns):
                direction[c] += old[r] * inverses[i * columns + r, c]
        square = linear = 0.0
        for r in range(rows):
            square, linear = square + old[r] * direction[r], linear + old[r] * unconstrained[i, r]
        alpha = (math.sqrt(linear * linear + 4 * square * count) - linear) / (2 * square)
        for c in range(columns):
            transform[i, c] = alpha * direction[c] + unconstrained[i, c]
        for j in range(rows):
            overlap = -1.0 if j == i else 0.0
            for r in range(rows):
                overlap += transform[i, r] * cofactors[j, r]
            overlap /= alpha * square + linear
            for r in range(rows):
                cofactors[j, r] -= overlap * old[r]
    return 0
