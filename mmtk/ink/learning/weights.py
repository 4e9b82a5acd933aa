"""The weights of the joint score and of the confidence in its choice, and how they are fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.ink.learning.misreading import SLIPS
from mmtk.ink.readings import Truth
from mmtk.ink.spellings import key_of

Weights = dict[str, float]
# What fitting starts from and is drawn towards.
_PRIOR: Weights = {
    "ink": 0.5,
    "lost": -4.5,
    "lost at an edge": -3,
    "gap": -2.5,
    "swapped": -5.5,
    "extra": -6,
    "space": -3,
    "spelling": 0.5,
    "reading's spelling": 0,
    "short form's spelling": 0,
    "dictionary": 2,
    "short": -1,
    "stray letters": -1,
    "enrolled": 3,
    "written before": 1,
    "misread before": 2,
    "abbreviation": -2,
    "initials": 1,
    "irregular": -2,
    "nearly whole": -2,
    "new expansion": -3,
    "respelt": -3,
    "abbreviated before": 2,
    "spoken": 0,
    "ratio": 0.5,
    "behind": 0,
    "expansion's ratio": 0,
    "coherence": 0,
    "phones": 0,
    "lattice": 2,
    "delay": -1,
}
FEATURES = tuple(_PRIOR)
_SURENESS_PRIOR: Weights = {
    "sure": 0,
    "sure: log odds": 0.7,
    "sure: ratio a phone": 0,
    "sure: known": 0,
    "sure: slips": 0,
}
WEIGHT_NAMES = (*FEATURES, *_SURENESS_PRIOR)
_STIFFNESS, _MOST_ODDS = 0.5, 1e-3


class Evidence(NamedTuple):
    """One hypothesis about a label."""

    written: str
    expansion: str
    said: int  # the middle of the speech, or -1
    features: list[float]


def _vector(weights: Weights, names: Sequence[str]) -> np.ndarray:
    return np.array([weights[name] for name in names], float)


def _choice(evidence: list[Evidence], weights: Weights) -> tuple[int, float, np.ndarray]:
    """The best hypothesis of the likeliest reading, that reading's posterior, and the features of being sure of it."""
    features = np.array([row.features for row in evidence], float)
    scores = features @ _vector(weights, FEATURES)
    posteriors = np.exp(scores - np.logaddexp.reduce(scores))
    ids: dict[tuple[str, str], int] = {}
    readings = np.array([ids.setdefault(row[:2], len(ids)) for row in evidence])
    own = posteriors * (readings == np.bincount(readings, posteriors).argmax())
    best = int(own.argmax())
    chosen = dict(zip(FEATURES, features[best].tolist(), strict=True))
    said = float(np.clip(own @ features[:, FEATURES.index("spoken")], _MOST_ODDS, 1 - _MOST_ODDS))
    slips = sum(chosen[name] for name in SLIPS)
    fit, known = chosen["ratio"] / max(chosen["phones"], 1), max(chosen["dictionary"], chosen["enrolled"])
    return best, float(own.sum()), np.array([1, np.log(said / (1 - said)), fit, known, slips])


def decide(evidence: list[Evidence], weights: Weights) -> tuple[int, float, float]:
    """The best hypothesis, its reading's posterior, and the probability that its term is right and was said."""
    best, posterior, sureness = _choice(evidence, weights)
    return best, posterior, float(np.exp(-np.logaddexp(0, -sureness @ _vector(weights, list(_SURENESS_PRIOR)))))


def fit_weights(labels: list[tuple[Truth, list[Evidence]]]) -> Weights:
    """By the conditional likelihood of the right hypotheses, and then a logistic regression on the choices."""
    spoken, cases = FEATURES.index("spoken"), []
    for truth, evidence in labels:
        features = np.array([row.features for row in evidence], float)
        right = np.array([row[:2] == (key_of(truth.written), key_of(truth.expansion)) for row in evidence])
        said, (start, end) = np.array([row.said for row in evidence]), truth.said or (0, 0)
        # Speech that the search missed leaves the ink to vouch for the label.
        agreeing = right & (start <= said) & (said < end)
        if right.any():
            cases.append((features, agreeing if agreeing.any() else right & (said < 0)))
    if not cases:
        raise UserError("no label has its true reading among its hypotheses")
    weights = dict(zip(FEATURES, _fit(cases, _PRIOR), strict=True))
    cases = []
    for truth, evidence in labels:
        best, _, sureness = _choice(evidence, weights)
        written, expansion, _, chosen = evidence[best]
        if chosen[spoken]:
            good = bool(truth.said) and (expansion or written) == key_of(truth.term)
            cases.append((np.array([sureness, 0 * sureness]), np.array([good, not good])))
    return weights | dict(zip(_SURENESS_PRIOR, _fit(cases, _SURENESS_PRIOR), strict=True))


def _fit(cases: list[tuple[np.ndarray, np.ndarray]], priors: Weights) -> list[float]:
    """However many terms were new, being in the dictionary never counts against a spelling."""
    from scipy.optimize import minimize

    prior = _vector(priors, list(priors))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, gradient = _STIFFNESS / 2 * ((weights - prior) ** 2).sum(), _STIFFNESS * (weights - prior)
        for features, right in cases:
            for rows, sign in ((features, 1), (features[right], -1)):
                scores = rows @ weights
                mass = np.logaddexp.reduce(scores)
                total, gradient = total + sign * mass, gradient + sign * np.exp(scores - mass) @ rows
        return total, gradient

    return list(
        minimize(
            loss,
            prior,
            jac=True,
            method="L-BFGS-B",
            bounds=[(0 if name == "dictionary" else None, None) for name in priors],
        ).x.tolist()
    )
