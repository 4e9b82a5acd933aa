"""Sufficient statistics for re-estimation. Those of separate utterances add up."""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import DoubleMatrix, Doubles, FloatMatrix
from mmtk.core.hmmset import HmmSet
from mmtk.core.kernel import helper
from mmtk.core.lanes import LANES, exp, load, store
from mmtk.hmm.gaussians import Block, Gaussians, mixture_score

SMALLEST_POSTERIOR = 1e-5


class Statistics(NamedTuple):
    """Moments are taken about each Gaussian's current mean, so that a large offset costs no precision."""

    occupancies: Doubles
    first_moments: DoubleMatrix
    second_moments: DoubleMatrix
    transition_counts: Doubles

    def add(self, other: "Statistics", weight: float = 1) -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine += theirs if weight == 1 else weight * theirs


def empty_statistics(hmms: HmmSet, transitions_only: bool = False) -> Statistics:
    shape = (0, 0) if transitions_only else hmms.mixtures.means.shape
    return Statistics(np.zeros(shape[0]), np.zeros(shape), np.zeros(shape), np.zeros(len(hmms.topology.probabilities)))


@helper
def accumulate_senone(
    statistics: Statistics,
    gaussians: Gaussians,
    means: FloatMatrix,
    block: Block,
    frames: FloatMatrix,
    senone: int,
    occupancies: FloatMatrix,
) -> None:
    """Shares a senone's occupancy of the loaded block, which starts at `frames[0]`, among its Gaussians."""
    stream_count = len(gaussians.stream_starts) - 1
    occupied, chosen, occupied_count = block.lanes[:LANES], block.lanes[LANES:], 0
    for lane in range(min(LANES, len(frames))):
        occupied[np.uint32(occupied_count)] = lane
        occupied_count += occupancies[senone, lane] > 0
    for stream in range(stream_count):
        total = mixture_score(gaussians, block, senone, stream)
        first = gaussians.starts[senone * stream_count + stream]
        offset = gaussians.stream_starts[stream]
        width = gaussians.stream_starts[stream + 1] - offset
        for component in range(gaussians.starts[senone * stream_count + stream + 1] - first):
            posteriors = exp(load(block.components, component) - total) * load(occupancies, senone)
            store(block.components, component, posteriors)
            gaussian = first + component
            mean = means[gaussian]
            sums, squares = statistics.first_moments[gaussian], statistics.second_moments[gaussian]
            count, shares = 0, block.components[component]
            for i in range(occupied_count):
                chosen[np.uint32(count)] = lane = occupied[i]
                count += shares[np.uint32(lane)] > np.float32(SMALLEST_POSTERIOR)
            # Two frames at a time halve the loads and stores of the sums. An odd one out is paired with no weight.
            for i in range(0, count, 2):
                first_lane, other = np.uint32(chosen[i]), np.uint32(chosen[min(i + 1, count - 1)])
                weight, other_weight = np.float64(shares[first_lane]), np.float64(shares[other]) * (other != first_lane)
                statistics.occupancies[gaussian] += weight + other_weight
                frame, other_frame = frames[first_lane, offset:], frames[other, offset:]
                for d in range(width):
                    one, two = np.float64(frame[d] - mean[d]), np.float64(other_frame[d] - mean[d])
                    sums[d] += weight * one + other_weight * two
                    squares[d] += weight * one * one + other_weight * two * two
