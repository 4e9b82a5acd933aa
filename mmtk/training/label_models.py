"""One HMM for each label: words, gestures or letters as wholes."""

from dataclasses import replace

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.checking.findings import warn
from mmtk.checking.lengths import Length, length_outliers
from mmtk.core.errors import UserError
from mmtk.core.transcription import Label, Transcription
from mmtk.hmm.update import Smoothing
from mmtk.recogniser.classifier import HmmClassifier, stretched
from mmtk.recogniser.model import Model, naming_dictionary
from mmtk.search.lexicon import Lexicon
from mmtk.search.options import Pruning
from mmtk.training.corpus import Corpus, Example, cut_examples
from mmtk.training.flat_start import flat_start, segment_evenly
from mmtk.training.folds import assign_folds, held_out_entries
from mmtk.training.label_inventory import background_examples, floor_share, gaussians_for, is_sensor, label_inventory
from mmtk.training.loading import FrontEndOptions, load_and_fit
from mmtk.training.options import Trained, TrainedLabels, TrainingOptions
from mmtk.training.passes import Passes
from mmtk.training.schedule import Schedule, run_schedule
from mmtk.training.temperature import calibrate, raw_scores

_PASSES, _FEWEST_PASSES = 10, 4
SMOOTHING = Smoothing(300.0, 0.5)
_PRUNING = Pruning(400.0)
# A sensor's log likelihoods grow with its dimensions and rate. So the decoder's weights are set in units of the log
# likelihood that makes a usual example e times as probable.
_PENALTY, _LM_SCALE, _BEAM = -0.3, 0.15, 4.0
_FEW_EXAMPLES = 20


def train_labels(corpus: Corpus, features: FrontEndOptions, options: TrainingOptions, batch: Batch) -> TrainedLabels:
    front_end, tracks = load_and_fit(corpus, replace(features, scale_level=True), batch)
    examples = cut_examples(corpus, tracks, True, batch)
    sizes = (Length(e.id, Label(e.words[0], e.start, e.end), len(e.frames)) for e in examples if len(e.words) == 1)
    warn(batch, [length_outliers(corpus.transcripts, sizes)])
    examples = examples + background_examples(examples, tracks)
    shapes, silence, dictionary = label_inventory(examples, front_end, options.states)
    shapes = {name: shape._replace(topology=options.topology) for name, shape in shapes.items()}
    floor = floor_share(examples, front_end) if options.variance_floor is None else options.variance_floor
    start = Model("label", front_end, flat_start(shapes, examples, front_end, floor, batch), dictionary, silence)
    senones = start.hmms.mixtures.senone_count
    gaussians = options.mixtures * senones if options.mixtures else gaussians_for(examples, senones)
    passes = options.passes or _passes_for(start, examples, gaussians / senones)
    schedule = Schedule(passes, SMOOTHING, round(gaussians), options.viterbi)
    model, per_frame = _estimate(start, examples, schedule, batch)
    model = calibrated(model, examples, batch)
    if is_sensor(front_end):
        lengths = [len(example.frames) / len(example.words) for example in examples if example.words]
        # With very few examples, the temperature shows their number more than their confusions.
        unit = model.temperature * float(np.median(lengths)) * len(lengths) / (len(lengths) + _FEW_EXAMPLES)
        model = replace(model, penalty=_PENALTY * unit, lm_scale=_LM_SCALE * unit, beam=model.beam + _BEAM * unit)
    start = replace(start, temperature=model.temperature)
    return TrainedLabels(
        Trained(model, per_frame), _held_out(start, examples, schedule, batch) if options.held_out else []
    )


def passes_over(model: Model, examples: list[Example], batch: Batch) -> Passes:
    return Passes(*_for_passes(model, examples), batch, _PRUNING)


def calibrated(model: Model, examples: list[Example], batch: Batch) -> Model:
    usable = [example for example in examples if example.id not in batch.failed]
    return calibrate(model, *_for_passes(model, usable), SMOOTHING, batch)


def _is_cut_out(model: Model, examples: list[Example]) -> bool:
    """Whether each example is one movement from its start to its end, with no silence to find."""
    return is_sensor(model.front_end) and all(len(example.words) <= 1 for example in examples)


def _passes_for(flat: Model, examples: list[Example], gaussians_per_state: float) -> int:
    """After an even segmentation a few are enough, and two more for each doubling of the mixtures."""
    if not _is_cut_out(flat, examples) or flat.silence:
        return _PASSES
    return min(_FEWEST_PASSES + 2 * int(np.log2(max(gaussians_per_state, 1))), _PASSES)


def _for_passes(model: Model, examples: list[Example]) -> tuple[list[Example], Lexicon]:
    """The examples with enough frames for their models, and what says where silence may stand in them."""
    lexicon, states = model.lexicon(), np.diff(model.hmms.topology.starts).tolist()
    if is_sensor(model.front_end) and model.silence and any(not example.words for example in examples):
        # Where labels mark the movements, silence must not take over their ends, or those found would be too short.
        words = {word: lexicon.spell(word) for word in {word for example in examples for word in example.words}}
        names = {word: [name for spelling in own[:1] for name in spelling.names] for word, own in words.items()}
        spelt = ([name for word in example.words for name in names[word]] or [model.silence] for example in examples)
        examples = [example._replace(words=units) for example, units in zip(examples, spelt, strict=True)]
        lexicon = Lexicon(model.hmms.units, naming_dictionary(list(model.hmms.units)), None)
    least = dict(zip(model.hmms.unit_names, states, strict=True))

    def long_enough(example: Example) -> Example:
        if len(example.words) != 1 or len(example.frames) >= least.get(example.words[0], 1):
            return example
        return example._replace(frames=stretched(np.asarray(example.frames), least[example.words[0]]))

    return list(map(long_enough, examples)), lexicon


def _estimate(flat: Model, examples: list[Example], schedule: Schedule, batch: Batch) -> Trained:
    hmms = segment_evenly(flat.hmms, examples) if _is_cut_out(flat, examples) else flat.hmms
    hmms, totals = run_schedule(hmms, passes_over(flat, examples, batch), schedule)
    return Trained(replace(flat, hmms=hmms), totals.per_frame)


def _held_out(
    start: Model, examples: list[Example], schedule: Schedule, batch: Batch
) -> list[tuple[str, Transcription]]:
    """Each fold is scored by models trained anew on the others."""
    examples = [example for example in examples if example.id not in batch.failed]
    folds = assign_folds(examples)
    scores: dict[int, np.ndarray] = {}
    if not folds.any():
        raise UserError("--held-out needs more than one example")
    for fold in np.unique(folds):
        others = [examples[index] for index in np.flatnonzero(folds != fold)]
        model, _ = _estimate(start, others, schedule, batch)
        classifier = HmmClassifier(model, model.lexicon())
        own = [index for index in np.flatnonzero(folds == fold).tolist() if examples[index].words]
        scores.update(zip(own, raw_scores(classifier, [examples[i] for i in own], batch), strict=True))
    order = sorted(scores)
    scored = [examples[index] for index in order], [scores[index] for index in order]
    return held_out_entries(*scored, classifier.classes, start.temperature)
