"""Tests of whether a measurement differs between noise conditions."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import stats

from mmtk.scoring.significance import holm

ALL_CONDITIONS = "(all)"
_LEAST_FOR_NORMALITY, _MOST_FOR_SHAPIRO = 5, 5000


class Comparison(NamedTuple):
    """One condition against the first, with two-sided p values. NaN is what the data are too few for."""

    condition: str
    n: int
    mean: float = np.nan
    deviation: float = np.nan
    low: float = np.nan
    high: float = np.nan
    change: float = np.nan  # percent
    p_welch: float = np.nan
    p_kruskal: float = np.nan
    p_speakers: float = np.nan  # paired by speaker, with Holm's correction over the conditions
    p_shapiro: float = np.nan
    p_lilliefors: float = np.nan
    qq_correlation: float = np.nan


def compare(values: np.ndarray, conditions: np.ndarray, speakers: np.ndarray, order: list[str]) -> list[Comparison]:
    known = ~np.isnan(values)
    groups = {name: np.flatnonzero(known & (conditions == name)) for name in order}
    if not len(groups[order[0]]):
        return []
    groups = {name: members for name, members in groups.items() if len(members)}
    base, base_means = values[groups[order[0]]], _speaker_means(values, speakers, groups[order[0]])
    rows = []
    # scipy warns of samples that are too small or all alike, and then gives NaN, which is what the table shows.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, members in groups.items():
            row = _describe(name, values[members])
            if name != order[0]:
                means = _speaker_means(values, speakers, members)
                differences = [mean - base_means[speaker] for speaker, mean in means.items() if speaker in base_means]
                row = row._replace(
                    change=100 * (row.mean / base.mean() - 1),
                    p_welch=stats.ttest_ind(values[members], base, equal_var=False).pvalue,
                    p_kruskal=_kruskal([values[members], base]),
                    p_speakers=stats.ttest_1samp(differences, 0).pvalue,
                )
            rows.append(row)
        overall = _kruskal([values[members] for members in groups.values()])
    corrected = holm(np.array([row.p_speakers for row in rows]))
    rows = [row._replace(p_speakers=p) for row, p in zip(rows, corrected.tolist(), strict=True)]
    return [*rows, Comparison(ALL_CONDITIONS, sum(row.n for row in rows), p_kruskal=overall)]


def lilliefors(values: np.ndarray) -> float:
    """Dallal and Wilkinson's (1986) approximation, which holds below 0.1; a larger value only means no evidence."""
    distance, n = stats.kstest(stats.zscore(values, ddof=1), "norm", method="asymp").statistic, len(values)
    if n > 100:
        distance, n = distance * (n / 100) ** 0.49, 100
    scaled = distance * np.sqrt(n + 2.78019)
    return min(1.0, float(np.exp(-7.01256 * scaled**2 + 2.99587 * scaled - 0.122119 + 0.974598 / n**0.5 + 1.67997 / n)))


def _describe(name: str, values: np.ndarray) -> Comparison:
    mean, deviation = values.mean(), values.std(ddof=1)
    margin = stats.t.ppf(0.975, len(values) - 1) * deviation / np.sqrt(len(values))
    row = Comparison(name, len(values), mean, deviation, mean - margin, mean + margin)
    if len(values) < _LEAST_FOR_NORMALITY or not deviation > 0:
        return row
    shapiro = stats.shapiro(values).pvalue if len(values) <= _MOST_FOR_SHAPIRO else np.nan
    return row._replace(p_shapiro=shapiro, p_lilliefors=lilliefors(values), qq_correlation=stats.probplot(values)[1][2])


def _kruskal(samples: list[np.ndarray]) -> float:
    return float(stats.kruskal(*samples).pvalue) if len(samples) > 1 and np.ptp(np.concatenate(samples)) else np.nan


def _speaker_means(values: np.ndarray, speakers: np.ndarray, members: np.ndarray) -> dict[str, float]:
    names, places = np.unique(speakers[members], return_inverse=True)
    return dict(zip(names.tolist(), np.bincount(places, values[members]) / np.bincount(places), strict=True))
