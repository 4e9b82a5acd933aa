"""HLRescore: finds the best paths of lattices under new weights or a new language model, and prunes them."""

import math
from collections.abc import Iterator

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.lattice import Lattice
from mmtk.core.time import seconds
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START, Transcription
from mmtk.formats.lattice import format_tagged_lattice, read_tagged_lattice, untagged
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.htk.command import Command, MisuseError, Tool, file_name
from mmtk.htk.label_io import TARGET_FORMAT_FLAG, write_labels
from mmtk.htk.result_labels import LATTICE_FIELDS, RESULT_FLAGS, ResultLabels, words_on
from mmtk.language.model import LanguageModel, load_language_model
from mmtk.search.lattice_paths import best_paths, pruned, reaching_scores
from mmtk.search.rescoring import Rescoring, rescore_lattice

_FLAGS = {
    "a": "f  scale of the acoustic scores [1]",
    "c": "  print statistics",
    "d": "  take the probabilities of pronunciations from the dictionary",
    "f": "  write the best path",
    "n": "s  apply this ARPA language model",
    "t": "f  prune by this beam first",
    "u": "f  prune by this beam last",
    "w": "  write the lattice",
}
# Lattices do not tell their frame period, which only -o N and -o C need.
_USUAL_PERIOD = 100_000


class _TaggedModel(LanguageModel):
    def meaning(self, word: str) -> tuple[int, float]:
        return super().meaning(untagged(word)[0])


def _with_model(lattice: Lattice, model: LanguageModel, marks: tuple[str, str]) -> Lattice:
    """The model knows the ends of the sentence by itself."""
    inner = lattice.spoken & np.array([untagged(word)[0] not in marks for word in lattice.words])
    return rescore_lattice(lattice._replace(spoken=inner), Rescoring(model), [])._replace(spoken=lattice.spoken)


def _print_statistics(lattice: Lattice) -> None:
    links, length = lattice.links, seconds(int(lattice.times[-1]))
    log_paths = reaching_scores(lattice, np.zeros(len(links.words)), summing=True)[0][-1]
    rows = {
        "length[s]": f"{length:.2f}",
        "ArcsPerSec": f"{len(links.words) / max(length, 0.01):.2f}",
        "nodes": len(lattice.times),
        "arcs:": len(links.words),
        "max_inDegree": np.bincount(links.targets).max(),
        "max_outDegree": np.bincount(links.sources).max(),
        "nWords": len({untagged(word)[0] for word in lattice.words}),
        "nPaths": f"{math.exp(min(log_paths, 700)):e}",
    }
    print(*(f"{name:15}{value}" for name, value in rows.items()), sep="\n")


def _run(command: Command) -> None:
    if not any(map(command.has, "cfw")):
        raise MisuseError("there is nothing to do", remedy="give -f, -w or -c")
    dictionary, fields = LiteralDictionary(command.arguments[0]), command.letters("q", LATTICE_FIELDS, "tvalr")
    labels, scales = ResultLabels(command, dictionary, {}), (command.number("a", 1, 1e-9), command.number("r", 1))
    marks = command.setting("STARTWORD", SENTENCE_START, "HLAT"), command.setting("ENDWORD", SENTENCE_END, "HLAT")
    loaded = load_language_model(command.text("n")) if command.has("n") else None
    model = loaded and _TaggedModel(loaded.words, loaded.automaton)

    def from_dictionary(word: str) -> float:
        name, variant = untagged(word)
        listed = dictionary.require(name)
        return math.log(listed[min(variant, len(listed)) - 1].probability)

    def process(path: str) -> Transcription:
        lattice, header, spoken = read_tagged_lattice(path, *scales, from_dictionary if command.has("d") else None)
        lattice = lattice._replace(lm_scale=command.number("s", 1), penalty=command.number("p", 0, -1e15))
        lattice = pruned(lattice, command.number("t", 0) or math.inf)
        lattice = _with_model(lattice, model, marks) if model else lattice
        lattice = pruned(lattice, command.number("u", 0)) if command.number("u", 0) else lattice
        if command.has("c"):
            _print_statistics(lattice)
        if command.has("w"):
            header |= {"lmname": command.text("n")} if model else {}
            text = format_tagged_lattice(lattice, header, fields, spoken, *scales)
            command.write(file_name(path, command.text("l")), text)
        return [labels(list(words_on(lattice, best_paths(lattice, 1)[0])), _USUAL_PERIOD)] if command.has("f") else []

    def entries() -> Iterator[tuple[str, Transcription]]:
        for path in command.arguments[1:]:
            command.note(f"File: {path}")
            try:
                yield path, process(path)
            except UserError as error:
                raise error.at(path) from None

    if command.has("f"):
        write_labels(command, command.text("y", "rec"), entries())
    else:
        list(entries())


TOOL = Tool(
    "vocabFile latFiles...",
    {**_FLAGS, **RESULT_FLAGS, **TARGET_FORMAT_FLAG},
    _run,
    "HLRescore -f -n trigram.arpa -s 15 -i result.mlf dict lattices/*.lat",
)
