"""Further passes over a trained or imported model: on one machine, or a shard at a time."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.hmmset import HmmSet
from mmtk.hmm.statistics import empty_statistics
from mmtk.hmm.update import Smoothing, update
from mmtk.recogniser.model import Model, naming_dictionary
from mmtk.search.lexicon import Lexicon
from mmtk.search.options import Pruning
from mmtk.training import label_models
from mmtk.training.chunks import Chunk
from mmtk.training.corpus import Corpus, Example, cut_examples, spellable
from mmtk.training.label_inventory import background_examples
from mmtk.training.loading import load_tracks
from mmtk.training.moments import PHONE_FLOOR_SHARE, Moments, moments_of, pooled, variance_floors
from mmtk.training.options import Trained, TrainingOptions
from mmtk.training.passes import Passes, Totals
from mmtk.training.schedule import PHONE_PRUNING, PHONE_SMOOTHING, Schedule, grown, run_schedule

_PASSES = 4
_IMPORTED_PRUNING = Pruning(400.0)


class Gathered(NamedTuple):
    """What one pass over part of a corpus finds."""

    totals: Totals
    moments: Moments  # of all its frames, for a model that has no variance floors yet


def continue_training(model: Model, corpus: Corpus, options: TrainingOptions, batch: Batch) -> Trained:
    examples, passes = _prepare(model, corpus, batch)
    hmms = model.hmms if model.hmms.mixtures.variance_floors.any() else _with_floors(model.hmms, _moments(passes))
    schedule = Schedule(options.passes or _PASSES, _smoothing(model), _size(hmms, options), options.viterbi)
    hmms, totals = run_schedule(hmms, passes, schedule)
    model = replace(model, hmms=hmms, canonical=None)
    return Trained(
        label_models.calibrated(model, examples, batch) if model.units == "label" else model, totals.per_frame
    )


def gather_statistics(model: Model, corpus: Corpus, options: TrainingOptions, batch: Batch) -> Gathered:
    if not corpus.sources:
        nothing = np.zeros(model.hmms.dimensions)
        return Gathered(Totals(empty_statistics(model.hmms), 0.0, 0), Moments(0, nothing, nothing))
    _, passes = _prepare(model, corpus, batch)
    return Gathered(passes.accumulate(model.hmms, options.viterbi), _moments(passes))


def update_from(model: Model, gathered: Gathered, options: TrainingOptions) -> Trained:
    totals, moments = gathered
    hmms = model.hmms if model.hmms.mixtures.variance_floors.any() else _with_floors(model.hmms, moments)
    hmms = update(hmms, totals.statistics, _smoothing(model))
    if (size := _size(hmms, options)) > len(hmms.mixtures.weights):
        hmms = grown(hmms, totals, size)
    return Trained(replace(model, hmms=hmms, canonical=None), totals.per_frame)


def _prepare(model: Model, corpus: Corpus, batch: Batch) -> tuple[list[Example], Passes]:
    tracks = load_tracks(corpus, model.front_end, batch)
    examples = cut_examples(corpus, tracks, model.units == "label", batch)
    if model.units == "label":
        examples += background_examples(examples, tracks) if model.silence else []
        examples = spellable(examples, model.lexicon(), batch)
        return examples, label_models.passes_over(model, examples, batch)
    words, dictionary = {word for example in examples for word in example.words}, model.dictionary
    if dictionary is None or model.names_units(words):
        lexicon = Lexicon(model.hmms.units, naming_dictionary(list(model.hmms.units)), None)
    else:
        lexicon = model.lexicon(corpus.completed(dictionary))
    examples = examples if all(map(lexicon.spell, words)) else spellable(examples, lexicon, batch)
    return examples, Passes(examples, lexicon, batch, _IMPORTED_PRUNING if model.units == "imported" else PHONE_PRUNING)


def _smoothing(model: Model) -> Smoothing:
    """An imported model gets plain maximum-likelihood passes, as HERest makes them."""
    return {"imported": Smoothing(), "label": label_models.SMOOTHING}.get(model.units, PHONE_SMOOTHING)


def _size(hmms: HmmSet, options: TrainingOptions) -> int:
    return round((options.mixtures or 0) * (len(hmms.mixtures.starts) - 1))


def _moments(passes: Passes) -> Moments:
    def measure(chunk: Chunk) -> Moments:
        return moments_of(chunk.plain())

    return pooled(passes.batch.map(measure, passes.chunks))


def _with_floors(hmms: HmmSet, data: Moments) -> HmmSet:
    floors = np.zeros_like(hmms.mixtures.variance_floors)
    used = np.arange(floors.shape[1]) < hmms.mixtures.stream_widths[:, None]
    floors[used] = variance_floors(data.mean, data.variance, PHONE_FLOOR_SHARE)
    return hmms._replace(mixtures=hmms.mixtures._replace(variance_floors=floors))
