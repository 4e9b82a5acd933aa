"""Estimates adaptation from recordings whose words are known or guessed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.errors import UserError
from mmtk.core.hmmset import Mixtures
from mmtk.core.kinds import USER
from mmtk.core.transforms import Adaptation, RegressionTree
from mmtk.features.projection import Projection, affine, identity
from mmtk.hmm.feature_transforms import ConstrainedMllr
from mmtk.hmm.gaussians import Gaussians, prepare_gaussians
from mmtk.hmm.mllr import MllrOptions, estimate_mllr, grow_regression_tree, map_update
from mmtk.hmm.posteriors import Shares, accumulate_shares, share_among_gaussians
from mmtk.hmm.statistics import Statistics, empty_statistics
from mmtk.recogniser.model import Model
from mmtk.search.forward_backward import Accumulator, Estimation
from mmtk.search.graph import build_graph, prepare_units
from mmtk.search.lexicon import Lexicon
from mmtk.search.options import Pruning
from mmtk.search.transcripts import transcript_network

CMLLR_PRIOR_FRAMES = 200.0
_PRUNING = Pruning(400.0)


@dataclass(frozen=True)
class AdaptationOptions:
    """The steps are taken in this order."""

    cmllr: bool = False
    mllr: bool = False
    map: bool = False
    passes: int = 2  # of alignment and estimation, for each kind of transform
    classes: int = 32
    transforms: MllrOptions = MllrOptions()
    cmllr_prior_frames: float = CMLLR_PRIOR_FRAMES
    map_prior_frames: float = 10.0
    # Silence says nothing about a voice, but much about a room.
    silence_weight: float = 1.0


class Evidence:
    """One speaker's recordings, end to end, with their words. Those that cannot be aligned end up in `failed`."""

    def __init__(self, model: Model, lexicon: Lexicon, pieces: Sequence[np.ndarray], words: list[list[str]]) -> None:
        self.frames, self._starts = np.concatenate(pieces), starts_of([len(piece) for piece in pieces])
        self._transcripts, self._hmms = transcript_network(words, lexicon), model.hmms
        units = prepare_units(model.hmms.topology)
        self._graph = build_graph(self._transcripts.network, units, kept=np.array(self._transcripts.ends))
        self._silence = model.silence_senones
        self.failed: dict[int, UserError] = {}

    def shares(self, gaussians: Gaussians, frames: np.ndarray, silence_weight: float) -> Shares:
        """Of the Gaussians, over all paths. `frames` are these frames, adapted or not."""
        estimation = Estimation(
            self._graph, gaussians, self._hmms.mixtures.means, empty_statistics(self._hmms, True), False
        )
        accumulator = Accumulator(estimation, int(np.diff(self._starts).max()))
        visits = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
        for index, (start, end) in enumerate(zip(*self._transcripts[1:], strict=True)):
            piece = frames[self._starts[index] : self._starts[index + 1]]
            try:
                accumulator.add(piece, start, end, _PRUNING)
            except UserError as error:
                self.failed[index] = error
            else:
                times, nodes, posteriors = accumulator.visits(len(piece))
                visits.append((times + self._starts[index], self._graph.senones[nodes], posteriors))
        times, senones, weights = map(np.concatenate, zip(*visits, strict=True))
        weights[np.isin(senones, self._silence)] *= silence_weight
        shares = Shares(times.astype(np.int32), senones.astype(np.int32), weights.astype(np.float32))
        return share_among_gaussians(gaussians, frames, shares.take((senones >= 0) & (weights > 0)).by_owner())[0]


class Adapter:
    """Safe for many threads."""

    def __init__(self, model: Model, options: AdaptationOptions, tree: RegressionTree | None = None) -> None:
        model.hmms.mixtures.require_adaptable()
        if (blocks := options.transforms.blocks) and sum(blocks) != model.hmms.dimensions:
            raise UserError(f"the blocks add up to {sum(blocks)}, and the model has {model.hmms.dimensions} dimensions")
        self.model, self.options, self._given_tree = model, options, tree
        self.mixtures = (model.canonical if options.cmllr else None) or model.hmms.mixtures
        self._first_gaussians, self._gaussians = map(prepare_gaussians, (model.hmms.mixtures, self.mixtures))

    @cached_property
    def tree(self) -> RegressionTree:
        return self._given_tree or grow_regression_tree(self.mixtures, self.options.classes)

    @cached_property
    def _constrained(self) -> ConstrainedMllr:
        return ConstrainedMllr(self.mixtures, self.options.cmllr_prior_frames, self.options.transforms.blocks)

    def transforms(self, evidence: Evidence) -> Adaptation:
        options, adaptation = self.options, Adaptation()
        frames, gaussians = evidence.frames, self._first_gaussians
        for _ in range(options.passes * options.cmllr):
            features = self._constrained(evidence.frames, evidence.shares(gaussians, frames, options.silence_weight))
            adaptation, frames, gaussians = Adaptation(features), affine(features, evidence.frames), self._gaussians
        for index in range(options.mllr * (1 if options.cmllr else options.passes)):
            gaussians = prepare_gaussians(adaptation.model(self.mixtures)) if index and adaptation.model else gaussians
            statistics = self._statistics(evidence, self.mixtures, gaussians, frames)
            adaptation = adaptation._replace(
                model=estimate_mllr(self.mixtures, statistics, self.tree, options.transforms)
            )
        return adaptation

    def adapted_model(self, evidence: Evidence) -> Model:
        features, transform = self.transforms(evidence)
        mixtures = transform(self.mixtures) if transform else self.mixtures
        model, options = self.model, self.options
        if options.map:
            frames = evidence.frames if features is None else affine(features, evidence.frames)
            statistics = self._statistics(evidence, mixtures, prepare_gaussians(mixtures), frames)
            mixtures = map_update(mixtures, statistics, options.map_prior_frames, options.transforms.variances)
        model = replace(model, hmms=model.hmms._replace(mixtures=mixtures), canonical=None)
        if features is None:
            return model
        dimensions = model.front_end.dimensions
        projection = (model.front_end.projection or Projection(identity(dimensions), dimensions, 0)).then(features)
        return replace(
            model, front_end=replace(model.front_end, projection=projection), hmms=model.hmms._replace(kind=USER)
        )

    def _statistics(self, evidence: Evidence, about: Mixtures, gaussians: Gaussians, frames: np.ndarray) -> Statistics:
        statistics = empty_statistics(self.model.hmms)
        accumulate_shares(
            statistics, about.means, frames, evidence.shares(gaussians, frames, self.options.silence_weight)
        )
        return statistics
