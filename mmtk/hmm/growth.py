"""Grows mixtures by splitting Gaussians, giving more of them to the senones with more data."""

import numpy as np

from mmtk.core.arrays import ragged_ranges, starts_of
from mmtk.core.hmmset import Mixtures

# As in Kaldi, shares follow a small power of occupancy, so that silence does not take most Gaussians.
_SHARE_POWER = 0.25
_SPLIT_DEVIATIONS = 0.2
_MOST_GAUSSIANS = 2048


def split_mixtures(mixtures: Mixtures, occupancies: np.ndarray, sizes: np.ndarray, least_occupancy: float) -> Mixtures:
    """Aims at these sizes, and drops Gaussians with far less than `least_occupancy` frames. Ties between them end."""
    owners = mixtures.owners
    order = np.lexsort((-occupancies, owners))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - mixtures.starts[owners]
    kept = (ranks == 0) | (occupancies >= least_occupancy / 4)
    # Only once for each Gaussian: its halves must move apart before they are split again.
    split = kept & (ranks < (sizes - np.bincount(owners, kept))[owners])
    origins = np.repeat(np.arange(len(order)), kept.astype(int) + split)
    sides = np.where(np.diff(origins, prepend=-1) > 0, 1, -1) * split[origins]
    weights = np.maximum(mixtures.weights / (1 + split), 1e-30)[origins]
    steps = _SPLIT_DEVIATIONS * sides[:, None] * np.sqrt(mixtures.variances[origins])
    untied = np.arange(len(origins), dtype=np.int32)
    return mixtures._replace(
        starts=starts_of(np.bincount(owners[origins])),
        weights=(weights / np.bincount(owners[origins], weights)[owners[origins]]).astype(np.float32),
        means=(mixtures.means[origins] + steps).astype(np.float32),
        variances=mixtures.variances[origins],
        mean_ties=untied,
        variance_ties=untied,
    )


def mixture_sizes(occupancies: np.ndarray, totals: list[int], least_occupancy: float) -> list[np.ndarray]:
    """For each total. Each further Gaussian goes to the mixture with the largest share for each that it has."""
    shares = np.maximum(occupancies, 0) ** _SHARE_POWER
    room = np.clip(occupancies // least_occupancy - 1, 0, _MOST_GAUSSIANS - 1).astype(int)
    held, mixtures = ragged_ranges(np.ones(len(room), int), np.minimum(room, max(totals, default=0)))
    granted = mixtures[np.argsort(-shares[mixtures] / held, kind="stable")]
    return [1 + np.bincount(granted[: max(0, total - len(room))], minlength=len(room)) for total in totals]
