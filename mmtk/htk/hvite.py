"""HVite: recognition and forced alignment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mmtk.batch.runner import in_bursts
from mmtk.core.errors import UserError
from mmtk.core.lattice import Lattice
from mmtk.core.network import NetworkBuilder, WordNetwork
from mmtk.core.track import Track
from mmtk.core.transcription import Transcription
from mmtk.formats.lattice import format_tagged_lattice, tagged, untagged
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.formats.slf import network_of, scan_slf
from mmtk.formats.text import read_words
from mmtk.hmm.gaussians import Gaussians
from mmtk.htk.beams import BEAM_FLAG, beams_of
from mmtk.htk.command import (
    DATA_FLAGS,
    LABEL_FLAGS,
    MODEL_FILE_FLAGS,
    MODEL_FLAGS,
    Command,
    MisuseError,
    Tool,
    file_name,
)
from mmtk.htk.data_io import DataFile, DataReader, data_file
from mmtk.htk.label_io import TARGET_FORMAT_FLAG, LabelFinder, write_labels
from mmtk.htk.model_io import checked, load_models
from mmtk.htk.result_labels import LATTICE_FIELDS, RESULT_FLAGS, ResultLabels, Word, distinct_paths, words_on
from mmtk.htk.transform_io import TRANSFORM_FLAGS, Transforms
from mmtk.htk.word_search import ANY_VARIANT, Alignments, LiteralLexicon, with_tags
from mmtk.recogniser.decoder import Decoder
from mmtk.recogniser.hearing import Hearing
from mmtk.search.graph import prepare_units
from mmtk.search.options import EXACT, Pruning
from mmtk.search.spaces import Weights, network_space

_FLAGS = {
    "a": "  align with the words of label files",
    "b": "s  the word to put before and after those",
    "c": "f  beam for tied mixtures (no effect)",
    "f": "  write states",
    "k": "  use the input transforms",
    "m": "  write models",
    "n": "i [i]  tokens (any number above 1 keeps all paths), and how many hypotheses to write",
    "u": "i  most active models [all]",
    "v": "f  beam for word ends (no effect)",
    "w": "[s]  the word network; without a name, each file has its own",
    "z": "s  write lattices with this extension",
}
_FILES_IN_A_CHUNK = 128
_STATES_IN_A_MODEL = 3
# Lattices hold the paths that are this close to the best, in units of the grammar's scale, taken as 10 at least.
_LATTICE_WIDTH = 10.0


class _Result(NamedTuple):
    frame_count: int
    period: int
    hypotheses: list[list[Word]]  # none if no path survived
    lattice: Lattice | None = None


class _Recogniser:
    def __init__(self, command: Command) -> None:
        self.command, self.dictionary = command, LiteralDictionary(command.arguments[0])
        self.hmms = checked(command, load_models(command, command.arguments[1])).hmms
        self.lexicon, self._units = (
            LiteralLexicon(command, self.hmms, self.dictionary),
            prepare_units(self.hmms.topology),
        )
        self._reader, self.finder = DataReader(command), LabelFinder(command)
        self._transforms = Transforms(command, self.hmms, command.has("k"))
        self._weights = Weights(command.number("s", 1), command.number("p", 0, -1e15))
        self._pruning: Pruning = beams_of(command, _STATES_IN_A_MODEL * command.integer("u", 0))
        if command.switch("FORCEOUT", False, "HREC"):
            self._pruning = Pruning(self._pruning.beam, self._pruning.max_active)
        self._level = "state" if command.has("f") else "phone" if command.has("m") else "word"
        self._count = max(int(float([*command.values("n")[1:], "1"][0])), 1)
        self._shared: Decoder | None = None
        command.note(f"Read {len(self.hmms.unit_names)} physical / {len(self.hmms.units)} logical HMMs")
        if command.text("w"):
            self._shared = self._decoder(self._read_network(command.text("w"), command.note))
            graph = self._shared.task.graph
            command.note(f"Created network with {len(graph.senones)} nodes / {len(graph.arc_targets)} links")
        elif not command.has("w"):
            command.note("Label file will be used to align each file")

    def _read_network(self, path: str, note: Callable[[str], None] = lambda _: None) -> WordNetwork:
        slf = scan_slf(read_words(path), path)
        note(f"Read lattice with {len(slf.nodes)} nodes / {len(slf.links)} arcs")
        return with_tags(network_of(slf, path))

    def _decoder(self, network: WordNetwork) -> Decoder:
        space = network_space(network, self.lexicon, self._weights)
        return Decoder(self.hmms, space, self._pruning, self._transforms.adapted("").gaussians)

    def transcript(self, file: DataFile) -> list[str]:
        edge = self.command.values("b")
        words = [
            tagged(word, ANY_VARIANT) for word in (*edge, *(x.name for x in self.finder.labels_for(file.name)), *edge)
        ]
        try:
            self.lexicon.require_all(words)
        except UserError as error:
            raise UserError(f"{error.cause}, for {file.name}", path=error.path, remedy=error.remedy) from None
        return words

    def _hear(self, file: DataFile) -> tuple[Track, Gaussians]:
        track, adapted = (
            self._reader.read_for(self.hmms, file),
            self._transforms.adapted(self._transforms.input_name(file.name)),
        )
        return Track(adapted.frames(track.frames), track.period, track.kind), adapted.gaussians

    def __call__(self, files: Sequence[DataFile]) -> list[_Result]:
        if self.command.has("w") or self.command.has("z") or self._count > 1:
            return list(map(self._recognise, files))
        align = Alignments(list(map(self.transcript, files)), self.lexicon, self._units, self._level, self._pruning)
        results, penalty = [], self._weights.penalty
        for index, (track, gaussians) in enumerate(in_bursts(map(self._hear, files), lambda own: own[0].frames.nbytes)):
            words = align(index, track.frames, track.period, gaussians)
            if words and penalty:
                words = [Word(x._replace(score=(x.score or 0.0) + penalty), penalty, parts) for x, _, parts in words]
            results.append(_Result(len(track.frames), track.period, [] if words is None else [words]))
        return results

    def _own_network(self, file: DataFile) -> WordNetwork:
        if self.command.has("w"):
            return self._read_network(self.finder.name_for(file.name))
        builder = NetworkBuilder()
        builder.node()
        for word in self.transcript(file):
            builder.arc(builder.node_count - 1, builder.node(), word)
        return builder.build(0, builder.node_count - 1)

    def _recognise(self, file: DataFile) -> _Result:
        decoder, (track, gaussians) = self._shared or self._decoder(self._own_network(file)), self._hear(file)
        hearing, beam = Hearing(track, gaussians), self._pruning.beam
        width = min(beam, _LATTICE_WIDTH * max(self._weights.lm_scale, 10)) if self.command.has("z") else 0.0
        try:
            lattice = decoder.lattice(hearing, width) if width or self._count == 1 else None
            paths, strings = distinct_paths(lattice, 1)[0] if lattice else [], self._count
            listed = lattice
            while len(paths) < self._count:
                strings *= 4
                paths, found = distinct_paths(listed := decoder.lattice(hearing, beam, strings), strings)
                if found < strings:
                    break
        except UserError as error:
            if not error.cause.startswith(("no path", "too short")):
                raise error.at(file.name) from None
            return _Result(len(track.frames), track.period, [])
        assert listed is not None, "one of the two searches has run"
        hypotheses = [list(words_on(listed, path)) for path in paths[: self._count]]
        if self._level != "word":
            hypotheses = self._with_details(hypotheses, track, gaussians)
        return _Result(len(track.frames), track.period, hypotheses, lattice if self.command.has("z") else None)

    def _with_details(self, hypotheses: list[list[Word]], track: Track, gaussians: Gaussians) -> list[list[Word]]:
        """The best path through a hypothesis's pronunciations is the one that the search found."""
        spoken = [[word for word in words if self.lexicon.spell(word.label.name)[0].units] for words in hypotheses]
        transcripts = [[word.label.name for word in words] for words in spoken]
        pruning = replace(EXACT, beam=max(2 * self._pruning.beam, 1000.0))
        align, detailed = Alignments(transcripts, self.lexicon, self._units, self._level, pruning), []
        for index, words in enumerate(spoken):
            aligned = align(index, track.frames, track.period, gaussians) or []
            detailed.append([word._replace(details=own.details) for word, own in zip(words, aligned, strict=False)])
        return detailed


def _summary(result: _Result, lexicon: LiteralLexicon) -> str:
    words, frames = result.hypotheses[0], result.frame_count
    total = sum(word.label.score or 0.0 for word in words)
    language = sum(word.language + lexicon.habits.scale * lexicon.log_probability(word.label.name) for word in words)
    said = "".join(f"{untagged(word.label.name)[0]} " for word in words)
    parts = f"[Ac={total - language:.1f} LM={language:.1f}]"
    # Active models are not counted, but scripts may expect the field.
    return f"{said} ==  [{frames} frames] {total / max(frames, 1):.4f} {parts} (Act=0.0)"


def _run(command: Command) -> None:
    if not (command.has("a") or command.has("w")):
        raise MisuseError("give a network with -w, or align with -a")
    fields = command.letters("q", LATTICE_FIELDS, "tval")
    if command.has("z") and (command.has("m") or command.has("f")) and "d" in command.text("q", "d"):
        raise MisuseError("alignments inside lattices are not supported", remedy="give -q without d")
    recognise, files = _Recogniser(command), list(map(data_file, command.arguments[2:]))
    hmms, lexicon = recognise.hmms, recognise.lexicon
    labels = ResultLabels(command, recognise.dictionary, {name: hmms.unit_names[u] for name, u in hmms.units.items()})
    doing = "File" if command.text("w") else "Aligning File"
    size = 1 if command.has("w") else _FILES_IN_A_CHUNK
    chunks = [files[first : first + size] for first in range(0, len(files), size)]

    def entries() -> Iterator[tuple[str, Transcription]]:
        results = (result for chunk in command.map(recognise, chunks) for result in chunk)
        for (name, _), result in zip(files, results, strict=True):
            command.note(f"{doing}: {name}")
            if not result.hypotheses:
                command.note("No tokens survived to final node of network")
                command.warn(f"{name} has no result: no path within the beam takes its {result.frame_count} frames")
                continue
            if command.trace:
                command.note(command.escaped(_summary(result, lexicon)))
            if result.lattice:
                header = {"UTTERANCE": name, "lmname": command.text("w"), "vocab": command.arguments[0]}
                spoken = {word: lexicon.log_probability(word) for word in result.lattice.words}
                text = format_tagged_lattice(result.lattice, header, fields, spoken, 1.0, lexicon.habits.scale)
                command.write(file_name(name, command.text("l"), command.text("z")), text)
            yield name, [labels(words, result.period) for words in result.hypotheses]

    write_labels(command, command.text("y", "rec"), entries())


_SHARED_FLAGS = {**BEAM_FLAG, **DATA_FLAGS, **LABEL_FLAGS, **MODEL_FILE_FLAGS, **RESULT_FLAGS, **TRANSFORM_FLAGS}
TOOL = Tool(
    "vocabFile hmmList dataFiles...",
    {**_FLAGS, **_SHARED_FLAGS, **TARGET_FORMAT_FLAG, **{flag: MODEL_FLAGS[flag] for flag in "BH"}},
    _run,
    "HVite -H macros -H hmmdefs -w network.slf -t 250 -i result.mlf -S test.scp dict phones.list",
)
