"""Writes a folder of feature files, with the record of how they were made."""

import os
import threading
from collections.abc import Callable
from dataclasses import replace

from mmtk.batch.inputs import typical_input
from mmtk.batch.output import Outputs, path_in
from mmtk.batch.runner import Batch, Notes
from mmtk.core.errors import UserError
from mmtk.core.track import Audio, Track
from mmtk.features.analysis import analyse
from mmtk.features.provenance import FEATURE_SUFFIX, RECORD_NAME, Records, format_settings
from mmtk.features.qualifiers import convert
from mmtk.features.settings import Settings, default_settings, differences
from mmtk.formats.parameters import format_parameters
from mmtk.formats.script import Source
from mmtk.formats.tracks import read_source

_DERIVATIVE_FIELDS = ("delta_window", "acceleration_window", "third_window", "simple_differences")


class Extractor:
    """With a config, files are treated as by HCopy. Without one, audio gives MFCCs and tracks stay as they are."""

    def __init__(
        self, sources: list[Source], config: Settings | None, rate: float | None, sample_rate: int | None
    ) -> None:
        self._has_config, self._rate = config is not None, rate
        source, typical = typical_input(sources, rate)
        self.record: Settings | None
        self.other_rates = Notes[int]()  # than the record's, of audio that was analysed at its own rate
        if isinstance(typical, Audio):
            self.settings = config or default_settings(typical.rate)
            self.settings = replace(self.settings, sample_rate=sample_rate or self.settings.sample_rate)
            self.record = replace(self.settings, sample_rate=self.settings.sample_rate or typical.rate)
        else:
            self.settings = config or Settings(checksum=False)
            earlier = Records().of_file(source.path) or (self.settings if typical.kind.base == "USER" else None)
            added = {name: getattr(self.settings, name) for name in _DERIVATIVE_FIELDS if not typical.kind.has("D")}
            self.record = earlier and replace(earlier, kind=self.settings.kind or typical.kind, **added)
        if self.settings.kind and self.settings.kind.has("N"):
            raise UserError(
                f"{self.settings.kind} cannot be stored", remedy="leave _N out: a model applies it on loading"
            )

    def __call__(self, source: Source) -> Track:
        content, kind = read_source(source, self._rate, self.settings.sample_rate), self.settings.kind
        try:
            if isinstance(content, Audio):
                track = self._analysed(content)
            else:
                track, kind = content, kind if self._has_config else None
            if not len(track.frames):
                raise UserError("is too short to give a single frame")
            return convert(track, kind, self.settings) if kind else track
        except UserError as error:
            raise error.at(source.path) from None

    def _analysed(self, audio: Audio) -> Track:
        if not self._has_config and self.settings.kind is None:
            raise UserError("is audio, and the other inputs are not", remedy="give each sort its own folder")
        if self.record and not self.settings.sample_rate and audio.rate != self.record.sample_rate:
            self.other_rates.append(audio.rate)
        return analyse(audio, self.settings)


class FeatureFolder:
    """One record speaks for all the features in a folder, so those that stay must have been made the same way."""

    def __init__(self, path: str, record: Settings | None, sources: list[Source], outputs: Outputs) -> None:
        self._path, self._record, self._outputs = path, record, outputs
        self._beginning, self._is_begun = threading.Lock(), False
        self._superseded: list[str] = []
        outputs.allow_update([os.path.join(path, RECORD_NAME)])
        earlier = Records().of_folder(path)
        if earlier is None or (record and earlier.kind == record.kind and not differences(earlier, record)):
            if earlier and record and earlier == replace(record, sample_rate=0):
                self._record = earlier
            return
        names = {name for name in os.listdir(path) if name.endswith(FEATURE_SUFFIX)}
        if names - {source.id + FEATURE_SUFFIX for source in sources}:
            unlike = differences(earlier, record) if record else []
            cause = "holds features that were made another way" + (f" ({'; '.join(unlike)})" if unlike else "")
            raise UserError(cause, path=path, remedy="write to a new folder")
        self._superseded = [os.path.join(path, name) for name in sorted(names)]
        for superseded in (*self._superseded, os.path.join(path, RECORD_NAME)):
            outputs.check(superseded)

    def write(self, utterance: str, content: bytes) -> str:
        """The record changes with the first file, so that it is true wherever the run stops."""
        path = path_in(self._path, utterance, FEATURE_SUFFIX)
        if not self._is_begun:
            self._outputs.check(path)
            with self._beginning:
                while self._superseded:
                    self._outputs.remove(self._superseded.pop())
                self.write_record(self._record)
                self._is_begun = True
        self._outputs.write(path, content)
        return path

    def write_all(
        self, extract: Callable[[Source], Track], storage: Settings, sources: list[Source], batch: Batch
    ) -> list[str]:
        order = "=" if storage.natural_order else ">"
        compressed = storage.compressed or bool(storage.kind and storage.kind.has("C"))
        checksum = storage.checksum or bool(storage.kind and storage.kind.has("K"))

        def write(source: Source) -> str:
            return self.write(source.id, format_parameters(extract(source), compressed, checksum, order))

        # Old files are removed with the first new one, which must not happen on each worker of a cluster.
        paths, done = list[str](), 0
        while self._superseded and done < len(sources):
            paths += [path_in(self._path, s.id, FEATURE_SUFFIX) for s in batch.passing(write, [sources[done]])]
            done += 1
        return paths + [path for _, path in batch.each(write, sources[done:])]

    def write_record(self, record: Settings | None) -> None:
        path = os.path.join(self._path, RECORD_NAME)
        if record is None:
            self._outputs.remove(path)
        elif Records().of_folder(self._path) != record:
            self._outputs.write(path, format_settings(record))
