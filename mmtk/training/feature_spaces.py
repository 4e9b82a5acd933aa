"""The feature spaces of triphone training: a discriminant projection for all, and a transform for each speaker."""

from collections.abc import Sequence

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.arrays import ragged_ranges
from mmtk.core.hmmset import HmmSet
from mmtk.features.projection import Projection, affine, discriminant_axes, spliced
from mmtk.hmm.feature_transforms import ConstrainedMllr, decorrelating_transform, residual_scatters
from mmtk.hmm.gaussians import prepare_gaussians
from mmtk.hmm.posteriors import moments_by_owner, share_among_gaussians, whole_frames
from mmtk.recogniser.adaptation import CMLLR_PRIOR_FRAMES
from mmtk.training.alignment import Alignment, Path
from mmtk.training.chunks import Chunk
from mmtk.training.fixed_passes import FixedPasses, Group

_CONTEXT, _DIMENSIONS = 4, 40
# Estimates from more frames than these hardly differ.
_MOST_LDA_FRAMES, _MOST_MLLT_FRAMES, _MOST_SPEAKER_FRAMES = 300_000, 60_000, 20_000
_ENOUGH_SPEAKER_FRAMES = 3000


def discriminant_projection(hmms: HmmSet, alignment: Alignment, width: int, batch: Batch) -> Projection:
    """Tells the senones of speech apart by the static features around each frame."""
    tree, senone_count, share = hmms.tree, hmms.mixtures.senone_count, _MOST_LDA_FRAMES / alignment.length
    # About a point among the data, single precision is enough.
    origin = np.tile(hmms.mixtures.means[:, :width].mean(axis=0), 2 * _CONTEXT + 1)

    def measure(part: tuple[Chunk, Path]) -> tuple[np.ndarray, np.ndarray]:
        assert tree is not None, "every model here has one"
        chunk, senones = part[0], part[1].senones(tree, speech_only=True)
        rows = _thinned(np.flatnonzero(senones >= 0), round(share * chunk.length))
        vectors = spliced(chunk.plain()[:, :width], _CONTEXT)[rows] - origin
        counts, sums, _, _ = moments_by_owner(vectors, whole_frames(senones[rows]), senone_count, 0 * origin)
        return np.column_stack([counts, sums]), vectors.T @ vectors

    by_senone, scatter = np.zeros((senone_count, 1 + len(origin))), np.zeros((len(origin), len(origin)))
    for more_sums, more_scatter in batch.map(measure, alignment.parts):
        by_senone += more_sums
        scatter += more_scatter
    counts, sums = by_senone[:, 0], by_senone[:, 1:]
    mean = sums.sum(axis=0) / counts.sum()
    total, between = (
        s / counts.sum() - np.outer(mean, mean) for s in (scatter, (sums.T / np.maximum(counts, 1)) @ sums)
    )
    axes = discriminant_axes(total, between, min(_DIMENSIONS, 3 * width + 1))
    return Projection(np.column_stack([axes, -axes @ (origin + mean)]).astype(np.float32), width, _CONTEXT)


def projected(chunks: Sequence[Chunk], projection: Projection, batch: Batch) -> list[Chunk]:
    scratch, context = batch.scratch, projection.context

    def project(chunk: Chunk) -> Chunk:
        # Each example's first and last frames repeat, so that it does not see its neighbours.
        firsts, lengths = chunk.starts[:-1], np.diff(chunk.starts)
        rows, owners = ragged_ranges(firsts - context, lengths + 2 * context)
        nearest = np.clip(rows, firsts[owners], (firsts + lengths - 1)[owners])
        frames = projection(chunk.plain()[nearest, : projection.width])
        return chunk._replace(pieces=[scratch.keep(frames.compress(rows == nearest, axis=0))])

    return list(batch.map(project, chunks))


def decorrelation(hmms: HmmSet, fixed: FixedPasses, transform: np.ndarray | None) -> np.ndarray:
    """The next step of MLLT, for a model of the frames under `transform`."""
    assert hmms.tree is not None, "every model here has one"
    speech = fixed.occupancies.copy()
    speech[~hmms.tree.roots[np.repeat(hmms.tree.dependent == 0, np.diff(hmms.tree.starts))]] = 0

    def measure(group: Group) -> tuple[np.ndarray, int]:
        return residual_scatters(group.mixtures, group.frames, group.shares(group.mixtures)[0]), len(group.frames)

    wanted = np.ceil(speech * (_MOST_MLLT_FRAMES / speech.sum()))
    scatters, counts = zip(*fixed.each(measure, hmms.mixtures, wanted, transform), strict=True)
    return decorrelating_transform(np.sum(scatters, axis=0), sum(counts))


def fit_speakers(hmms: HmmSet, alignment: Alignment, batch: Batch) -> Alignment:
    """With each voice's transform estimated anew."""
    tree, gaussians = hmms.tree, prepare_gaussians(hmms.mixtures)
    estimate = ConstrainedMllr(hmms.mixtures, CMLLR_PRIOR_FRAMES)

    def fit(part: tuple[Chunk, Path]) -> list[np.ndarray]:
        assert tree is not None, "every model here has one"
        chunk, senones, plain, transforms = part[0], part[1].senones(tree, speech_only=True), part[0].plain(), []
        for index, voice in enumerate(chunk.voices):
            rows = voice.start + np.flatnonzero(senones[voice] >= 0)
            # Neighbouring frames say much the same.
            rows = _thinned(rows, min(max(len(rows) // 2, _ENOUGH_SPEAKER_FRAMES), _MOST_SPEAKER_FRAMES))
            frames = plain.take(rows, axis=0)
            adapted = affine(chunk.transforms[index], frames) if chunk.transforms else frames
            shares, _ = share_among_gaussians(gaussians, adapted, whole_frames(senones[rows]).by_owner())
            transforms.append(estimate(frames, shares).astype(np.float32))
        return transforms

    fitted = zip(alignment.chunks, batch.map(fit, alignment.parts), strict=True)
    return alignment._replace(chunks=[chunk._replace(transforms=transforms) for chunk, transforms in fitted])


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // max(most, 1)]
