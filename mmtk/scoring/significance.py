"""Tests of significance that need no resampling."""

import math

import numpy as np


def mcnemar(first_only: int, second_only: int) -> float:
    """The exact two-sided p value, from the cases that only one system has right."""
    count = first_only + second_only
    return min(1.0, 2 * sum(math.comb(count, k) for k in range(min(first_only, second_only) + 1)) / 2**count)


def holm(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = p_values.copy()
    corrected[order] = np.minimum(1, np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)))
    return corrected
