"""What a segment scores if it is none of a model's classes."""

import numpy as np

from mmtk.recogniser.model import Model

_FRAMES_AT_ONCE = 1024


class Background:
    """A threshold model (Lee and Kim, 1999): the model's own states, in any order.

    A true example keeps to the order of one class's states, and so loses little against it.
    """

    def __init__(self, model: Model) -> None:
        mixtures, self.margin = model.hmms.mixtures, model.rejection
        self._centre = mixtures.means.mean(axis=0)
        means, precisions = mixtures.means - self._centre, 1 / mixtures.variances
        self._weights = np.hstack([means * precisions, -precisions / 2]).T
        spreads = (means**2 * precisions + np.log(2 * np.pi * mixtures.variances)).sum(axis=1)
        self._constants = np.log(np.maximum(mixtures.weights, 1e-30)) - spreads / 2
        self._is_silence = np.isin(mixtures.owners, model.silence_senones)

    def scores(self, frames: np.ndarray) -> tuple[float, float]:
        """The mean log likelihood of the frames under their best Gaussians: of all, and of those of silence."""
        anything = silence = 0.0
        for first in range(0, len(frames), _FRAMES_AT_ONCE):
            centred = frames[first : first + _FRAMES_AT_ONCE] - self._centre
            scores = np.hstack([centred, centred**2]) @ self._weights + self._constants
            anything += float(scores.max(axis=1).sum())
            silence += float(scores[:, self._is_silence].max(axis=1, initial=-np.inf).sum())
        return anything / len(frames), silence / len(frames)

    def raw_score(self, frames: np.ndarray) -> float:
        """What a class must beat."""
        anything, silence = self.scores(frames)
        return max(anything + self.margin, silence)
