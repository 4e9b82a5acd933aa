"""The meetings that mm-learn-words is given: their ink, their utterances, and what has been decoded of them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, listing, nearest
from mmtk.session.opening import open_listener
from mmtk.tools._common import INPUT, Run, inputs_option, options
from mmtk.tools._recognition import adaptation_options, dictionary_option, g2p_option, model_option, open_model

if TYPE_CHECKING:
    from mmtk.core.transcription import Label
    from mmtk.formats.script import Source
    from mmtk.ink.learning.speech import Heard, Stretch, Utterance
    from mmtk.ink.spellings import Written

ENSEMBLE = ("phones", "free-phones", "syllables", "free-syllables")
TRIGRAM = "trigram"
audio_options = options(
    model_option,
    dictionary_option,
    click.option(
        "--lattices", type=INPUT, metavar="DIR", help="Lattices from mm-decode --lattices. They also serve to adapt."
    ),
    adaptation_options,
    inputs_option,
)
meeting_options = options(
    click.option(
        "-I", "--ink", required=True, type=INPUT, help="Timed spellings for each meeting, from mm-ink spellings."
    ),
    click.option(
        "--segments",
        type=INPUT,
        help="An MLF with `start end UTTERANCE` for each meeting.  [default: a meeting is the input with its id]",
    ),
    click.option(
        "--phones", multiple=True, type=INPUT, help="Results of `ensemble`, filler first.  [default: decoded now]"
    ),
    g2p_option,
    audio_options,
)


@dataclass(frozen=True)
class Given:
    """The values of `audio_options`, and perhaps of `meeting_options`."""

    model_path: str
    dictionary: Sequence[str]
    lattices: str | None
    speakers: str | None
    no_adapt: bool
    transforms: str | None
    inputs: Sequence[str]
    lists: Sequence[str]
    ink: str = ""
    segments: str | None = None
    phones: Sequence[str] = ()
    g2p: str | None = None


class Recordings:
    def __init__(self, run: Run, given: Given) -> None:
        from mmtk.ink.learning.ears import Ears
        from mmtk.language.g2p.conversion import Converter
        from mmtk.recogniser.g2p_folder import load_letter_to_sound

        self.run, self.given = run, given
        self._words: dict[str, tuple[list[Label], list[Heard]]] = {}
        self.sources = {source.id: source for source in run.sources(given.inputs, given.lists)}
        model, lexicon = open_model(given.model_path, given.dictionary)
        if model.units == "label":
            raise UserError("has no phones, so it cannot hear new words", path=given.model_path, remedy="train with -d")
        if given.lattices and not os.path.isdir(given.lattices):
            raise UserError("there is no such folder", path=given.lattices, remedy="make it with mm-decode --lattices")
        self.ears = Ears(model, lexicon, Converter(load_letter_to_sound(given.g2p)) if given.g2p else None)

    def listen(self, sources: list[Source]) -> None:
        """Adapts to the speakers, by the best paths of the lattices."""
        given, ears = self.given, self.ears
        self.listener = open_listener(self.run, ears.model, sources, given.speakers, None, given.transforms)
        if given.lattices and not (given.no_adapt or given.transforms):
            self.listener.adapt(sources, ears.lexicon, lambda s, track: [(track.frames, self._said(s))], self.run)

    def _said(self, source: Source) -> list[str]:
        return [word.name for word in self.words(source)[0] if self.ears.lexicon.spell(word.name)]

    def words(self, source: Source) -> tuple[list[Label], list[Heard]]:
        """Lattices are slow to read, and adaptation needs some of them too."""
        if source.id not in self._words:
            self._words[source.id] = self._read_lattice(source)
        return self._words[source.id]

    def _read_lattice(self, source: Source) -> tuple[list[Label], list[Heard]]:
        from mmtk.batch.output import path_in
        from mmtk.formats.lattice import read_lattice
        from mmtk.ink.learning.speech import heard_words, transcript_of
        from mmtk.search.lexicon import is_silence_mark

        if not self.given.lattices:
            return [], []
        if not os.path.isfile(path := path_in(self.given.lattices, source.id, ".lat")):
            raise UserError("there is no such lattice", path=path, remedy="decode every utterance with --lattices")
        lattice = read_lattice(path, is_silence_mark)
        return transcript_of(lattice), heard_words(lattice)


class Meetings(Recordings):
    """Those that have ink and whose speech is among the inputs, in the order of the segments or else of the inputs."""

    def __init__(self, run: Run, given: Given) -> None:
        from mmtk.core.transcription import Label
        from mmtk.formats.labels import read_labels
        from mmtk.ink.spellings import read_written

        super().__init__(run, given)
        ink, self._phones = read_labels(given.ink), [read_labels(path) for path in given.phones]
        self.placed = {name: [Label(name, 0)] for name in self.sources}
        if given.segments:
            segments = read_labels(given.segments)
            self.placed = {name: segments.best(name) for name in segments}
            for label in (label for labels in self.placed.values() for label in labels):
                if label.start is None:
                    raise UserError(
                        f"{label.name!r} has no start", path=given.segments, remedy="write `start end UTTERANCE`"
                    )
        self.labels: dict[str, list[Written]] = {}
        for name in self.placed:
            try:
                if (entry := ink.get(name)) is not None:
                    self.labels[name] = read_written(entry)
            except UserError as error:
                raise UserError(f"{name}: {error.cause}", path=given.ink, remedy=error.remedy) from None
        if not self.labels:
            cause = f"has none of the meetings {listing(self.placed, 3)}"
            raise UserError(cause, path=given.ink, remedy="name the ink as the audio is named, or give --segments")
        for label in (label for name in self.labels for label in self.placed[name]):
            if label.name not in self.sources:
                raise UserError(
                    f"{label.name!r} is not among the inputs{nearest(label.name, self.sources)}", path=given.segments
                )

    def prepare(self, decoders: Sequence[str]) -> None:
        """`decoders` make the phone strings, unless some were given."""
        self.listen(list({self.sources[label.name] for name in self.labels for label in self.placed[name]}))
        self._decoders = [] if self._phones else [self.ears.loop_decoder(name) for name in decoders]

    def stretches(self, meeting: str) -> list[Stretch]:
        from mmtk.ink.learning.speech import join_utterances

        labels = self.placed[meeting]
        heard = {
            source.id: own for source, own in self.run.each(self._utterance, [self.sources[x.name] for x in labels])
        }
        return join_utterances([(label.start or 0, heard[label.name]) for label in labels if label.name in heard])

    def _utterance(self, source: Source) -> Utterance:
        from mmtk.ink.learning.speech import Utterance
        from mmtk.ink.phone_alignment import JOINER, row_of

        hearing, phones = self.listener(source), [mlf.best(source.id) for mlf in self._phones]
        for mlf, labels in zip(self._phones, phones, strict=True):
            row = row_of(labels, True)
            if row.phones and (row.times is None or not set(row.phones) <= set(self.ears.phones)):
                raise UserError("holds other things than timed phones of the dictionary", path=mlf.path)
        phones += [decode(hearing) for decode in self._decoders]
        transcript, lattice = self.words(source)
        said = [w._replace(name=JOINER.join(own[0][0])) for w in transcript if (own := self.ears.known(w.name))]
        return Utterance(self.listener.speakers.get(source.id), hearing, phones, transcript, said, lattice)
