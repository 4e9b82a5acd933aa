"""Calibrates a classifier's scores on examples that its parameters were not estimated from."""

from dataclasses import replace

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.fusion.calibration import fit_temperature
from mmtk.hmm.statistics import empty_statistics
from mmtk.hmm.update import Smoothing, update
from mmtk.recogniser.background import Background
from mmtk.recogniser.classifier import HmmClassifier
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import Lexicon
from mmtk.training.chunks import Chunk, split_corpus
from mmtk.training.corpus import Example
from mmtk.training.folds import assign_folds
from mmtk.training.passes import Passes

_MOST_SCORED = 200
_REJECTED_SHARE = 0.05
_MARGINS_PER_FOLD = 25


def calibrate(model: Model, examples: list[Example], lexicon: Lexicon, smoothing: Smoothing, batch: Batch) -> Model:
    """Sets the temperature and the margin of rejection.

    Each fold is scored by the model as re-estimated from the other folds' statistics.
    """
    numbers = assign_folds(examples)
    folds = [[examples[index] for index in np.flatnonzero(numbers == fold)] for fold in np.unique(numbers)]
    parts = [Passes(fold, lexicon, batch).accumulate(model.hmms).statistics for fold in folds]
    scores: list[np.ndarray] = []
    truths, margins = [], []
    for fold, own in zip(folds, parts, strict=True):
        others = empty_statistics(model.hmms)
        for part in parts:
            others.add(part, float(part is not own))
        without = replace(model, hmms=update(model.hmms, others, smoothing))
        classifier, background = HmmClassifier(without, model.lexicon()), Background(without)
        columns = {name: column for column, name in enumerate(classifier.classes)}
        single = [example for example in fold if len(example.words) == 1 and example.words[0] in columns]
        chosen = sorted(single, key=lambda example: example.words)[:: 1 + len(single) * len(folds) // _MOST_SCORED]
        found = raw_scores(classifier, chosen, batch)
        some = range(0, len(chosen), 1 + len(chosen) // _MARGINS_PER_FOLD)
        margins += [found[index].max() - background.scores(np.asarray(chosen[index].frames))[0] for index in some]
        scores += found
        truths += [columns[example.words[0]] for example in chosen]
    if scores:
        model = replace(model, rejection=float(np.quantile(margins, _REJECTED_SHARE)))
    if scores and len(scores[0]) > 1:
        model = replace(model, temperature=fit_temperature(np.array(scores), np.array(truths)))
    return model


def raw_scores(classifier: HmmClassifier, examples: list[Example], batch: Batch) -> list[np.ndarray]:
    def score(chunk: Chunk) -> list[np.ndarray]:
        return [classifier.raw_scores(np.asarray(frames)) for frames in chunk.pieces]

    return [one for scores in batch.map(score, [chunk for chunk, _ in split_corpus(examples)]) for one in scores]
