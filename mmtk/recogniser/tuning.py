"""Chooses the language model's scale and the word penalty on lattices of development data."""

from collections.abc import Sequence

import numpy as np

from mmtk.core.dictionary import fold
from mmtk.core.lattice import Lattice
from mmtk.scoring.edits import align_words
from mmtk.search.lattice_paths import best_paths
from mmtk.search.lexicon import is_silence_mark
from mmtk.search.spaces import Weights

_SCALE_FACTORS = 2 ** np.linspace(-1, 1, 11)
_LEAST_SCALE = 0.01
_PENALTY_STEPS = np.linspace(-2.5, 2.5, 11)  # in LM scales
# Development sets are small, so a setting is judged together with its neighbours.
_SMOOTHING = np.array([1, 4, 6, 4, 1])


def weight_grid(centre: Weights) -> list[Weights]:
    """A neural model's scale is well below 1, but its penalty needs steps as wide as any."""
    scale = centre.lm_scale if centre.lm_scale >= _LEAST_SCALE else 1.0
    return [
        Weights(round(scale * factor, 1 if scale >= 1 else 2), round(centre.penalty + max(scale, 1) * step, 1))
        for factor in _SCALE_FACTORS.tolist()
        for step in _PENALTY_STEPS.tolist()
    ]


def count_errors(lattice: Lattice, reference: Sequence[str], grid: Sequence[Weights]) -> np.ndarray:
    said, words = [fold(word) for word in reference if not is_silence_mark(word)], list(map(fold, lattice.words))
    known: dict[bytes, int] = {}
    errors = []
    for weights in grid:
        numbers = lattice.links.words[
            best_paths(lattice._replace(lm_scale=weights.lm_scale, penalty=weights.penalty), 1)[0]
        ]
        numbers = numbers[lattice.spoken[numbers]]
        if (key := numbers.tobytes()) not in known:
            known[key] = sum(one != other for one, other in align_words(said, [words[n] for n in numbers]))
        errors.append(known[key])
    return np.array(errors)


def best_setting(errors: np.ndarray) -> tuple[int, bool]:
    """Its place in the grid, and whether that is so far out that lattices may mislead. Ties go to the centre."""
    side = len(_SCALE_FACTORS)
    spread = np.array([np.convolve(row, _SMOOTHING, "same") for row in np.eye(side)])
    spread = spread / spread.sum(axis=1, keepdims=True)
    distances = np.maximum(*np.abs(np.indices((side, side)) - side // 2))
    best = int(np.argmin(spread @ errors.reshape(side, side) @ spread.T + 1e-3 * distances))
    return best, bool(distances.flat[best] >= side // 2 - 1)
