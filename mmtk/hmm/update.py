"""New parameters from statistics. Whatever the data never reached keeps its old values."""

from typing import NamedTuple

import numpy as np

from mmtk.core.hmmset import SMALLEST_VARIANCE, HmmSet, Mixtures, Topology
from mmtk.hmm.statistics import Statistics

_SMALLEST_OCCUPANCY = 1e-4
# A transition that the data did not use stays possible.
_SMALLEST_TRANSITION = 1e-6


class Smoothing(NamedTuple):
    """Priors, in frames. With none, the update is plain maximum likelihood."""

    variance: float = 0.0  # draws each variance towards that of its whole mixture
    transitions: float = 0.0


def update(hmms: HmmSet, statistics: Statistics, smoothing: Smoothing) -> HmmSet:
    return hmms._replace(
        mixtures=update_mixtures(hmms.mixtures, statistics, smoothing.variance),
        topology=update_transitions(hmms.topology, statistics.transition_counts, smoothing.transitions),
    )


def _pooled(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, the sum over all rows of its group."""
    if np.array_equal(groups, np.arange(len(groups))):
        return values
    order = np.argsort(groups, kind="stable")
    present, firsts = np.unique(groups[order], return_index=True)
    return np.add.reduceat(values[order], firsts)[np.searchsorted(present, groups)]


def _ratio(totals: np.ndarray, occupancies: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
    return np.where(occupancies > _SMALLEST_OCCUPANCY, totals / np.maximum(occupancies, _SMALLEST_OCCUPANCY), otherwise)


def update_mixtures(mixtures: Mixtures, statistics: Statistics, variance_prior: float) -> Mixtures:
    occupancies, sums = np.maximum(statistics.occupancies, 0)[:, None], statistics.first_moments
    owners = mixtures.owners
    steps = _ratio(_pooled(sums, mixtures.mean_ties), _pooled(occupancies, mixtures.mean_ties), 0.0)
    scatter = statistics.second_moments - steps * (2 * sums - occupancies * steps)
    mixture_occupancies = _pooled(occupancies, owners)
    tied_scatter = _pooled(scatter, mixtures.variance_ties)
    tied_occupancies = _pooled(occupancies, mixtures.variance_ties)
    if variance_prior:
        typical = _ratio(_pooled(scatter, owners), mixture_occupancies, mixtures.variances)
        tied_scatter, tied_occupancies = tied_scatter + variance_prior * typical, tied_occupancies + variance_prior
    floors = np.maximum(mixtures.variance_floors[mixtures.streams], SMALLEST_VARIANCE)
    variances = _ratio(np.maximum(tied_scatter, floors * tied_occupancies), tied_occupancies, mixtures.variances)
    return mixtures._replace(
        weights=_ratio(occupancies, mixture_occupancies, mixtures.weights[:, None]).ravel().astype(np.float32),
        means=(mixtures.means + steps).astype(np.float32),
        variances=variances.astype(np.float32),
    )


def update_transitions(topology: Topology, counts: np.ndarray, prior: float) -> Topology:
    row_lengths = np.repeat(topology.matrix_sizes, topology.matrix_sizes)
    rows = np.repeat(np.arange(len(row_lengths)), row_lengths)
    counts, possible = np.maximum(counts, 0), topology.probabilities > 0
    totals = np.bincount(rows, counts)[rows]
    smoothed = possible * np.maximum(counts + prior, _SMALLEST_TRANSITION * totals)
    estimates = _ratio(smoothed, np.bincount(rows, smoothed)[rows], 0.0)
    probabilities = np.where(totals > _SMALLEST_OCCUPANCY, estimates, topology.probabilities)
    return topology._replace(probabilities=probabilities.astype(np.float32))
