"""Names an object's colour and shape by logistic regression on what is usual in its track."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mmtk.core.objects import AREA, RED, SHAPE_COLUMNS, WHOLE
from mmtk.fusion.calibration import fit_temperature, log_softmax
from mmtk.scene.appearance_rules import Appearance, Example
from mmtk.training.folds import runs_of_classes

_COLOUR_FEATURES = 4


def _features(appearance: Appearance) -> tuple[np.ndarray, np.ndarray]:
    """Medians over the frames in which the object stood clear. Colour is tint and brightness."""
    clear = appearance.measures[appearance.measures[:, WHOLE] > 0]
    usual = np.median(clear if len(clear) else appearance.measures, axis=0)
    total = 1 + abs(usual[RED:WHOLE]).sum()
    return np.append(usual[RED:WHOLE] / total, np.log(total)), usual[AREA:RED]


@dataclass(frozen=True)
class Regressions:
    """Weights have a row for each feature and one for the bias, and give calibrated scores."""

    method: ClassVar[str] = "regression"
    colours: list[str]
    shapes: list[str]
    colour_weights: np.ndarray
    shape_weights: np.ndarray

    def __post_init__(self) -> None:
        wanted = ((_COLOUR_FEATURES + 1, len(self.colours)), (len(SHAPE_COLUMNS) + 1, len(self.shapes)))
        if (self.colour_weights.shape, self.shape_weights.shape) != wanted:
            raise ValueError("its arrays do not fit its classes")

    def __call__(self, appearance: Appearance) -> tuple[dict[str, float], dict[str, float]]:
        colour, shape = _features(appearance)
        return _scores(colour, self.colour_weights, self.colours), _scores(shape, self.shape_weights, self.shapes)


def _scores(features: np.ndarray, weights: np.ndarray, classes: list[str]) -> dict[str, float]:
    return dict(zip(classes, log_softmax(np.append(features, 1) @ weights).tolist(), strict=True))


def train_regressions(examples: Sequence[Example]) -> Regressions:
    colour_rows, shape_rows = zip(*(_features(example.appearance) for example in examples), strict=True)
    colours, colour_weights = _train(np.array(colour_rows), [example.colour for example in examples])
    shapes, shape_weights = _train(np.array(shape_rows), [example.shape for example in examples])
    return Regressions(colours, shapes, colour_weights, shape_weights)


def _train(rows: np.ndarray, names: list[str]) -> tuple[list[str], np.ndarray]:
    classes, truths, counts = np.unique(names, return_inverse=True, return_counts=True)
    if len(classes) == 1:
        return classes.tolist(), np.zeros((rows.shape[1] + 1, 1))
    temperature = 1.0
    if counts.min() > 1:
        folds = runs_of_classes(names)
        held_out = np.zeros((len(rows), len(classes)))
        for own in (folds == fold for fold in np.unique(folds)):
            weights = _fit(rows[~own], truths[~own])
            held_out[own] = rows[own] @ weights[:-1] + weights[-1]
        temperature = fit_temperature(held_out, truths)
    return classes.tolist(), _fit(rows, truths) / temperature


def _fit(rows: np.ndarray, truths: np.ndarray) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression

    mean, spread = rows.mean(axis=0), np.maximum(rows.std(axis=0), 1e-6)
    fitted = LogisticRegression(max_iter=1000).fit((rows - mean) / spread, truths)
    weights = (fitted.coef_ / spread).T
    weights = np.vstack([weights, fitted.intercept_ - mean @ weights])
    # For two classes the library gives only the second's score.
    return np.hstack([np.zeros_like(weights), weights]) if weights.shape[1] == 1 else weights
