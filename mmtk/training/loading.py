"""Chooses the front end that suits a corpus, and reads the corpus through it into the batch's scratch space.

The frames of the tracks that this gives may be on disk: they have a length and slices, and `np.asarray` reads them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import numpy as np

from mmtk.batch.inputs import typical_input
from mmtk.batch.runner import Batch, Utterance, attempt
from mmtk.checking.findings import warn
from mmtk.checking.recordings import low_rates
from mmtk.core.errors import UserError
from mmtk.core.kinds import USER
from mmtk.core.track import Audio, Track
from mmtk.features.analysis import analyse
from mmtk.features.normalisation import NO_LEVEL, Normaliser
from mmtk.features.provenance import Records
from mmtk.features.qualifiers import convert, static_width
from mmtk.features.settings import Settings, default_settings
from mmtk.recogniser.front_end import FeatureReader, FrontEnd
from mmtk.training.corpus import Corpus

_PRIOR_FRAMES = 50.0


@dataclass(frozen=True)
class FrontEndOptions:
    config: Settings | None = None
    # None keeps the derivatives that the features or the config have, and adds two if they have none.
    derivatives: int | None = None
    normalise: bool = True
    scale_level: bool = False
    remove_mean: bool = False


class _Loaded(NamedTuple):
    id: str
    track: Track
    totals: np.ndarray | None = None  # for the normaliser
    level_range: float = 0.0


def choose_front_end(corpus: Corpus, options: FrontEndOptions) -> FrontEnd:
    """Without its normaliser, which `load_and_fit` adds."""
    source, content = typical_input(corpus.sources, corpus.rate)
    settings = options.config
    if isinstance(content, Audio):
        settings = settings or default_settings(content.rate)
        settings = replace(settings, sample_rate=settings.sample_rate or content.rate)
        content = analyse(content, settings)
    elif record := Records().of_file(source.path):
        settings = replace(record, kind=settings.kind) if settings and settings.kind else record
    kind = ((settings and settings.kind) or content.kind).without("CK")
    if kind.base in ("WAVEFORM", "DISCRETE"):
        raise UserError(f"Gaussian models cannot be trained on {kind}", remedy="set TARGETKIND in the config")
    if options.derivatives is not None or not kind.has("D"):
        kind = kind.without("DATN").adding("DAT"[: 2 if options.derivatives is None else options.derivatives])
    kind = kind.adding("Z") if options.remove_mean else kind
    knows_analysis = settings is not None and kind.base != USER.base
    settings = replace(settings or Settings(), kind=kind)
    return FrontEnd(settings, convert(content, kind, settings).dimensions, content.period, knows_analysis)


def load_and_fit(corpus: Corpus, options: FrontEndOptions, batch: Batch) -> tuple[FrontEnd, dict[str, Track]]:
    front_end = choose_front_end(corpus, options)
    reader = FeatureReader(front_end, corpus.rate)
    fitted = _fitted(corpus, reader, options, batch)
    warn(batch, [low_rates(reader)])
    return fitted


def _fitted(
    corpus: Corpus, reader: FeatureReader, options: FrontEndOptions, batch: Batch
) -> tuple[FrontEnd, dict[str, Track]]:
    front_end, kind, read = reader.front_end, reader.front_end.kind, reader.unnormalised
    done_already = kind.has("Z") or kind.has("N") or front_end.settings.normalised
    # The mean of a sensor's track may be the very thing that tells its class.
    if not options.normalise or done_already or kind.base == USER.base:
        return front_end, _tracks(_load(lambda source: _Loaded(source.id, read(source)), corpus.sources, batch))
    width = static_width(kind, front_end.dimensions)
    level = width - kind.energy_count if kind.energy_count else NO_LEVEL
    normaliser, scales = Normaliser(np.zeros(width), _PRIOR_FRAMES, level), options.scale_level and level != NO_LEVEL

    def measure(utterance: str, track: Track) -> _Loaded:
        return _Loaded(utterance, track, normaliser.measure(track.frames), scales and np.ptp(track.frames[:, level]))

    def normalise(one: _Loaded) -> _Loaded:
        frames = np.array(one.track.frames)
        normaliser.apply(frames, cast(np.ndarray, one.totals))
        return _Loaded(one.id, one.track._replace(frames=frames))

    if not (loaded := _load(lambda source: measure(source.id, read(source)), corpus.sources, batch)):
        return front_end, {}
    totals: dict[str, np.ndarray] = {}
    for one in loaded:
        totals[corpus.speaker_of(one.id)] = np.add(
            totals.get(corpus.speaker_of(one.id), 0), cast(np.ndarray, one.totals)
        )
    overall, level_range = np.sum(list(totals.values()), axis=0), float(np.median([one.level_range for one in loaded]))
    normaliser = normaliser._replace(prior_mean=overall[:-1] / overall[-1], level_range=level_range)
    loaded = [one._replace(totals=totals[corpus.speaker_of(one.id)]) for one in loaded]
    return replace(front_end, normaliser=normaliser), _tracks(_load(normalise, loaded, batch))


def load_tracks(corpus: Corpus, front_end: FrontEnd, batch: Batch) -> dict[str, Track]:
    read = FeatureReader(front_end, corpus.rate)
    read.measure_speakers(corpus.sources, corpus.speakers, batch)
    loaded = _load(lambda source: _Loaded(source.id, read(source)), corpus.sources, batch)
    warn(batch, [low_rates(read)])
    return _tracks(loaded)


def _load(function: Callable[[Utterance], _Loaded], utterances: Sequence[Utterance], batch: Batch) -> list[_Loaded]:
    scratch = batch.scratch

    def load(chunk: Sequence[Utterance]) -> list[_Loaded | UserError]:
        def kept(utterance: Utterance) -> _Loaded:
            one = function(utterance)
            return one._replace(track=one.track._replace(frames=cast(np.ndarray, keep(one.track.frames))))

        with scratch.keeping() as keep:
            return [attempt(kept, utterance) for utterance in chunk]

    return [one for _, one in batch.each_chunk(load, utterances)]


def _tracks(loaded: list[_Loaded]) -> dict[str, Track]:
    return {one.id: one.track for one in loaded}
