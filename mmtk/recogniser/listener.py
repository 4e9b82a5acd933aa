"""Reads recordings as a model should hear them: fitted to their speaker, where that is known or can be learnt."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError
from mmtk.core.hmmset import Mixtures
from mmtk.core.kinds import USER
from mmtk.core.track import Track
from mmtk.core.transforms import Adaptation
from mmtk.features.projection import affine
from mmtk.formats.script import Source
from mmtk.hmm.gaussians import Gaussians, prepare_gaussians
from mmtk.recogniser.front_end import FeatureReader
from mmtk.recogniser.hearing import Hearing
from mmtk.recogniser.model import Model
from mmtk.search.lexicon import Lexicon

if TYPE_CHECKING:
    from mmtk.recogniser.adaptation import Adapter

# Less says too little about a speaker, and more adds little.
_FEWEST_FRAMES, _MOST_FRAMES = 500, 60_000
_CLASS_FRAMES, _PRIOR_FRAMES = 3000.0, 300.0
_MANY_SPEAKERS = 64
# The parts of a recording whose words are known or guessed.
Parts = list[tuple[np.ndarray, list[str]]]
Transcriber = Callable[[Source, Track], Parts]


def suits_speakers(model: Model) -> bool:
    """Whether it can and should be fitted to a voice."""
    is_speech = model.canonical is not None or model.front_end.kind.base != USER.base
    return is_speech and len(model.hmms.mixtures.stream_widths) == 1


def speaker_adapter(model: Model, means: bool = True) -> "Adapter":
    from mmtk.hmm.mllr import MllrOptions
    from mmtk.recogniser.adaptation import AdaptationOptions, Adapter

    transforms = MllrOptions(_CLASS_FRAMES, _PRIOR_FRAMES)
    return Adapter(model, AdaptationOptions(cmllr=True, mllr=means, transforms=transforms, silence_weight=0.0))


class Listener:
    """Safe for many threads, once it has its adaptations."""

    def __init__(self, model: Model, read: FeatureReader, speakers: Mapping[str, str]) -> None:
        self.model, self.read, self.speakers = model, read, speakers
        self.adaptations: dict[str, Adaptation] = {}
        self._changed_gaussians = lru_cache(8)(self._transformed)
        self._canonical = model.canonical and prepare_gaussians(model.canonical)

    def speaker_of(self, source: Source) -> str:
        return self.speakers.get(source.id, source.id)

    def by_speaker(self, sources: Sequence[Source]) -> dict[str, list[Source]]:
        groups = defaultdict(list)
        for source in sorted(sources):
            groups[self.speaker_of(source)].append(source)
        return groups

    def adapt(
        self, sources: Sequence[Source], lexicon: Lexicon, transcribe: Transcriber, batch: Batch, means: bool = True
    ) -> None:
        """Only for speech with a speaker map, or if the model was trained for it. Faults are left for later."""
        model = self.model
        if not (model.canonical or self.speakers) or not suits_speakers(model):
            return
        from mmtk.recogniser.adaptation import Evidence

        adapter, groups = speaker_adapter(model, means), self.by_speaker(sources)

        def parts_of(source: Source) -> Parts:
            try:
                track = self.read(source, again_later=True)
                is_alone = len(groups[self.speaker_of(source)]) == 1
                return [] if is_alone and len(track.frames) < _FEWEST_FRAMES else transcribe(source, track)
            except UserError:
                return []

        def estimate(own: list[tuple[Source, Parts | None]]) -> Adaptation | None:
            pieces, words, frames = [], [], 0
            for source, parts in own:
                if frames < _MOST_FRAMES:
                    for piece, said in parts_of(source) if parts is None else parts:
                        if frames >= 2 * _MOST_FRAMES:
                            break
                        pieces.append(piece)
                        words.append(said)
                        frames += len(piece)
            return adapter.transforms(Evidence(model, lexicon, pieces, words)) if frames >= _FEWEST_FRAMES else None

        # A few speakers would leave workers idle, so their files are shared out for the first pass.
        are_few = batch.worker_count > 1 and len(groups) < min(8 * batch.worker_count, _MANY_SPEAKERS)
        early = [source for own in groups.values() for source in self._surely_needed(own)] if are_few else []
        ready = dict(zip(batch.progress(early, "file"), batch.map(parts_of, early), strict=True)) if early else {}
        items = [[(source, ready.get(source)) for source in own] for own in groups.values()]
        found = zip(batch.progress(list(groups), "speaker"), batch.map(estimate, items), strict=True)
        self.adaptations = {speaker: adaptation for speaker, adaptation in found if adaptation}

    def __call__(self, source: Source) -> Hearing:
        track, speaker = self.read(source), self.speaker_of(source)
        features, transform = self.adaptations.get(speaker, Adaptation())
        if features is not None:
            track = track._replace(frames=affine(features, track.frames))
        if transform:
            return Hearing(track, self._changed_gaussians(speaker))
        return Hearing(track, None if features is None else self._canonical)

    def track(self, source: Source) -> Track:
        return self(source).track

    def _surely_needed(self, sources: list[Source]) -> list[Source]:
        """Those of one speaker that begin within the frames that adaptation takes."""
        starts = accumulate((self.read.lengths.get(source.id, _MOST_FRAMES) for source in sources), initial=0)
        return [source for source, start in zip(sources, starts, strict=False) if start < _MOST_FRAMES]

    def _transformed(self, speaker: str) -> Gaussians:
        features, transform = self.adaptations[speaker]
        mixtures: Mixtures = (None if features is None else self.model.canonical) or self.model.hmms.mixtures
        return prepare_gaussians(transform(mixtures) if transform else mixtures)
