"""Chooses the language model's scale and the word penalty on lattices of development data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmtk.core.dictionary import fold
from mmtk.core.lattice import Lattice
from mmtk.recogniser.model import Model
from mmtk.scoring.edits import align_words
from mmtk.search.lattice_paths import best_paths
from mmtk.search.lexicon import is_silence_mark
from mmtk.search.spaces import Weights

_SCALE_FACTORS = 2 ** np.linspace(-1, 1, 11)
_LEAST_SCALE = 0.01
_MOST_ROUNDS = 3
_PENALTY_STEPS = np.linspace(-2.5, 2.5, 11)  # in LM scales
# Development sets are small, so a setting is judged together with its neighbours.
_SMOOTHING = np.array([1, 4, 6, 4, 1])


class Tuned(NamedTuple):
    model: Model
    error_rates: tuple[float, float]  # percent, before and after


def tune(
    model: Model,
    start: Weights,
    measure: Callable[[list[Weights]], tuple[np.ndarray, int]],
    reweight: Callable[[Weights, float], None],
) -> Tuned:
    """`measure` decodes, and gives the errors of each setting and the number of words.

    `reweight` gives the decoder other weights, and widens its beam.
    """
    seen = []
    for _ in range(_MOST_ROUNDS):
        errors, words = measure(grid := weight_grid(start))
        best, far_out = best_setting(errors)
        seen += [100 * errors[len(grid) // 2] / words, 100 * errors[best] / words]
        widening = max(1.0, grid[best].lm_scale / max(start.lm_scale, model.lm_scale, 1.0))
        start = grid[best]
        model = replace(model, lm_scale=start.lm_scale, penalty=start.penalty, beam=round(model.beam * widening))
        if not far_out:
            break
        reweight(start, widening)
    return Tuned(model, (seen[0], seen[-1]))


def weight_grid(centre: Weights) -> list[Weights]:
    """A neural model's scale is well below 1, but its penalty needs steps as wide as any."""
    scale = centre.lm_scale if centre.lm_scale >= _LEAST_SCALE else 1.0
    return [
        Weights(round(scale * factor, 1 if scale >= 1 else 2), round(centre.penalty + max(scale, 1) * step, 1))
        for factor in _SCALE_FACTORS.tolist()
        for step in _PENALTY_STEPS.tolist()
    ]


def count_errors(lattice: Lattice, reference: Sequence[str], grid: Sequence[Weights]) -> np.ndarray:
    said, errors = [fold(word) for word in reference if not is_silence_mark(word)], []
    known: dict[tuple[str, ...], int] = {}
    for weights in grid:
        best = best_paths(lattice._replace(lm_scale=weights.lm_scale, penalty=weights.penalty), 1)[0]
        if (found := tuple(lattice.spoken_on(best))) not in known:
            known[found] = sum(one != other for one, other in align_words(said, list(map(fold, found))))
        errors.append(known[found])
    return np.array(errors)


def best_setting(errors: np.ndarray) -> tuple[int, bool]:
    """Its place in the grid, and whether that is so far out that lattices may mislead. Ties go to the centre."""
    side = len(_SCALE_FACTORS)
    spread = np.array([np.convolve(row, _SMOOTHING, "same") for row in np.eye(side)])
    spread = spread / spread.sum(axis=1, keepdims=True)
    distances = np.maximum(*np.abs(np.indices((side, side)) - side // 2))
    best = int(np.argmin(spread @ errors.reshape(side, side) @ spread.T + 1e-3 * distances))
    return best, bool(distances.flat[best] >= side // 2 - 1)
