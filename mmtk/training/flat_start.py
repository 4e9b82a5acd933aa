"""The first model: every state has the mean and variance of all the data, but silence those of its quiet frames."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.arrays import starts_of
from mmtk.core.hmmset import HmmSet, make_topology, single_gaussians
from mmtk.recogniser.front_end import FrontEnd
from mmtk.training.chunks import Chunk, split_corpus
from mmtk.training.corpus import Example
from mmtk.training.moments import Moments, moments_of, pooled, variance_floors

_QUIET_SHARE = 0.1
_JUMP_SHARE = 0.25


class Shape(NamedTuple):
    states: int
    frames_per_state: float
    is_silence: bool = False
    topology: str = "left-to-right"  # or "skip" or "ergodic"


def flat_start(
    shapes: Mapping[str, Shape], examples: list[Example], front_end: FrontEnd, floor_share: float, batch: Batch
) -> HmmSet:
    def measure(chunk: Chunk) -> tuple[Moments, Moments]:
        frames = chunk.plain()
        quiet = np.concatenate([_quiet_frames(frames[rows], front_end) for rows in chunk.examples])
        return moments_of(frames), moments_of(quiet)

    measured = batch.map(measure, [chunk for chunk, _ in split_corpus(examples)])
    (mean, variance), quiet = (pooled(parts)[1:] for parts in zip(*measured, strict=True))
    floors = variance_floors(mean, variance, floor_share)
    rows = [quiet if shape.is_silence else (mean, variance) for shape in shapes.values() for _ in range(shape.states)]
    mixtures = single_gaussians(np.array([row[0] for row in rows]), np.array([row[1] for row in rows]), floors)
    senones = np.split(np.arange(len(rows)), starts_of([shape.states for shape in shapes.values()])[1:-1])
    units = list(range(len(shapes)))
    topology = make_topology([part.tolist() for part in senones], units, list(map(_transitions, shapes.values())))
    return HmmSet(front_end.kind, mixtures, topology, list(shapes), dict(zip(shapes, units, strict=True)))


def segment_evenly(hmms: HmmSet, examples: list[Example]) -> HmmSet:
    """From a flat start: each state takes the mean of its equal share of the examples that are one HMM long."""
    mixtures, senones = hmms.mixtures, {name: hmms.topology.senones_of(unit) for name, unit in hmms.units.items()}
    sums, counts = np.zeros(mixtures.means.shape), np.zeros((len(mixtures.means), 1))
    for example in examples:
        own = senones.get(example.words[0], ()) if len(example.words) == 1 else ()
        if 0 < len(own) <= len(example.frames):
            cuts = np.arange(len(own) + 1) * len(example.frames) // len(own)
            sums[own] += np.add.reduceat(np.asarray(example.frames), cuts[:-1])
            counts[own, 0] += np.diff(cuts)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), mixtures.means)
    return hmms._replace(mixtures=mixtures._replace(means=means.astype(np.float32)))


def loudness(frames: np.ndarray, front_end: FrontEnd) -> np.ndarray | None:
    """Something that rises with the log energy of each frame, if the features have it."""
    kind = front_end.kind
    width = (front_end.dimensions + kind.has("N")) // (1 + kind.derivative_count)
    if kind.energy_count and not kind.has("N"):
        return frames[:, width - 1]
    return frames[:, :width].mean(axis=1) if kind.base in ("FBANK", "MELSPEC") else None


def _quiet_frames(frames: np.ndarray, front_end: FrontEnd) -> np.ndarray:
    """Without a measure of loudness, the two ends of the recording stand in."""
    count = max(1, round(_QUIET_SHARE * len(frames)))
    levels = loudness(frames, front_end)
    return frames[np.arange(-count // 2, count // 2) if levels is None else np.argsort(levels, kind="stable")[:count]]


def _transitions(shape: Shape) -> np.ndarray:
    """Silence has no set course, so its states may also be skipped and returned to."""
    size, leave = shape.states + 2, 1 / max(shape.frames_per_state, 1.25)
    matrix = (1 - leave) * np.eye(size) + leave * np.eye(size, k=1)
    matrix[0], matrix[-1] = np.eye(size)[1], 0
    if shape.is_silence and shape.states > 2:
        matrix[1:-1, 2:-1] += leave / shape.states
    elif shape.topology == "skip" and not shape.is_silence:
        matrix[1:-1] += _JUMP_SHARE * leave * np.eye(size, k=2)[1:-1]
    elif shape.topology == "ergodic" and not shape.is_silence:
        matrix[0, 1:-1] += _JUMP_SHARE / shape.states
        matrix[1:-1, 1:] += _JUMP_SHARE * leave / shape.states
    matrix[:-1] /= matrix[:-1].sum(axis=1, keepdims=True)
    return matrix
