"""A model's front end: what inputs it takes, and how they become the frames that it scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError
from mmtk.core.kinds import USER, Kind
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.track import LARGEST_VALUE, MOST_DIMENSIONS, Audio, Track
from mmtk.features.normalisation import NO_LEVEL, Normaliser
from mmtk.features.projection import Projection
from mmtk.features.provenance import RECORD_NAME, Records
from mmtk.features.qualifiers import convert, static_width
from mmtk.features.settings import Settings, differences, parse_settings, settings_as_config
from mmtk.formats.config import Setting
from mmtk.formats.script import Source
from mmtk.formats.tracks import read_source
from mmtk.recogniser.folder import Folder

_PERIOD_TOLERANCE = 0.05
# What is read to measure the speakers is kept, up to this size, so that it need not be analysed again.
_MOST_KEPT_BYTES = 128 << 20


@dataclass(frozen=True)
class FrontEnd:
    settings: Settings
    dimensions: int
    period: int  # 0 if it is not known
    # Whether the settings say how the features were made from audio.
    knows_analysis: bool
    normaliser: Normaliser | None = None
    # The last step. Its matrix is stored by the model that has it.
    projection: Projection | None = None

    @property
    def kind(self) -> Kind:
        return self.settings.kind or USER

    @property
    def final_settings(self) -> Settings:
        """The record for features that have been through all of this, so that they are not put through it again."""
        changed = self.settings.normalised or bool(self.normaliser or self.projection)
        return replace(self.settings, normalised=changed)

    def stored(self) -> dict[str, Any]:
        normaliser = self.normaliser and {
            **self.normaliser._asdict(),
            "prior_mean": self.normaliser.prior_mean.tolist(),
        }
        stored = {**vars(self), "settings": settings_as_config(self.settings), "normaliser": normaliser}
        return {name: value for name, value in stored.items() if name != "projection"}


def read_front_end(folder: Folder) -> FrontEnd:
    stored = folder.part("front_end")
    settings = parse_settings({name: Setting(str(value)) for name, value in stored.manifest["settings"].items()})
    dimensions, period = int(stored.number("dimensions", 1, MOST_DIMENSIONS)), int(stored.number("period", 0, 2**31))
    front_end = FrontEnd(settings, dimensions, period, bool(stored.manifest["knows_analysis"]))
    if stored.manifest["normaliser"] is None:
        return front_end
    part = stored.part("normaliser")
    mean = part.floats("prior_mean", (static_width(front_end.kind, dimensions),), -LARGEST_VALUE, LARGEST_VALUE)
    if len(mean) > dimensions:
        raise ValueError("the prior mean")
    level = int(part.number("level", NO_LEVEL, len(mean) - 1))
    level_range = part.number("level_range", 0, 0 if level == NO_LEVEL else 1e12)
    return replace(front_end, normaliser=Normaliser(mean, part.number("prior_frames", 1e-9), level, level_range))


class FeatureReader:
    """Safe for many threads, once `measure_speakers` has returned."""

    def __init__(self, front_end: FrontEnd, rate: float | None = None) -> None:
        self.front_end = front_end
        self.rate = rate or (TICKS_PER_SECOND / front_end.period if front_end.period else None)
        # The files that have been read whose sample rate is below the model's.
        self.low_rates: dict[str, int] = {}
        self.lengths: dict[str, int] = {}  # in frames, of the utterances that `measure_speakers` read
        self._records = Records()
        self._fitting: set[int] = set()
        self._speaker_totals: dict[str, np.ndarray] = {}
        self._kept: dict[str, Track] = {}

    def measure_speakers(self, sources: Sequence[Source], speakers: Mapping[str, str], batch: Batch) -> None:
        normaliser = self.front_end.normaliser
        if normaliser is None or not speakers:
            return
        totals: dict[str, np.ndarray] = {}
        room = _MOST_KEPT_BYTES

        def measure(source: Source) -> np.ndarray:
            nonlocal room
            track = self.unnormalised(source)
            room -= track.frames.nbytes
            if room > 0:
                self._kept[source.id] = track
            return normaliser.measure(track.frames)

        for source, own in batch.each(measure, sorted(sources)):
            totals[speakers[source.id]] = totals.get(speakers[source.id], 0) + own
            self.lengths[source.id] = int(own[-1])
        self._speaker_totals = {
            utterance: totals[speaker] for utterance, speaker in speakers.items() if speaker in totals
        }

    def __call__(self, source: Source, again_later: bool = False) -> Track:
        track = self._kept.pop(source.id, None)
        if track and again_later:
            self._kept[source.id] = track._replace(frames=track.frames.copy())
        track = track or self.unnormalised(source)
        if normaliser := self.front_end.normaliser:
            totals = self._speaker_totals.get(source.id)
            normaliser.apply(track.frames, normaliser.measure(track.frames) if totals is None else totals)
        projection = self.front_end.projection
        return track if projection is None else Track(projection(track.frames), track.period)

    def unnormalised(self, source: Source) -> Track:
        return self.converted(read_source(source, self.rate, self.front_end.settings.sample_rate), source)

    def converted(self, content: Audio | Track, source: Source) -> Track:
        try:
            track = self._analysed(content, source) if isinstance(content, Audio) else self._checked(content, source)
            if not len(track.frames):
                raise UserError("is too short to give a single frame")
            return self._as_kind(track)
        except UserError as error:
            raise error.at(source.path) from None

    def _analysed(self, audio: Audio, source: Source) -> Track:
        if not self.front_end.knows_analysis or self.front_end.settings.normalised:
            cause = f"is audio, but the model takes {self.front_end.kind} features and does not know how they were made"
            raise UserError(cause, remedy="give such features, or train or import the model with their -C config")
        from mmtk.features.analysis import analyse

        if audio.rate < self.front_end.settings.sample_rate:
            self.low_rates[source.path] = audio.rate
        return analyse(audio, self.front_end.settings)

    def _checked(self, track: Track, source: Source) -> Track:
        wanted, made = self.front_end, self._records.of_file(source.path)
        if made is not None and id(made) not in self._fitting:
            # Without the analysis to compare, only a second normalisation can be told to be wrong.
            expected = wanted.settings if wanted.knows_analysis else made
            if wanted.normaliser or wanted.projection:
                expected = replace(expected, normalised=False)
            if unlike := differences(made, expected):
                cause = f"was not made as the model's features were: in {RECORD_NAME}, {'; '.join(unlike)}"
                raise UserError(cause, remedy="give the audio itself, or run mm-feats as for training")
            self._fitting.add(id(made))
        if wanted.period and abs(track.period / wanted.period - 1) > _PERIOD_TOLERANCE:
            rates = f"{1 / seconds(track.period):.4g} frames a second, and the model {1 / seconds(wanted.period):.4g}"
            raise UserError(f"has {rates}", remedy="make the features at the model's rate")
        return track

    def _as_kind(self, track: Track) -> Track:
        wanted = self.front_end
        converted = convert(track, wanted.kind, wanted.settings)
        if converted.dimensions != wanted.dimensions:
            cause = f"its {track.dimensions} dimensions of {track.kind} give {converted.dimensions} of {wanted.kind}"
            raise UserError(f"{cause}, and the model has {wanted.dimensions}", remedy="make them as for training")
        return converted
