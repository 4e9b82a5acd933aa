"""Names an object by histograms of hue (Swain and Ballard, 1991) and three rules of shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from mmtk.core.errors import UserError, listing
from mmtk.core.objects import AREA, CIRCLE_ERROR, HEIGHT, HUES, WIDTH
from mmtk.core.scores import vote_scores

SHAPES = ("cup", "ball", "block")
_TRAINING_FRAMES = 1000
_CANDIDATES = np.linspace(0.02, 1, 50)


class Appearance(NamedTuple):
    """One track's rows of measures, and of frame counts and hues."""

    measures: np.ndarray
    hues: np.ndarray


class Example(NamedTuple):
    appearance: Appearance
    colour: str
    shape: str


def intersections(histograms: np.ndarray, models: np.ndarray) -> np.ndarray:
    """Histograms by models: the sum of min(h, m), with both normalised."""
    shares = histograms / np.maximum(histograms.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.minimum(shares[:, None], models).sum(axis=2))


def _tests(measures: np.ndarray) -> np.ndarray:
    """A shape's rule holds if its value is below a threshold: wide for its height, unlike a circle, large."""
    return np.array(
        [measures[:, WIDTH] / np.maximum(measures[:, HEIGHT], 1e-6), measures[:, CIRCLE_ERROR], measures[:, AREA]]
    )


@dataclass(frozen=True)
class Rules:
    method: ClassVar[str] = "rules"
    colours: list[str]
    shapes: list[str]
    histograms: np.ndarray
    thresholds: np.ndarray

    def __post_init__(self) -> None:
        sizes = (self.histograms.shape, self.thresholds.shape, len(self.shapes))
        if sizes != ((len(self.colours), HUES), (len(SHAPES),), len(SHAPES)):
            raise ValueError("its arrays do not fit its classes")

    def __call__(self, appearance: Appearance) -> tuple[dict[str, float], dict[str, float]]:
        """Each second votes for a colour, and each frame for the first shape whose rule holds."""
        matches = intersections(appearance.hues[:, 1:], self.histograms)
        holds = self.thresholds > _tests(appearance.measures).T
        colours = (self.colours[index] for index in matches.argmax(axis=1)[matches.any(axis=1)])
        shapes = (self.shapes[index] for index in holds.argmax(axis=1)[holds.any(axis=1)])
        return vote_scores(colours, self.colours), vote_scores(shapes, self.shapes)


def train_rules(examples: Sequence[Example]) -> Rules:
    spellings = {example.shape.lower(): example.shape for example in examples}
    if set(spellings) != set(SHAPES):
        cause = f"the rules tell apart {listing(SHAPES)}, and the labels have {listing(sorted(spellings))}"
        raise UserError(cause, remedy="leave out --method rules")
    colours = sorted({example.colour for example in examples})
    histograms = np.array([_histogram([e.appearance.hues for e in examples if e.colour == name]) for name in colours])
    tests = _tests(np.vstack([example.appearance.measures for example in examples]))
    truths = np.concatenate([np.full(len(e.appearance.measures), SHAPES.index(e.shape.lower())) for e in examples])
    return Rules(colours, [spellings[shape] for shape in SHAPES], histograms, _fit_thresholds(tests, truths))


def _histogram(tracks: list[np.ndarray]) -> np.ndarray:
    """Of 1,000 frames: first seconds, in which objects mostly stand clear, before later ones."""
    ages = np.concatenate([np.arange(len(hues)) for hues in tracks])
    rows = np.vstack(tracks)[np.argsort(ages, kind="stable")]
    counts = rows[np.cumsum(rows[:, 0]) - rows[:, 0] < _TRAINING_FRAMES, 1:].sum(axis=0)
    return np.asarray(counts / max(counts.sum(), 1))


def _fit_thresholds(tests: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """The three thresholds, from a grid of quantiles, that name the most frames rightly."""
    candidates = np.quantile(tests, _CANDIDATES, axis=1).T
    # The first candidate that each frame's value is below.
    cells = [np.searchsorted(own, values, side="right") for own, values in zip(candidates, tests, strict=True)]
    size = len(_CANDIDATES) + 1
    counts = np.zeros((len(SHAPES), size, size, size))
    np.add.at(counts, (truths, *cells), 1)
    right = np.zeros((size - 1,) * 3)
    for shape, table in enumerate(counts):
        for rule in range(len(SHAPES)):
            below, total = np.cumsum(table, axis=rule).take(range(size - 1), rule), table.sum(axis=rule, keepdims=True)
            table = below if rule == shape else total - below if rule < shape else total
        right = right + table
    # Of equally good thresholds, the loosest leave fewest frames unnamed.
    best = np.unravel_index(right.size - 1 - right.ravel()[::-1].argmax(), right.shape)
    return np.asarray(candidates[range(len(SHAPES)), best])
