"""Generates the sample corpus: `python -m mmtk.standin.sample lib/sample`. It needs espeak-ng."""

import io
from collections import defaultdict

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.corpora.listing import run_script
from mmtk.formats.audio import format_opus
from mmtk.formats.results import format_row
from mmtk.standin.gestures import WAYPOINTS, new_mover, perform
from mmtk.standin.voices import Voice, pronounce, speak

VARIANTS = {"train": ("m1", "m3", "m5", "m7", "f1", "f3", "f5", "Andy"), "test": ("m2", "m6", "f2", "f4")}
TAKES, SENTENCES = 3, 12
_SLOTS = (
    ("MOVE", "TURN", "PUSH", "TAKE"),
    ("THE",),
    ("", "", "BIG", "SMALL"),
    ("RED", "GREEN", "BLUE", "YELLOW"),
    ("SQUARE", "CIRCLE", "TRIANGLE", "STAR"),
    ("LEFT", "RIGHT", "UP", "DOWN", "BACK", "AND STOP", "AND GO"),
)


def main(folder: str) -> None:
    random, outputs = np.random.default_rng(0), Outputs()
    tables: dict[str, list[tuple[str, ...]]] = defaultdict(list)

    def add(part: str, name: str, suffix: str, content: bytes, *columns: str) -> None:
        outputs.write(f"{folder}/{part}/{name}{suffix}", content)
        tables[part].append((name, f"{part}/{name}{suffix}", *columns))

    people = [(split, variant) for split, variants in VARIANTS.items() for variant in variants]
    for number, (split, variant) in enumerate(people, 1):
        speaker, mover = f"p{number:02}", new_mover(random)
        voice = Voice(variant, int(random.integers(140, 185)), int(random.integers(35, 65)))
        for command in WAYPOINTS:
            for name in (f"{speaker}-{command.lower()}-{take}" for take in range(1, TAKES + 1)):
                add("commands", name, ".opus", format_opus(speak(command, voice, random)), speaker, split, command)
                add("gestures", name, ".csv", _csv(perform(command, mover, random)), speaker, split, command)
        for take in range(1, SENTENCES + 1):
            text = " ".join(filter(None, (str(random.choice(slot)) for slot in _SLOTS)))
            add(
                "sentences",
                f"{speaker}-s{take:02}",
                ".opus",
                format_opus(speak(text, voice, random)),
                speaker,
                split,
                text,
            )
    for part, rows in tables.items():
        outputs.write(f"{folder}/{part}.tsv", map(format_row, [("id", "path", "speaker", "split", "text"), *rows]))
    words = sorted({word for rows in tables.values() for row in rows for word in row[-1].split()})
    outputs.write(f"{folder}/dictionary.txt", (f"{word} {' '.join(pronounce(word))}\n" for word in words))


def _csv(positions: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.savetxt(stream, positions, "%.1f", ",", header="x,y,z", comments="")
    return stream.getvalue()


if __name__ == "__main__":
    run_script(main)
