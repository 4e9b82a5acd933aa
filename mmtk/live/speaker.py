"""What carries over from one utterance of a stream to the next: the levels, and the fit of the model to the voice."""

from collections import deque
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.features.projection import affine
from mmtk.hmm.gaussians import Gaussians, prepare_gaussians
from mmtk.live.normalisation import Levels, RunningFrontEnd
from mmtk.recogniser.adaptation import Adapter, Evidence
from mmtk.recogniser.background import Background
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import Lexicon

_FEWEST_FRAMES, _MOST_FRAMES = 500, 6000
# The transforms are estimated again when this share of the speech that is kept is new.
_FRESH_SHARE = 0.25
# A voice is told by the louder half of its frames, and by at most this many of them.
_TELLING_FRAMES = 100
# Natural log for each frame. A fit that scores this far below the model itself is another speaker's.
_STRANGER_LOSS = 2.0


class _Utterance(NamedTuple):
    statics: np.ndarray
    levels: Levels
    words: list[str]


class _Fit(NamedTuple):
    transform: np.ndarray
    gaussians: Gaussians
    background: Background


def _mean_silence(model: Model) -> np.ndarray | None:
    mixtures = model.hmms.mixtures
    if model.silence is None or len(mixtures.stream_widths) > 1:
        return None
    own = np.isin(mixtures.owners, model.silence_senones)
    return np.asarray(np.average(mixtures.means[own], axis=0, weights=mixtures.weights[own]))


class Speaker:
    def __init__(self, model: Model, adapter: Adapter | None) -> None:
        self.model, self._adapter = model, adapter
        self.front_end = RunningFrontEnd(model.front_end, _mean_silence(model))
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.front_end.forget()
        self._fit: _Fit | None = None
        self._heard: deque[_Utterance] = deque()
        self._fresh, self._is_due, self._is_doubted = 0, False, False

    @property
    def gaussians(self) -> Gaussians | None:
        """Nothing, if they are the model's own."""
        return None if self._fit is None or self._is_doubted else self._fit.gaussians

    def frames(self, statics: np.ndarray, levels: Levels) -> np.ndarray:
        frames = self.front_end(statics, levels)
        return frames if self._fit is None or self._is_doubted else affine(self._fit.transform, frames)

    def reconsider(self, statics: np.ndarray, levels: Levels) -> bool:
        """Sets the fit aside while it does not help. Tells whether that changed anything."""
        was_doubted, self._is_doubted = self._is_doubted, self._gain(statics, levels) < 0
        return was_doubted != self._is_doubted

    def learn(self, statics: np.ndarray, words: list[str]) -> None:
        """From an utterance and the words that were recognised in it."""
        if self._gain(statics, self.front_end.measure(statics)) < -_STRANGER_LOSS:
            self._start_afresh()
        levels = self.front_end.measure(statics)
        self.front_end.remember(statics)
        if self._adapter is None or not words:
            return
        self._heard.append(_Utterance(statics, levels, words))
        self._fresh += len(statics)
        total = sum(len(utterance.statics) for utterance in self._heard)
        while total - len(self._heard[0].statics) >= _MOST_FRAMES:
            total -= len(self._heard.popleft().statics)
        self._is_due = total >= _FEWEST_FRAMES and self._fresh >= _FRESH_SHARE * total

    def adapt(self, lexicon: Lexicon) -> None:
        """Between utterances. It does nothing unless enough has been learnt."""
        if self._adapter is None or not self._is_due:
            return
        self._fresh, self._is_due, now, model = 0, False, self._heard[-1].levels, self.model
        pieces = [self.front_end(u.statics, u.levels._replace(mean=now.mean, frames=now.frames)) for u in self._heard]
        try:
            transform, means = self._adapter.transforms(
                Evidence(model, lexicon, pieces, [u.words for u in self._heard])
            )
        except UserError:
            return
        assert transform is not None, "a speaker's adapter uses CMLLR"
        mixtures = means(self._adapter.mixtures) if means else self._adapter.mixtures
        fitted = replace(model, hmms=model.hmms._replace(mixtures=mixtures))
        self._fit = _Fit(transform, prepare_gaussians(mixtures), Background(fitted))

    def _gain(self, statics: np.ndarray, levels: Levels) -> float:
        """Of the fit on the model itself, whatever the words are."""
        if self._fit is None:
            return 0.0
        louder = np.argsort(-statics[:, -1], kind="stable")[: (len(statics) + 1) // 2]
        frames = self.front_end(statics, levels)[louder[:: 1 + len(louder) // _TELLING_FRAMES]]
        transform, _, background = self._fit
        fitted = background.scores(affine(transform, frames))[0] + np.linalg.slogdet(transform[:, :-1])[1]
        return float(fitted - self._anyone.scores(frames)[0])

    @cached_property
    def _anyone(self) -> Background:
        return Background(self.model)
