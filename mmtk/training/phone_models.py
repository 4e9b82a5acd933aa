"""Monophones from a flat start."""

from dataclasses import replace

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.dictionary import Dictionary
from mmtk.core.errors import listing
from mmtk.core.hmmset import HmmSet
from mmtk.search.lexicon import Lexicon, spoken_phones
from mmtk.search.options import Pruning
from mmtk.training.chunks import frame_count, one_in
from mmtk.training.corpus import Example
from mmtk.training.options import Trained, TrainingOptions
from mmtk.training.passes import Passes
from mmtk.training.phone_start import Start
from mmtk.training.schedule import PHONE_PRUNING, PHONE_SMOOTHING, Schedule, early_step, run_schedule

# Chosen on speakers held out of the training part of AN4.
_PASSES = 20
_GAUSSIANS_FOR_ROOT_OF_FRAMES, _MOST_MIXTURES = 4.0, 64
_BOOTSTRAP_FRAMES, _BOOTSTRAP_UTTERANCES, _BOOTSTRAP_PASSES, _BOOTSTRAP_BEAM = 40_000, 120, 8, 150.0


def train_monophones(start: Start, options: TrainingOptions, batch: Batch) -> Trained:
    model, dictionary, examples = start
    # The number of Gaussians grows more slowly than the data, so that each gets more frames in a larger corpus.
    frames, senones = frame_count(examples), model.hmms.mixtures.senone_count
    mixtures = options.mixtures or min(_GAUSSIANS_FOR_ROOT_OF_FRAMES * frames**0.5 / senones, _MOST_MIXTURES)
    schedule = Schedule(options.passes or _PASSES, PHONE_SMOOTHING, round(mixtures * senones), options.viterbi)
    lexicon, step = model.lexicon(dictionary), early_step(frames)
    early = Passes(one_in(step, examples), lexicon, batch, PHONE_PRUNING) if step > 1 else None
    hmms, totals = run_schedule(model.hmms, Passes(examples, lexicon, batch, PHONE_PRUNING), schedule, early)
    occupancies = np.bincount(hmms.mixtures.owners, totals.statistics.occupancies)
    report_unseen_phones(hmms, occupancies, model.dictionary or dictionary, batch)
    return Trained(replace(model, hmms=hmms), totals.per_frame)


def bootstrap(hmms: HmmSet, examples: list[Example], lexicon: Lexicon, batch: Batch) -> HmmSet:
    """Rough monophones from a flat start, on part of the data: just enough to align the rest."""
    wanted = max(_BOOTSTRAP_FRAMES, _BOOTSTRAP_UTTERANCES * np.median([len(example.frames) for example in examples]))
    some = one_in(int(frame_count(examples) / wanted), examples)
    schedule = Schedule(_BOOTSTRAP_PASSES, PHONE_SMOOTHING, 2 * hmms.mixtures.senone_count)
    return run_schedule(hmms, Passes(some, lexicon, batch, Pruning(_BOOTSTRAP_BEAM)), schedule)[0]


def report_unseen_phones(hmms: HmmSet, occupancies: np.ndarray, dictionary: Dictionary, batch: Batch) -> None:
    """The occupancies are the senones'."""
    used = {phone for listed in dictionary.entries.values() for p in listed for phone in spoken_phones(p.phones)}
    unseen = [name for name, unit in hmms.units.items() if not occupancies[hmms.topology.senones_of(unit)].any()]
    if unseen := [name for name in unseen if name in used]:
        batch.say(f"warning: no training word has these phones, so their models fit any sound: {listing(unseen)}")
