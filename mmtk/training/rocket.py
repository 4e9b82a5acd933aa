"""Trains the classifier of random convolution features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError
from mmtk.core.lanes import LANES
from mmtk.core.transcription import Transcription
from mmtk.features.convolutions import KERNELS, convolution_features, random_bank, resample
from mmtk.fusion.calibration import fit_temperature
from mmtk.recogniser.rocket import RocketClassifier, standardised
from mmtk.training.corpus import Corpus, Example, cut_examples
from mmtk.training.folds import assign_folds, held_out_entries
from mmtk.training.loading import FrontEndOptions, load_and_fit
from mmtk.training.moments import moments_of, pooled
from mmtk.training.ridge import cross_validated_ridge

# Chosen on people held out of the training part of UTD-MHAD, and of MSR Action3D.
_USUAL_LENGTHS = (32, 128)
_PENALTY = 0.1
_LEAST_SPREAD = 0.01
# The cost is cubic in the smaller of examples and features, so a large corpus gets fewer features.
_ROUNDS, _MANY_EXAMPLES, _ROUNDS_FOR_MANY = 16, 4000, 3
_MOST_VALUES, _LARGEST_SYSTEM = 1 << 29, 12_000
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class RocketOptions:
    """What is None is chosen from the data."""

    length: int | None = None
    features: int | None = None
    derivatives: int = 0
    seed: int = 0


class TrainedRocket(NamedTuple):
    model: RocketClassifier
    held_out: list[tuple[str, Transcription]]
    held_out_accuracy: float


def train_rocket(corpus: Corpus, options: RocketOptions, batch: Batch) -> TrainedRocket:
    front_end, tracks = load_and_fit(corpus, FrontEndOptions(derivatives=options.derivatives, scale_level=True), batch)
    examples = batch.passing(_require_one_label, cut_examples(corpus, tracks, True, batch))
    classes = sorted({example.words[0] for example in examples})
    if len(classes) < 2:
        raise UserError("there are no two classes to tell apart", path=corpus.transcripts.path)
    length = options.length or int(np.clip(np.median([len(example.frames) for example in examples]), *_USUAL_LENGTHS))
    rounds = _rounds(len(examples), length * front_end.dimensions, options.features)
    pieces = [np.asarray(example.frames) for example in examples]
    _, mean, variance = pooled(map(moments_of, pieces))
    varies = variance > np.maximum(1e-12 * mean**2, 1e-30)
    scaling = np.column_stack([mean, varies / np.sqrt(np.where(varies, variance, 1))])
    series = [standardised(resample(frames, length), scaling) for frames in pieces]
    bank = random_bank(series, rounds, np.random.default_rng(options.seed))
    features = np.ones((len(series), bank.thresholds.size + 1), np.float32)
    for row, values in enumerate(batch.map(lambda own: convolution_features(bank, own), series)):
        features[row, :-1] = values
    columns = {name: column for column, name in enumerate(classes)}
    truths = np.array([columns[example.words[0]] for example in examples])
    weights, scores = _read_out(features, truths[:, None] == np.arange(len(classes)), assign_folds(examples))
    model = RocketClassifier(front_end, classes, length, scaling, bank, weights, fit_temperature(scores, truths))
    entries = held_out_entries(examples, scores, classes, model.temperature)
    return TrainedRocket(model, entries, float(np.mean(scores.argmax(axis=1) == truths)))


def _require_one_label(example: Example) -> None:
    if len(example.words) != 1:
        raise UserError(f"has {len(example.words)} labels without times", remedy="give one label, or timed segments")


def _rounds(examples: int, series_size: int, features: int | None) -> int:
    each = len(KERNELS) * LANES
    rounds = -(-features // each) if features else _ROUNDS if examples <= _MANY_EXAMPLES else _ROUNDS_FOR_MANY
    if examples * (rounds * each + series_size) > _MOST_VALUES or min(examples, rounds * each) > _LARGEST_SYSTEM:
        cause = f"{examples:,} examples with {rounds * each:,} features each would need more than 2 GiB"
        raise UserError(cause, remedy="lower --features or --length, or use fewer examples")
    return rounds


def _read_out(features: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardises the features in place, and returns weights for them as they were, with held-out scores."""
    values = features[:, :-1]
    _, mean, variance = pooled(map(moments_of, np.split(values, range(_ROWS_AT_ONCE, len(values), _ROWS_AT_ONCE))))
    gain = 1 / (np.sqrt(variance) + _LEAST_SPREAD) / np.sqrt(len(mean))
    values -= mean.astype(np.float32)
    values *= gain.astype(np.float32)
    weights, scores = cross_validated_ridge(features, targets.astype(float), folds, _PENALTY)
    slopes = weights[:-1] * gain[:, None]
    return np.vstack([slopes, weights[-1] - mean @ slopes]).astype(np.float32), scores
