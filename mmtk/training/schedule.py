"""The order of passes and of mixture growth."""

import math
from dataclasses import dataclass

import numpy as np

from mmtk.core.hmmset import HmmSet
from mmtk.hmm.growth import mixture_sizes, split_mixtures
from mmtk.hmm.update import Smoothing, update
from mmtk.search.options import Pruning
from mmtk.training.passes import Passes, Totals

PHONE_SMOOTHING, PHONE_PRUNING = Smoothing(30.0, 0.5), Pruning(250.0)
_LEAST_OCCUPANCY = 20.0
# Mixtures grow between these shares of the passes: after the first alignments settle, and in time to settle again.
_GROWTH_SPAN = (0.25, 0.8)
_SMALL_CORPUS_FRAMES, _WHOLE_PASSES = 500_000, 3


@dataclass(frozen=True)
class Schedule:
    passes: int
    smoothing: Smoothing
    gaussians: int = 0  # in all, at the end; no more than the model has means no growth
    viterbi: bool = False


def early_step(frames: int) -> int:
    """Early models need only one part in this many of a corpus: like their size, their need grows as its root."""
    return max(1, math.isqrt(frames // _SMALL_CORPUS_FRAMES))


def run_schedule(
    hmms: HmmSet, passes: Passes, schedule: Schedule, early: Passes | None = None
) -> tuple[HmmSet, Totals]:
    """The last model, and the totals of the pass that made it. `early` stands in for all but the last few passes."""
    first_size = len(hmms.mixtures.weights)
    first, last = (int(share * schedule.passes) for share in _GROWTH_SPAN)
    for index in passes.batch.progress(range(schedule.passes), "pass"):
        data = early if early and index < schedule.passes - _WHOLE_PASSES else passes
        # From a flat start, the one best path is arbitrary.
        totals = data.accumulate(hmms, schedule.viterbi and (index >= first or not schedule.gaussians))
        hmms = update(hmms, totals.statistics, schedule.smoothing)
        if first <= index < last and schedule.gaussians > first_size:
            size = first_size * (schedule.gaussians / first_size) ** ((index + 1 - first) / (last - first))
            hmms = grown(hmms, totals, round(size))
    return hmms, totals


def grown(hmms: HmmSet, totals: Totals, gaussians: int) -> HmmSet:
    occupancies = totals.statistics.occupancies
    (sizes,) = mixture_sizes(np.bincount(hmms.mixtures.owners, occupancies), [gaussians], _LEAST_OCCUPANCY)
    return hmms._replace(mixtures=split_mixtures(hmms.mixtures, occupancies, sizes, _LEAST_OCCUPANCY))
