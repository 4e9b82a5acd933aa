"""A simulated corpus of people who say what they do with an object: "I grab the red block".

`python -m mmtk.standin.tabletop_corpus lib/sample/tabletop` makes the words that its small version speaks with.
"""

from collections.abc import Callable
from itertools import chain, cycle, product
from pathlib import Path

import numpy as np
import soundfile

from mmtk.batch.output import Outputs
from mmtk.core.track import Audio
from mmtk.corpora.listing import run_script
from mmtk.corpora.sample import SAMPLE
from mmtk.formats.audio import FULL_SCALE, format_opus, format_wav
from mmtk.formats.labels import format_label_file
from mmtk.formats.recording import AUDIO_FILE, LABEL_FILE
from mmtk.standin import voices
from mmtk.standin.handling import ACTIONS, COLOURS, RATE, REARRANGE, SHAPES
from mmtk.standin.tabletop import SIMULATION_FILE, Script, Simulation, format_script

# 17 men's voices and 8 women's.
_VARIANTS = "m1 f1 m2 m3 f2 m4 Andy f3 Denis Gene m5 f4 m6 m7 f5 m8 Annie Lee Mike linda john steph paul rob max"
_ACCENTS = ("en-us", "en", "en-029", "en-gb-scotland")
_REMARKS = (
    "let me move this one",
    "is the camera on",
    "that goes over there",
    "one moment please",
    "this is in the way",
)
_WORDS = ("i", "the", *ACTIONS, *COLOURS, *SHAPES)
# The first two people of the small version, who are for training, have three voices each.
_SAMPLE_VOICES = (("m1", "f1", "m3"), ("f3", "m5", "m7"), ("m2",), ("f2",))
_WORD_SAMPLES = voices.RATE * 3 // 4
# Speech starts this many seconds into a recording, and the reach 0.4 to 0.7.
_ONSET = (0.25, 1.2)
_ROOM_NOISE = 30

Speaker = Callable[[str, np.random.Generator], np.ndarray]


def write_corpus(folder: Path, width: int, repeats: int) -> None:
    """25 people each do the 27 actions, and for each colour once move an object aside with a remark."""
    for person in range(len(_VARIANTS.split())):
        plan = [
            *product(ACTIONS, COLOURS, SHAPES),
            *zip([REARRANGE] * 3, COLOURS, np.roll(SHAPES, person), strict=True),
        ]
        _write_person(folder, person, plan * repeats, width, _synthesiser(person))


def write_sample(folder: Path) -> None:
    """Four people each do nine actions, in which every pair of words occurs once, and move one object aside."""
    for person, variants in enumerate(_SAMPLE_VOICES):
        plan = [(ACTIONS[a], COLOURS[c], SHAPES[(a + c + person) % 3]) for a, c in product(range(3), repeat=2)]
        _write_person(folder, person, [*plan, (REARRANGE, "red", "cup")], 200, _splicer(variants))


def _write_person(folder: Path, person: int, plan: list[tuple[str, str, str]], width: int, speaker: Speaker) -> None:
    random, outputs = np.random.default_rng([person, 2]), Outputs()
    for take, index in enumerate(random.permutation(len(plan))):
        action, colour, shape = map(str, plan[index])
        text = str(random.choice(_REMARKS)) if action == REARRANGE else f"i {action} the {colour} {shape}"
        speech = np.pad(speaker(text, random), (round(voices.RATE * random.uniform(*_ONSET)), voices.RATE // 5))
        script = Script(person, take, action, colour, shape, width, 1 + len(speech) * RATE // voices.RATE)
        simulation, own = Simulation(script), folder / f"p{person + 1:02}" / f"p{person + 1:02}-{take + 1:02}"
        samples = _ROOM_NOISE * random.standard_normal(simulation.length * voices.RATE // RATE, np.float32)
        samples[: len(speech)] += speech
        outputs.write(str(own / SIMULATION_FILE), format_script(script))
        outputs.write(str(own / AUDIO_FILE), format_wav(Audio(samples, voices.RATE)))
        outputs.write(str(own / LABEL_FILE), format_label_file([simulation.label()]))


def _synthesiser(person: int) -> Speaker:
    pace, pitch = np.random.default_rng([person, 3]).integers([135, 35], [185, 65]).tolist()
    voice = voices.Voice(_VARIANTS.split()[person], pace, pitch, _ACCENTS[person % len(_ACCENTS)])
    return lambda text, random: voices.speak(text, voice, random).samples


def _splicer(variants: tuple[str, ...]) -> Speaker:
    """Joins stored words, and so needs no synthesiser. A remark is some of them played backwards."""
    stored = (soundfile.read(SAMPLE / "tabletop" / f"{variant}.opus", dtype="float32")[0] for variant in variants)
    turns = cycle([np.split(samples * FULL_SCALE, len(_WORDS)) for samples in stored])

    def splice(text: str, random: np.random.Generator) -> np.ndarray:
        clips = dict(zip(_WORDS, map(_trimmed, next(turns)), strict=True))
        words = text.split()
        parts = [clips[word] if text not in _REMARKS else clips[random.choice(_WORDS)][::-1] for word in words]
        return np.concatenate([random.uniform(0.6, 1) * part for part in parts])

    return splice


def _trimmed(samples: np.ndarray) -> np.ndarray:
    loud = np.flatnonzero(abs(samples) > 0.05 * abs(samples).max())
    return samples[loud[0] : loud[-1] + 1]


def main(folder: str) -> None:
    random = np.random.default_rng(0)
    for variant in chain(*_SAMPLE_VOICES):
        voice = voices.Voice(variant, 165, 50)
        clips = [_trimmed(voices.speak(word, voice, random).samples)[:_WORD_SAMPLES] for word in _WORDS]
        samples = np.concatenate([np.pad(clip, (0, _WORD_SAMPLES - len(clip))) for clip in clips])
        Outputs().write(f"{folder}/{variant}.opus", format_opus(Audio(samples, voices.RATE)))


if __name__ == "__main__":
    run_script(main)
