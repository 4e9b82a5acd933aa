"""What carries over from one utterance of a stream to the next: the levels, and the fit of the model to the voice."""

from collections import deque
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.features.projection import affine
from mmtk.hmm.gaussians import Gaussians, prepare_gaussians
from mmtk.live.normalisation import Levels, RunningFrontEnd
from mmtk.recogniser.adaptation import Adapter, Evidence
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import Lexicon

_FEWEST_FRAMES, _MOST_FRAMES = 300, 6000
# The transforms are estimated again when this share of the speech that is kept is new.
_FRESH_SHARE = 0.25


class _Utterance(NamedTuple):
    statics: np.ndarray
    levels: Levels
    words: list[str]


class Speaker:
    def __init__(self, model: Model, adapter: Adapter | None) -> None:
        self.front_end = RunningFrontEnd(model.front_end)
        self.gaussians: Gaussians | None = None  # if they are not the model's own
        self.model, self._adapter = model, adapter
        self._transform: np.ndarray | None = None
        self._heard: deque[_Utterance] = deque()
        self._fresh = 0

    def frames(self, statics: np.ndarray, levels: Levels) -> np.ndarray:
        frames = self.front_end(statics, levels)
        return frames if self._transform is None else affine(self._transform, frames)

    def learn(self, statics: np.ndarray, words: list[str], lexicon: Lexicon) -> None:
        """From an utterance and the words that were recognised in it."""
        levels = self.front_end.measure(statics)
        self.front_end.remember(statics)
        if self._adapter is None or not words:
            return
        self._heard.append(_Utterance(statics, levels, words))
        self._fresh += len(statics)
        total = sum(len(utterance.statics) for utterance in self._heard)
        while total - len(self._heard[0].statics) >= _MOST_FRAMES:
            total -= len(self._heard.popleft().statics)
        if total >= _FEWEST_FRAMES and self._fresh >= _FRESH_SHARE * total:
            self._fresh = 0
            self._adapt(self._adapter, levels, lexicon)

    def _adapt(self, adapter: Adapter, now: Levels, lexicon: Lexicon) -> None:
        pieces = [self.front_end(u.statics, u.levels._replace(mean=now.mean, frames=now.frames)) for u in self._heard]
        try:
            evidence = Evidence(self.model, lexicon, pieces, [utterance.words for utterance in self._heard])
            self._transform, means = adapter.transforms(evidence)
        except UserError:
            return
        self.gaussians = prepare_gaussians(means(adapter.mixtures) if means else adapter.mixtures)
