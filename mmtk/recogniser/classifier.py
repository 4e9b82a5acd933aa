"""Scores every class for whole files or given segments."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.scores import Segment
from mmtk.core.track import Track
from mmtk.core.transcription import Label, interval_of
from mmtk.fusion.calibration import log_softmax
from mmtk.recogniser.background import Background
from mmtk.recogniser.class_scorers import class_scorer
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import Lexicon


class Classifier(Protocol):
    @property
    def classes(self) -> list[str]: ...

    @property
    def temperature(self) -> float: ...

    def raw_scores(self, frames: np.ndarray) -> np.ndarray: ...


class HmmClassifier:
    """Scores each class by the log likelihood of its best path. Safe for many threads."""

    def __init__(self, model: Model, lexicon: Lexicon) -> None:
        self.temperature = model.temperature
        self.classes = list(lexicon.dictionary.entries) if model.units == "label" else lexicon.spoken_words()
        self._score = class_scorer(model, lexicon, self.classes)
        mixtures = model.hmms.mixtures
        self._half_dimensions = mixtures.means.shape[1] / 2
        self._peak = -float(np.log(2 * np.pi * mixtures.variances).mean()) * self._half_dimensions

    def raw_scores(self, frames: np.ndarray) -> np.ndarray:
        """For each frame, and drawn towards the best as far as even that fits badly.

        Noise that multiplies the squared distances from all means multiplies their differences too, and would make the
        classifier surest where it knows least. Dividing by that factor is as if the variances had grown to suit it.
        """
        scores = self._frame_scores(frames)
        misfit = max(1.0, (self._peak - scores.max()) / self._half_dimensions)
        return np.asarray(scores.max() + (scores - scores.max()) / misfit)

    def _frame_scores(self, frames: np.ndarray) -> np.ndarray:
        frames = stretched(frames, self._score.shortest)
        scores = self._score(frames) / len(frames)
        possible = np.isfinite(scores)
        if not possible.any():
            raise UserError(f"no class has a path of {len(frames)} frames")
        return np.where(possible, scores, scores[possible].min() - np.ptp(scores[possible]) - self.temperature)

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        return self._frame_scores(frames) * max(len(frames), self._score.shortest)


class Rejecting:
    """A classifier with one more class, for segments that are none of its own."""

    def __init__(self, classifier: HmmClassifier, background: Background, name: str) -> None:
        if name in classifier.classes:
            raise UserError(f"the model has a class {name!r} already", remedy="give --reject another name")
        self.classes, self.temperature = [*classifier.classes, name], classifier.temperature
        self._classifier, self._background = classifier, background

    def raw_scores(self, frames: np.ndarray) -> np.ndarray:
        return np.append(self._classifier.raw_scores(frames), self._background.raw_score(frames))


def stretched(frames: np.ndarray, least: int) -> np.ndarray:
    """Repeats frames evenly, so that a hurried example can pass through every state of a model."""
    return frames if len(frames) >= least else frames[np.arange(least) * len(frames) // least]


def log_posteriors(classifier: Classifier, frames: np.ndarray) -> np.ndarray:
    return log_softmax(classifier.raw_scores(frames) / classifier.temperature)


def score_segments(
    score: Callable[[np.ndarray], np.ndarray], classes: list[str], track: Track, labels: list[Label] | None
) -> list[Segment]:
    """For the intervals of the labels, or for the whole track if they have none."""
    intervals = [(0, track.duration)] if labels is None else segment_intervals(labels, track)
    return [
        Segment(*times, dict(zip(classes, score(track.between(*times)).tolist(), strict=True))) for times in intervals
    ]


def segment_intervals(labels: list[Label], track: Track) -> list[tuple[int, int]]:
    timed = [interval for interval in map(interval_of, labels) if interval]
    if len(timed) == len(labels):
        return timed
    if len(labels) > 1:
        raise UserError("its segments lack times", remedy="write `start end label`, in units of 100 ns")
    return [(0, track.duration)]
