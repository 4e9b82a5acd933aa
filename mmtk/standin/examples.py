"""The synthetic corpora of the manual, laid out as a user's own would be."""

from collections import defaultdict
from collections.abc import Callable
from itertools import cycle

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.ink import Group, Ink, Stroke
from mmtk.core.transcription import Label
from mmtk.corpora.listing import Utterance
from mmtk.corpora.sample import sample_utterances
from mmtk.formats.inkml import format_inkml
from mmtk.formats.labels import format_mlf
from mmtk.formats.script import Source
from mmtk.formats.tracks import format_as, read_source
from mmtk.standin import handwriting

_DEVELOPMENT_SPEAKERS = ("p09", "p10")
_PANGRAM = ("THE QUICK", "BROWN FOX", "JUMPS OVER", "A LAZY DOG")


def _as_wav(utterance: Utterance) -> bytes:
    return format_as("wav", utterance.id, read_source(Source(utterance.id, str(utterance.path))))


def _speech(folder: str, outputs: Outputs) -> None:
    """Each sentence ends in a command, and comes with one of its speaker's gestures for that."""
    gestures = defaultdict(list)
    for gesture in sample_utterances("gestures"):
        gestures[gesture.speaker, gesture.words[0]].append(gesture.path)
    takes, sentences = {key: cycle(paths) for key, paths in gestures.items()}, sample_utterances("sentences")
    for said in sentences:
        stem = f"{folder}/{'dev' if said.speaker in _DEVELOPMENT_SPEAKERS else said.split}/{said.speaker}/{said.id}"
        outputs.write(f"{stem}.wav", _as_wav(said))
        outputs.write(f"{stem}.txt", " ".join(said.words).capitalize() + ".\n")
        outputs.write(f"{stem}.csv", next(takes[said.speaker, said.words[-1]]).read_bytes())
    outputs.write(f"{folder}/gestures.mlf", format_mlf(((u.id, [[Label(u.words[-1])]]) for u in sentences), "lab"))


def _commands(folder: str, outputs: Outputs) -> None:
    commands, gestures = sample_utterances("commands"), {u.id: u.path for u in sample_utterances("gestures")}
    for said in commands:
        outputs.write(f"{folder}/speech/{said.split}/{said.speaker}/{said.id}.opus", said.path.read_bytes())
        outputs.write(f"{folder}/motion/{said.split}/{said.speaker}/{said.id}.csv", gestures[said.id].read_bytes())
    outputs.write(f"{folder}/labels.mlf", format_mlf(((u.id, [[Label(u.words[0])]]) for u in commands), "lab"))


def _takes(folder: str, _: Outputs) -> None:
    from mmtk.standin import example_takes

    example_takes.main(folder)


def _tabletop(folder: str, outputs: Outputs) -> None:
    from mmtk.standin.tabletop import Script, Simulation

    labels = {"one": "grab/red/cup", "two": "pull/blue/block", "new": "push/blue/cup"}
    for take, (name, label) in enumerate(labels.items(), 1):
        action, colour, shape = label.split("/")
        Simulation(Script(0, take, action, colour, shape, 160)).save(f"{folder}/{name}", outputs)


def _ink(folder: str, outputs: Outputs) -> None:
    """Three writers' annotated pages, and a fourth's raw sketch of a chart with one task."""
    random = np.random.default_rng(0)
    scribes = [handwriting.Scribe(handwriting.synthetic_hand(random), random) for _ in range(4)]

    def written(writer: int, text: str, left: float, baseline: float) -> list[Stroke]:
        return [stroke for letter in scribes[writer].write(text, left, baseline) for stroke in letter]

    for writer in range(3):
        page = Ink([], [])
        for row, text in enumerate(_PANGRAM):
            first = len(page.strokes)
            page.strokes.extend(handwriting.delayed(written(writer, text, 0, 3 * row), 20 * row))
            page.groups.append(Group("text", text, page.whole(range(first, len(page.strokes)))))
        outputs.write(f"{folder}/train/writer{writer + 1}.inkml", format_inkml(page))
    parts = [
        handwriting.line([(0, 0), (0, 15), (30, 15)], random),
        handwriting.line([(4, 7), (22, 7)], random),
        written(3, "FRED GREEN", 6, 6),
    ]
    strokes = [stroke for place, part in enumerate(parts) for stroke in handwriting.delayed(part, 10 * place)]
    outputs.write(f"{folder}/board.inkml", format_inkml(Ink(strokes, [])))


EXAMPLES: dict[str, Callable[[str, Outputs], None]] = {
    "speech": _speech,
    "commands": _commands,
    "takes": _takes,
    "tabletop": _tabletop,
    "ink": _ink,
}
