"""HResults: compares results with their references, in HTK's layouts."""

from itertools import islice

from mmtk.core.errors import UserError
from mmtk.core.phone_names import base_phone
from mmtk.core.transcription import Label
from mmtk.htk.command import LABEL_FLAGS, Command, Tool
from mmtk.htk.label_io import LabelFinder
from mmtk.htk.result_tables import Scored, nist_layout, plain_layout
from mmtk.scoring.edits import HTK_COSTS, NIST_COSTS, align_words
from mmtk.scoring.errors import count

_FLAGS = {
    "a": "s  what to call sentences [SENT]",
    "b": "s  what to call words [WORD]",
    "c": "  ignore letter case",
    "d": "i  score the best of this many alternatives [1]",
    "e": "s s  the second label counts as the first",
    "f": "  results for each file",
    "g": "s  format of the results: HTK or TIMIT",
    "h": "  NIST's layout",
    "k": "s  results for each speaker that this mask finds",
    "m": "i  only the first files",
    "n": "  NIST's alignment costs",
    "p": "  a confusion matrix",
    "s": "  strip contexts",
    "t": "  show the alignments that have errors",
    "z": "s  the label that stands for nothing [???]",
}


def _score(command: Command) -> list[Scored]:
    references, results = LabelFinder(command), LabelFinder(command, "g", own_files=True)
    equivalents, nothing = {old: new for new, old in command.every("e")}, command.text("z", "???")
    costs = NIST_COSTS if command.has("n") else HTK_COSTS
    strips, folds, most = command.has("s"), command.has("c"), command.integer("d", 1, 1)

    def words(labels: list[Label]) -> list[str]:
        names = [base_phone(label.name) if strips else label.name for label in labels]
        if equivalents or nothing in names:
            names = [name for name in map(equivalents.get, names, names) if name != nothing]
        return [name.upper() for name in names] if folds else names

    scored = []
    for name, alternatives in islice(results.each(command.arguments[1:]), command.integer("m", 0) or None):
        said = words(references.read(reference := references.name_for(name))[0])
        aligned = (align_words(said, words(labels), costs) for labels in alternatives[:most])
        scored.append(min((Scored(name, reference, p, count(p)) for p in aligned), key=lambda own: own.counts.errors))
    if not scored:
        raise UserError("there are no results to score", path=command.arguments[1])
    return scored


def _run(command: Command) -> None:
    print(*(nist_layout if command.has("h") else plain_layout)(command, _score(command)), sep="\n")


TOOL = Tool("labelList recFiles...", {**_FLAGS, **LABEL_FLAGS}, _run, "HResults -I words.mlf words.list result.mlf")
