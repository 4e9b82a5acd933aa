"""Cross-word triphones with tied states. Each stage aligns with the model that the last one left."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mmtk.batch.memory import return_freed_memory
from mmtk.batch.runner import Batch
from mmtk.core.context import stump
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet
from mmtk.core.kinds import USER
from mmtk.features.projection import Projection, affine, identity
from mmtk.features.qualifiers import static_width
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import GARBAGE, SILENCE_PHONES, Habits, Lexicon
from mmtk.search.options import Pruning
from mmtk.training.alignment import Alignment, align
from mmtk.training.checkpoint import Checkpoint, Progress
from mmtk.training.chunks import frame_count, one_in
from mmtk.training.feature_spaces import decorrelation, discriminant_projection, fit_speakers, projected
from mmtk.training.fixed_passes import FixedPasses
from mmtk.training.habits import count_usage, learn_habits
from mmtk.training.options import Trained, TrainingOptions
from mmtk.training.passes import Passes
from mmtk.training.phone_models import bootstrap, report_unseen_phones
from mmtk.training.phone_start import Start
from mmtk.training.schedule import early_step
from mmtk.training.trees import TreeOptions, questions_by_unit, tie_states

# Chosen on development speakers of AN4 and LibriSpeech.
_GAIN = 450.0
_MOST_SENONES_FOR_ROOT_OF_FRAMES = 2.2
_MIXTURE_FACTOR, _MIXTURE_POWER = 0.48, 0.2
_FEWEST_FRAMES_FOR_A_GAUSSIAN = 60
_FEWEST_LDA_FRAMES = 100_000
_FEWEST_SPEAKER_FRAMES = 500
_LM_SCALE, _PENALTY, _BEAM, _PRONUNCIATION_SCALE = 18.0, -20.0, 220.0, 10.0
_PRUNING = Pruning(120.0)
_PASSES = 2
# A model that serves only to align the data for the next needs no more frames than this for each Gaussian.
_AMPLE_FRAMES = 200


@dataclass(frozen=True)
class TriphoneOptions:
    """What is None is chosen from the data."""

    senones: int | None = None
    central_states: int | None = None
    questions: Sequence[Sequence[str]] | None = None
    lda: bool | None = None
    speaker_adaptive: bool | None = None


class TriphoneTrainer:
    """The start is a flat one, or a trained model whose front end is taken over. Its examples are used up."""

    def __init__(self, start: Start, options: TrainingOptions, triphones: TriphoneOptions, batch: Batch) -> None:
        self.start, self.options, self.triphones, self.batch = start, options, triphones, batch
        hmms, names = start.model.hmms, start.model.hmms.unit_names
        if any("-" in name[1:-1] or "+" in name[1:-1] for name in names) or len(hmms.mixtures.stream_widths) > 1:
            raise UserError("triphones can only be made from phone models with one stream")
        dependent = np.array([name.lower() not in (*SILENCE_PHONES, GARBAGE) for name in names])
        self.first = hmms._replace(tree=hmms.tree or stump(dependent, hmms.topology.starts, hmms.topology.senones))
        self.questions = None if triphones.questions is None else questions_by_unit(triphones.questions, self.first)
        self.lexicon = Lexicon(hmms.units, start.dictionary, start.model.silence, self.first.tree)
        self.passes = Passes(start.examples, self.lexicon, batch, _PRUNING, by_voice=True)
        self.length = frame_count(start.examples)
        step = early_step(self.length)
        self.early = Passes(one_in(step, start.examples), self.lexicon, batch, _PRUNING) if step > 1 else self.passes

    def train(self, from_flat_start: bool, folder: str) -> Trained:
        model = self.start.model
        lda = self.length >= _FEWEST_LDA_FRAMES if self.triphones.lda is None else self.triphones.lda
        stages: list[Callable[[HmmSet], tuple[HmmSet, Projection | None]]] = [self._monophones] * from_flat_start
        stages += [self._small_triphones] * (model.hmms.tree is None)
        stages += [self._discriminant] * (lda and model.front_end.projection is None)
        checkpoint = Checkpoint(folder, self._inputs())
        progress = checkpoint.load(self.first)
        if progress.stages:
            self.batch.say(f"resuming after stage {progress.stages}")
        for stage in self.batch.progress(stages[progress.stages :], "stage"):
            progress = Progress(progress.stages + 1, *stage(progress.hmms))
            checkpoint.save(progress)
            return_freed_memory()
        return self._final(progress.hmms, progress.projection)

    def _monophones(self, flat: HmmSet) -> tuple[HmmSet, None]:
        plain = Lexicon(flat.units, self.start.dictionary, self.start.model.silence)
        alignment = align(bootstrap(flat, self.start.examples, plain, self.batch), self.early)
        return self._rough_model(flat, alignment, TreeOptions(np.inf), 5, 5), None

    def _small_triphones(self, hmms: HmmSet) -> tuple[HmmSet, None]:
        alignment = align(hmms, self.early)
        return self._rough_model(hmms, alignment, self._tying(alignment), 3, 4), None

    def _discriminant(self, hmms: HmmSet) -> tuple[HmmSet, Projection]:
        alignment, kind = align(hmms, self.early), self.start.model.front_end.kind
        width = static_width(kind, hmms.dimensions) - kind.has("N")
        projection = discriminant_projection(hmms, alignment, width, self.batch)
        alignment = alignment._replace(chunks=projected(alignment.chunks, projection, self.batch))
        hmms = tie_states(hmms, alignment, self._tying(alignment), self.batch)
        fixed, mllt = (
            FixedPasses(hmms, alignment, self.batch),
            Projection(identity(hmms.dimensions), hmms.dimensions, 0),
        )
        for factor in (2, 3):
            hmms = fixed.grow(hmms, factor * hmms.mixtures.senone_count, 2, _AMPLE_FRAMES, mllt.matrix)
            step = decorrelation(hmms, fixed, mllt.matrix)
            hmms = hmms._replace(mixtures=hmms.mixtures._replace(means=affine(step, hmms.mixtures.means)))
            mllt = mllt.then(step)
        return fixed.grow(hmms, 0, 2, _AMPLE_FRAMES, mllt.matrix), projection.then(mllt.matrix)

    def _final(self, hmms: HmmSet, projection: Projection | None) -> Trained:
        batch, adaptive, rounds = self.batch, self._is_adaptive(), self.options.passes or _PASSES
        # Nothing else holds the frames, so those before the projection are freed.
        self.start.examples.clear()
        del self.early
        if projection:
            self.passes.chunks = projected(self.passes.chunks, projection, batch)
        alignment = align(hmms, self.passes)
        if adaptive:
            # Single Gaussians have not yet learnt the voices that the transforms are to take away.
            alignment = fit_speakers(tie_states(hmms, alignment, self._tying(alignment), batch), alignment, batch)
        hmms = tie_states(hmms, alignment, self._last_tying(alignment), batch)
        size = self._gaussian_count(hmms.mixtures.senone_count)
        fixed = FixedPasses(hmms, alignment, batch)
        hmms = fixed.grow(hmms, size if rounds == 1 else size // 2, 7, _AMPLE_FRAMES)
        alignment = fit_speakers(hmms, alignment, batch) if adaptive else alignment
        self.passes.chunks = alignment.chunks
        for index in batch.progress(range(rounds), "pass"):
            # The sorted frames are a copy of the corpus.
            del fixed
            alignment = align(hmms, self.passes)
            fixed = FixedPasses(hmms, alignment, batch, with_plain=index == rounds - 1)
            hmms = fixed.grow(hmms, size, 5) if index == 0 else fixed.grow(hmms, 0, 3)
        assert self.start.model.dictionary, "phone models have one"
        plain, per_frame = fixed.refit(hmms)
        usage = count_usage(alignment, self.passes.spellings)
        dictionary, pause_probability = learn_habits(usage, self.lexicon, self.start.model.dictionary)
        report_unseen_phones(hmms, fixed.occupancies, dictionary, batch)
        front_end = self.start.model.front_end
        front_end = replace(front_end, projection=projection or front_end.projection)
        model = Model(
            "triphone",
            front_end,
            hmms._replace(mixtures=plain, kind=USER if front_end.projection else hmms.kind),
            dictionary,
            self.start.model.silence,
            _LM_SCALE,
            _PENALTY,
            _BEAM,
            habits=Habits(pause_probability, _PRONUNCIATION_SCALE),
            canonical=hmms.mixtures if adaptive else None,
        )
        return Trained(model, per_frame)

    def _rough_model(
        self, hmms: HmmSet, alignment: Alignment, tying: TreeOptions, mixtures: int, passes: int
    ) -> HmmSet:
        hmms = tie_states(hmms, alignment, tying, self.batch)
        fixed = FixedPasses(hmms, alignment, self.batch)
        return fixed.grow(hmms, mixtures * hmms.mixtures.senone_count, passes, _AMPLE_FRAMES)

    def _tying(self, alignment: Alignment) -> TreeOptions:
        return TreeOptions(_GAIN, round(_MOST_SENONES_FOR_ROOT_OF_FRAMES * alignment.length**0.5), None, self.questions)

    def _last_tying(self, alignment: Alignment) -> TreeOptions:
        """The user's limits are for the last tree only, so that models of all sizes come from the same alignments."""
        tying = replace(self._tying(alignment), central_states=self.triphones.central_states)
        return replace(tying, least_gain=0.0, most_senones=self.triphones.senones) if self.triphones.senones else tying

    def _gaussian_count(self, senones: int) -> int:
        if self.options.mixtures:
            return round(self.options.mixtures * senones)
        wanted = _MIXTURE_FACTOR * self.length**_MIXTURE_POWER * senones
        return round(min(wanted, self.length / _FEWEST_FRAMES_FOR_A_GAUSSIAN))

    def _is_adaptive(self) -> bool:
        if self.triphones.speaker_adaptive is not None:
            return self.triphones.speaker_adaptive
        speakers = len({example.speaker for example in self.start.examples})
        named = any(example.speaker != example.id for example in self.start.examples)
        return named and speakers > 1 and self.length >= _FEWEST_SPEAKER_FRAMES * speakers

    def _inputs(self) -> list[object]:
        """All that the stages depend on."""
        frames = list(self.batch.map(lambda chunk: zlib.crc32(chunk.plain().data), self.passes.chunks))
        said = [(example.words, example.speaker, len(example.frames)) for example in self.start.examples]
        words = sorted({word for example in self.start.examples for word in example.words})
        spelt = [spelling.units for word in words for spelling in self.lexicon.spell(word)]
        return [self.options, self.triphones, said, spelt, frames, *self.first.mixtures]
