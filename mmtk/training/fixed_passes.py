"""Re-estimation and mixture growth under a fixed alignment.

Senones are then independent. So the frames are sorted by senone once, and each task takes some senones through all the
passes: it reads their frames once, and hands back only their Gaussians.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.batch.scratch import Rows
from mmtk.core.arrays import FloatMatrix, Longs, starts_of
from mmtk.core.hmmset import HmmSet, Mixtures
from mmtk.core.kernel import kernel
from mmtk.features.projection import affine
from mmtk.hmm.gaussians import prepare_gaussians
from mmtk.hmm.growth import mixture_sizes, split_mixtures
from mmtk.hmm.posteriors import Shares, accumulate_shares, share_among_gaussians, whole_frames
from mmtk.hmm.statistics import Statistics
from mmtk.hmm.update import update_mixtures, update_transitions
from mmtk.training.alignment import Alignment, Path
from mmtk.training.chunks import Chunk, even_pieces
from mmtk.training.schedule import PHONE_SMOOTHING

_FEWEST_GROUP_FRAMES, _MOST_GROUP_FRAMES, _GROUPS_WANTED = 16_000, 200_000, 12
_LEAST_OCCUPANCY = 30.0
# A senone with more, such as one of silence in a large corpus, is estimated from an even sample.
_MOST_SENONE_FRAMES = 250_000
Result = TypeVar("Result")


class Group(NamedTuple):
    """Some senones in a row, with their frames in that order."""

    senones: slice
    mixtures: Mixtures
    owners: Shares
    frames: np.ndarray
    plain: np.ndarray  # the same before speakers' transforms, if they were asked for

    def shares(self, mixtures: Mixtures) -> tuple[Shares, float]:
        return share_among_gaussians(prepare_gaussians(mixtures), self.frames, self.owners)


class Refitted(NamedTuple):
    plain: Mixtures
    per_frame: float  # the log likelihood of the adapted frames


class FixedPasses:
    def __init__(self, hmms: HmmSet, alignment: Alignment, batch: Batch, with_plain: bool = False) -> None:
        tree, count, scratch = hmms.tree, hmms.mixtures.senone_count, batch.scratch

        def sort(part: tuple[Chunk, Path]) -> tuple[list[Rows], np.ndarray]:
            assert tree is not None, "monophones have a tree that asks nothing"
            chunk, path = part
            order, plain = whole_frames(path.senones(tree)).by_owner(), chunk.plain()
            spaces = [chunk.adapted(plain), *[plain] * (with_plain and bool(chunk.transforms))]
            with scratch.keeping() as keep:
                kept = [keep(frames.take(order.frames, axis=0)) for frames in spaces]
            return kept, starts_of(np.bincount(order.owners, minlength=count))

        self._sorted, starts = zip(*batch.map(sort, alignment.parts), strict=True)
        self._batch, self._starts, self._transition_counts = batch, np.array(starts), alignment.transition_counts
        self.occupancies = np.diff(self._starts.sum(axis=0))

    def grow(
        self, hmms: HmmSet, gaussians: int, passes: int, ample: int | None = None, transform: np.ndarray | None = None
    ) -> HmmSet:
        """Grows by equal factors, and leaves the last third of the passes for settling.

        A rough model needs no more than `ample` frames for each Gaussian.
        """
        first_size = len(hmms.mixtures.weights)
        factor = gaussians / first_size
        # A step can at most double a mixture.
        steps = max(2 * passes // 3, math.ceil(math.log2(factor))) if factor > 1 else 0
        totals = [round(first_size * factor ** ((step + 1) / steps)) for step in range(steps)]
        sizes = mixture_sizes(self.occupancies, totals, _LEAST_OCCUPANCY)

        def train(group: Group) -> Mixtures:
            mixtures = group.mixtures
            for index in range(max(passes, steps + 1)):
                mixtures, occupancies = _estimated(mixtures, group.frames, group.shares(mixtures)[0])
                if index < steps:
                    mixtures = split_mixtures(mixtures, occupancies, sizes[index][group.senones], _LEAST_OCCUPANCY)
            return mixtures

        wanted = ample * (sizes[-1] if steps else np.diff(hmms.mixtures.starts)) if ample else self.occupancies
        return hmms._replace(
            mixtures=_joined(list(self.each(train, hmms.mixtures, wanted, transform))),
            topology=update_transitions(hmms.topology, self._transition_counts, PHONE_SMOOTHING.transitions),
        )

    def refit(self, hmms: HmmSet) -> Refitted:
        """The same Gaussians, estimated from the frames as they were before the speakers' transforms."""

        def estimate(group: Group) -> tuple[Mixtures, float, int]:
            shares, log_likelihood = group.shares(group.mixtures)
            plain = (
                group.mixtures if group.plain is group.frames else _estimated(group.mixtures, group.plain, shares)[0]
            )
            return plain, log_likelihood, len(group.frames)

        parts, scores, frames = zip(*self.each(estimate, hmms.mixtures, self.occupancies, with_plain=True), strict=True)
        return Refitted(_joined(list(parts)), sum(scores) / sum(frames))

    def each(
        self,
        function: Callable[[Group], Result],
        mixtures: Mixtures,
        wanted: np.ndarray,
        transform: np.ndarray | None = None,
        with_plain: bool = False,
    ) -> Iterator[Result]:
        """Each senone brings an even sample of no more than its `wanted` frames."""
        wanted = np.minimum(np.minimum(wanted, self.occupancies), _MOST_SENONE_FRAMES).astype(np.int64)
        chunks, spaces = self._sorted, range(len(self._sorted[0]) if with_plain else 1)

        def run(item: tuple[slice, Mixtures, np.ndarray]) -> Result:
            senones, own, bounds = item
            frames = [_gathered([kept[space] for kept in chunks], bounds, wanted[senones]) for space in spaces]
            frames = frames if transform is None else [affine(transform, space) for space in frames]
            owners = whole_frames(np.repeat(np.arange(own.senone_count), wanted[senones]))
            return function(Group(senones, own, owners, frames[0], frames[-1]))

        size = np.clip(wanted.sum() / _GROUPS_WANTED, _FEWEST_GROUP_FRAMES, _MOST_GROUP_FRAMES)
        groups = even_pieces(np.append(0, np.cumsum(wanted)), size)
        return self._batch.map(run, [(s, _part(mixtures, s), self._starts[:, s.start : s.stop + 1]) for s in groups])


def _estimated(mixtures: Mixtures, frames: np.ndarray, shares: Shares) -> tuple[Mixtures, np.ndarray]:
    shape = mixtures.means.shape
    statistics = Statistics(np.zeros(shape[0]), np.zeros(shape), np.zeros(shape), np.zeros(0))
    accumulate_shares(statistics, mixtures.means, frames, shares)
    return update_mixtures(mixtures, statistics, PHONE_SMOOTHING.variance), statistics.occupancies


def _gathered(chunks: list[Rows], bounds: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`bounds` is chunks by senones: where each senone's frames start."""
    counts = np.diff(bounds).astype(np.int64)
    taken = np.diff(np.cumsum(counts, axis=0) * wanted // np.maximum(counts.sum(axis=0), 1), axis=0, prepend=0)
    frames, places = np.empty((wanted.sum(), chunks[0].shape[1]), np.float32), np.cumsum(wanted) - wanted
    for index in np.flatnonzero(taken.any(axis=1)).tolist():
        rows = np.asarray(chunks[index][bounds[index, 0] : bounds[index, -1]])
        _deal(rows, counts[index], taken[index], places, frames)
    return frames


@kernel
def _deal(rows: FloatMatrix, counts: Longs, taken: Longs, places: Longs, frames: FloatMatrix) -> int:
    first = 0
    for senone in range(len(counts)):
        for index in range(taken[senone]):
            source, target = rows[first + index * counts[senone] // taken[senone]], frames[places[senone] + index]
            for column in range(len(source)):
                target[column] = source[column]
        places[senone] += taken[senone]
        first += counts[senone]
    return 0


def _part(mixtures: Mixtures, senones: slice) -> Mixtures:
    """For one stream, without ties."""
    starts = mixtures.starts[senones.start : senones.stop + 1]
    arrays = (array[starts[0] : starts[-1]] for array in (mixtures.weights, mixtures.means, mixtures.variances))
    return _like(mixtures, np.diff(starts), *arrays)


def _joined(parts: list[Mixtures]) -> Mixtures:
    columns = zip(*((np.diff(part.starts), part.weights, part.means, part.variances) for part in parts), strict=True)
    return _like(parts[0], *map(np.concatenate, columns))


def _like(
    model: Mixtures, sizes: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> Mixtures:
    own, ones = np.arange(len(weights), dtype=np.int32), np.ones((len(sizes), 1), np.float32)
    return Mixtures(
        model.stream_widths, ones, starts_of(sizes), weights, means, variances, own, own, model.variance_floors
    )
