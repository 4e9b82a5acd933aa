"""Names a session's noise condition from its measurements, by one-against-one support vector machines."""

import warnings
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError
from mmtk.recogniser.folder import open_folder, write_folder

KIND = "gaze-noise"
MOST_SESSIONS = 5000
_GRID = 2.0 ** np.arange(-5, 16, 2)
_FOLDS = 3
# The largest costs converge very slowly on classes that overlap, where they never win.
_STEPS_PER_SESSION = 10


class NoiseClassifier(NamedTuple):
    features: list[str]
    classes: list[str]
    means: np.ndarray
    deviations: np.ndarray
    gamma: float
    vectors: np.ndarray
    coefficients: np.ndarray  # by support vector and pair of classes; a positive sum votes for the pair's first
    intercepts: np.ndarray

    def votes(self, rows: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.gamma * _squared_distances(_standard(rows, self.means, self.deviations), self.vectors))
        return _votes(kernel @ self.coefficients + self.intercepts, len(self.classes))


def fit_classifier(rows: np.ndarray, labels: list[str], speakers: list[str], features: list[str]) -> NoiseClassifier:
    """The cost and the kernel's width are those that do best on speakers left out. Ties go to the smoothest."""
    classes, truths = np.unique(labels, return_inverse=True)
    if len(classes) < 2 or np.bincount(truths).min() < 2:
        raise UserError("training needs two conditions or more, with two sessions or more of each")
    if len(rows) > MOST_SESSIONS:
        raise UserError(f"training takes at most {MOST_SESSIONS:,} sessions", remedy="use a sample of them")
    for name, column in zip(features, rows.T, strict=True):
        if np.isnan(column).all():
            raise UserError(f"no session has a value of {name}", remedy="choose others with --features")
    means, deviations = np.nanmean(rows, axis=0), np.maximum(np.nanstd(rows, axis=0), 1e-9)
    rows, folds = _standard(rows, means, deviations), _folds(truths, speakers)
    distances, right = _squared_distances(rows, rows), np.zeros((len(_GRID), len(_GRID)))
    for width, gamma in enumerate(_GRID):
        kernel = np.exp(-gamma * distances)
        for held in (folds == fold for fold in range(folds.max() + 1)):
            seen, unseen = kernel[~held][:, ~held], kernel[held][:, ~held]
            for place, cost in enumerate(_GRID):
                coefficients, intercepts = _machines(seen, truths[~held], cost)
                chosen = _votes(unseen @ coefficients + intercepts, len(classes)).argmax(axis=1)
                right[width, place] += (chosen == truths[held]).sum()
    gamma, cost = _GRID[list(np.unravel_index(right.argmax(), right.shape))]
    coefficients, intercepts = _machines(np.exp(-gamma * distances), truths, cost)
    used = coefficients.any(axis=1)
    return NoiseClassifier(
        features, classes.tolist(), means, deviations, float(gamma), rows[used], coefficients[used], intercepts
    )


def _folds(truths: np.ndarray, speakers: list[str]) -> np.ndarray:
    """By speaker, unless that would hold out all of a class."""
    folds = np.unique(speakers, return_inverse=True)[1] % _FOLDS
    if all(np.ptp(folds[truths == truth]) for truth in range(truths.max() + 1)):
        return folds
    return np.argsort(np.argsort(truths, kind="stable")) % _FOLDS


def _machines(kernel: np.ndarray, truths: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        svm: Any = SVC(C=cost, kernel="precomputed", max_iter=_STEPS_PER_SESSION * len(truths)).fit(kernel, truths)
    pairs, owners = list(combinations(range(len(svm.classes_)), 2)), truths[svm.support_]
    coefficients = np.zeros((len(truths), len(pairs)))
    for place, (first, second) in enumerate(pairs):
        own, other = svm.dual_coef_[second - 1] * (owners == first), svm.dual_coef_[first] * (owners == second)
        coefficients[svm.support_, place] = own + other
    # With two classes, scikit-learn turns the sign round.
    sign = -1 if len(pairs) == 1 else 1
    return sign * coefficients, sign * svm.intercept_


def _votes(decisions: np.ndarray, size: int) -> np.ndarray:
    firsts, seconds = np.eye(size)[np.array(np.triu_indices(size, 1))]
    return np.asarray((decisions > 0) @ firsts + (decisions <= 0) @ seconds)


def _standard(rows: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """A missing value is taken to be the mean."""
    return np.nan_to_num((rows - means) / deviations)


def _squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(sum((ours[:, None] - theirs) ** 2 for ours, theirs in zip(rows.T, others.T, strict=True)))


def save_classifier(outputs: Outputs, path: str, model: NoiseClassifier) -> None:
    arrays = {name: value for name, value in model._asdict().items() if isinstance(value, np.ndarray)}
    write_folder(
        outputs, path, KIND, {"features": model.features, "classes": model.classes, "gamma": model.gamma}, arrays
    )


def load_classifier(path: str) -> NoiseClassifier:
    with open_folder(path, KIND) as folder:
        features, classes = folder.names("features"), folder.names("classes", 2)
        size, count, pairs = len(features), len(folder.array("vectors")), len(classes) * (len(classes) - 1) // 2
        return NoiseClassifier(
            features,
            classes,
            folder.floats("means", (size,)),
            folder.floats("deviations", (size,), 1e-12),
            folder.number("gamma", 0),
            folder.floats("vectors", (count, size)),
            folder.floats("coefficients", (count, pairs)),
            folder.floats("intercepts", (pairs,)),
        )
