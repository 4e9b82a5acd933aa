"""Log likelihoods of Gaussian mixtures, computed on demand for sixteen frames at a time."""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import FloatMatrix, Floats, Index, Ints, Longs, starts_of
from mmtk.core.hmmset import Mixtures
from mmtk.core.kernel import helper
from mmtk.core.lanes import LANES, Lanes, exp, lane_rows, load, log, maximum, splat, store

# Dimensions are taken four at a time, into two sums: one would make each multiply-add wait, and four spill registers.
_UNROLL = 4
_IMPOSSIBLE = -1e30


class Gaussians(NamedTuple):
    """log(weight * N(x)) = constant - sum((x * scale + shift)^2). Columns past a stream's width are zero.

    With no columns at all, the frames themselves are the senones' scores, as a neural model gave them.
    """

    stream_starts: Ints
    stream_weights: FloatMatrix
    starts: Ints
    constants: Floats
    scales: FloatMatrix
    shifts: FloatMatrix


class Block(NamedTuple):
    """One thread's current frames, and the senones' scores for them."""

    frames: FloatMatrix  # dimensions by lanes
    scores: FloatMatrix  # senones by lanes
    components: FloatMatrix  # the weighted log likelihoods of the last mixture scored
    scored_in: Longs  # for each senone, the block in which it was last scored
    number: Longs
    wanted: Ints  # room for a list of senones
    lanes: Ints  # and for two of lanes


def prepare_gaussians(mixtures: Mixtures) -> Gaussians:
    count, width = mixtures.means.shape
    used = np.arange(width) < mixtures.stream_widths[mixtures.streams, None]
    scales, shifts = np.zeros((2, count, -(-width // _UNROLL) * _UNROLL), np.float32)
    scales[:, :width] = used * np.sqrt(0.5 / mixtures.variances)
    shifts[:, :width] = -mixtures.means * scales[:, :width]
    log_volumes = (used * np.log(2 * np.pi * mixtures.variances)).sum(axis=1, dtype=float)
    constants = np.log(np.maximum(mixtures.weights, 1e-30)) - log_volumes / 2
    return Gaussians(
        starts_of(mixtures.stream_widths),
        mixtures.stream_weights,
        mixtures.starts,
        constants.astype(np.float32),
        scales,
        shifts,
    )


def new_block(gaussians: Gaussians) -> Block:
    senone_count = len(gaussians.stream_weights)
    return Block(
        lane_rows(int(gaussians.stream_starts[-1]) + _UNROLL),
        lane_rows(senone_count),
        lane_rows(int(np.diff(gaussians.starts).max())),
        np.zeros(senone_count, np.int64),
        np.zeros(1, np.int64),
        np.zeros(senone_count, np.int32),
        np.zeros(2 * LANES, np.int32),
    )


def check_frames(gaussians: Gaussians, frames: np.ndarray) -> None:
    if frames.shape[1] != gaussians.stream_starts[-1]:
        raise ValueError(f"frames of {frames.shape[1]} dimensions do not fit the model")


@helper
def load_block(block: Block, frames: FloatMatrix, first: int) -> None:
    for lane in range(min(LANES, len(frames) - first)):
        frame = frames[first + lane]
        for dimension in range(len(frame)):
            block.frames[dimension, lane] = frame[dimension]
    block.number[0] += 1


@helper
def senone_score(gaussians: Gaussians, block: Block, senone: Index, lane: int) -> float:
    if block.scored_in[senone] != block.number[0]:
        block.scored_in[senone] = block.number[0]
        _score_senone(gaussians, block, senone)
    return block.scores[senone, lane]


@helper
def score_senones(gaussians: Gaussians, block: Block, senones: Ints, nodes: Ints) -> None:
    """Fills `block.scores` for the nodes' senones. The loops stay apart, so that each keeps its values in registers."""
    number, count = block.number[0], 0
    for node in nodes:
        senone = np.uint32(senones[np.uint32(node)])
        if block.scored_in[senone] != number:
            block.scored_in[senone], block.wanted[np.uint32(count)] = number, senone
            count += 1
    for i in range(count):
        _score_senone(gaussians, block, np.uint32(block.wanted[i]))


@helper
def _score_senone(gaussians: Gaussians, block: Block, senone: Index) -> None:
    are_stored = gaussians.scales.shape[1] == 0
    total = load(block.frames, senone) if are_stored else splat(0.0)
    for stream in range(0 if are_stored else len(gaussians.stream_starts) - 1):
        total += mixture_score(gaussians, block, senone, stream) * gaussians.stream_weights[senone, stream]
    store(block.scores, senone, total)


@helper
def mixture_score(gaussians: Gaussians, block: Block, senone: Index, stream: int) -> Lanes:
    mixture = senone * (len(gaussians.stream_starts) - 1) + stream
    first, count = gaussians.starts[mixture], gaussians.starts[mixture + 1] - gaussians.starts[mixture]
    offset = gaussians.stream_starts[stream]
    groups = (gaussians.stream_starts[stream + 1] - offset + _UNROLL - 1) // _UNROLL
    best = splat(_IMPOSSIBLE)
    for component in range(count):
        scales, shifts = gaussians.scales[first + component], gaussians.shifts[first + component]
        even = odd = splat(0.0)
        for group in range(groups):
            d = _UNROLL * group
            z0 = load(block.frames, offset + d) * scales[d] + shifts[d]
            z1 = load(block.frames, offset + d + 1) * scales[d + 1] + shifts[d + 1]
            z2 = load(block.frames, offset + d + 2) * scales[d + 2] + shifts[d + 2]
            z3 = load(block.frames, offset + d + 3) * scales[d + 3] + shifts[d + 3]
            even, odd = even + z0 * z0 + z2 * z2, odd + z1 * z1 + z3 * z3
        score = gaussians.constants[first + component] - (even + odd)
        store(block.components, component, score)
        best = maximum(score, best)
    if count == 1:
        return best
    total = splat(0.0)
    for component in range(count):
        total += exp(load(block.components, component) - best)
    return best + log(total)
