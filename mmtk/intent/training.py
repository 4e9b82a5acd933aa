"""Trains an intent classifier, and calibrates it on scores from models that did not see the phrase."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, listing
from mmtk.fusion.calibration import fit_temperature
from mmtk.intent.features import new_vocabulary, vectors_of
from mmtk.intent.model import IntentModel
from mmtk.intent.options import IntentOptions
from mmtk.intent.phrases import SILENCE, Phrase
from mmtk.intent.weights import support_vectors, usefulness
from mmtk.training.folds import deal_folds


class HeldOut(NamedTuple):
    raw_scores: np.ndarray
    log_posteriors: np.ndarray
    accuracy: float


def train_intents(
    phrases: Sequence[Phrase], heard: Sequence[Phrase], owners: Sequence[tuple[str, str]], options: IntentOptions
) -> tuple[IntentModel, HeldOut]:
    """`heard` has the same segments with the words that are scored out of fold. `owners` are (id, speaker)."""
    trainer = _Trainer(phrases, options)
    truths, ids, speakers = trainer.truths, [name for name, _ in owners], [speaker for _, speaker in owners]
    folds = deal_folds(speakers, ids, [phrase.intent for phrase in phrases])
    raw, silent = np.zeros((2, len(phrases), len(trainer.classes)))
    for fold in np.unique(folds):
        partial, rows = trainer.fit(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold).tolist()
        raw[rows], silent[rows] = partial.raw_scores([heard[row] for row in rows]), np.log(partial.silent_shares)
    model = trainer.fit(np.arange(len(phrases)))
    wordless = model.wordless(heard)
    if not wordless.all():
        model = replace(model, temperature=fit_temperature(raw[~wordless], truths[~wordless]))
    posteriors = np.where(wordless[:, None], silent, model.log_posteriors(heard, raw))
    return model, HeldOut(raw, posteriors, float((posteriors.argmax(axis=1) == truths).mean()))


class _Trainer:
    def __init__(self, phrases: Sequence[Phrase], options: IntentOptions) -> None:
        self.options, self.classes = options, sorted({phrase.intent for phrase in phrases})
        if len(self.classes) < 2:
            raise UserError(f"training needs at least two intents, and the labels have {self.classes}")
        self._nulls = [column for column, name in enumerate(self.classes) if name in options.nulls]
        if options.silence == "zero" and not self._nulls:
            raise UserError(f"no null class is among {listing(self.classes)}", remedy="name it with --null")
        columns = {name: column for column, name in enumerate(self.classes)}
        self.truths = np.array([columns[phrase.intent] for phrase in phrases])
        self._silent = np.array([phrase.silent for phrase in phrases])
        if self._silent.all():
            raise UserError("no segment has any word", remedy="check that words and segments have the same times")
        vocabulary = new_vocabulary()
        self._vectors = vectors_of(phrases, vocabulary, options.method, options.silence)
        self._vocabulary = dict(vocabulary)

    def fit(self, rows: np.ndarray) -> IntentModel:
        method, silence, shape = self.options.method, self.options.silence, (len(self._vocabulary), len(self.classes))
        if method == "linear":
            spoken = rows[~self._silent[rows]]
            used = spoken if silence == "drop" and len(spoken) else rows
            weights, biases = support_vectors(self._vectors, self.truths, used, shape)
        else:
            weights = usefulness(self._vectors, self.truths, rows, shape, salience=method == "salience")
            biases = np.zeros(shape[1])
        if silence == "zero" and SILENCE in self._vocabulary:
            weights[self._vocabulary[SILENCE], self._nulls] = 0
        # The classes of the silent phrases, and one phrase more that is shared out like all the others.
        prior = np.bincount(self.truths[rows], minlength=shape[1]) + 1
        counts = np.bincount(self.truths[rows[self._silent[rows]]], minlength=shape[1]) + prior / prior.sum()
        return IntentModel(method, silence, self.classes, self._vocabulary, weights, biases, counts / counts.sum())
