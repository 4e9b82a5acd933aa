"""Corpora of skeleton movements: UTD-MHAD, and the sample corpus's gestures in the same shape."""

import io
import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.corpora.location import locate
from mmtk.corpora.sample import sample_utterances
from mmtk.formats.number_table import parse_table
from mmtk.formats.text import read_text

SKELETON_RATE, INERTIAL_RATE = 30, 50
_LIMBS = [("shoulder", "elbow", "wrist", "hand"), ("hip", "knee", "ankle", "foot")]
UTD_JOINTS = [
    "head",
    "neck",
    "spine",
    "hip",
    *(f"{side}_{j}" for limb in _LIMBS for side in ("left", "right") for j in limb),
]
SAMPLE_JOINTS = ["neck", "hip", "right_hand"]
UTD_ACTIONS = (
    "swipe-left", "swipe-right", "wave", "clap", "throw", "cross-arms", "basketball-shot", "draw-x", "circle-clockwise",
    "circle-anticlockwise", "triangle", "bowling", "boxing", "baseball-swing", "tennis-swing", "arm-curl",
    "tennis-serve", "push", "knock", "catch", "pick-up-and-throw", "jog", "walk", "sit-to-stand", "stand-to-sit",
    "lunge", "squat",
)  # fmt: skip
_UTD_SOURCE = "https://personal.utdallas.edu/~kehtar/UTD-MHAD.html (the skeleton and inertial data)"


class Trial(NamedTuple):
    id: str
    action: str
    person: str
    split: str
    skeleton: np.ndarray  # frames by joints by x, y and z, in millimetres
    inertial: np.ndarray


def members(root: Path, pattern: str) -> Iterator[tuple[re.Match[str], bytes]]:
    """The files whose names match, whether they lie loose or in an archive."""
    for path in sorted(root.rglob("*")):
        if found := re.fullmatch(pattern, path.name):
            yield found, path.read_bytes()
        elif path.suffix == ".zip":
            with zipfile.ZipFile(path) as zipped:
                named = ((re.fullmatch(pattern, Path(name).name), name) for name in zipped.namelist())
                yield from ((found, zipped.read(name)) for found, name in named if found)
        elif ".tar" in path.suffixes:
            with tarfile.open(path) as archive:
                for member in archive:
                    if (found := re.fullmatch(pattern, Path(member.name).name)) and (
                        file := archive.extractfile(member)
                    ):
                        yield found, file.read()


def read_utd_mhad(corpora: str) -> list[Trial]:
    """Odd subjects train and even ones test, as in the corpus's own protocol."""
    from scipy.io import loadmat

    root = locate(corpora, "utd-mhad", source=_UTD_SOURCE)
    files = {name.groups(): data for name, data in members(root, r"a(\d+)_s(\d)_t(\d)_(skeleton|inertial)\.mat")}
    trials = [
        Trial(
            f"s{person}_a{int(action):02}_t{take}",
            UTD_ACTIONS[int(action) - 1],
            f"s{person}",
            "train" if int(person) % 2 else "test",
            1000 * loadmat(io.BytesIO(data))["d_skel"].transpose(2, 0, 1),
            loadmat(io.BytesIO(files[action, person, take, "inertial"]))["d_iner"],
        )
        for (action, person, take, stream), data in files.items()
        if stream == "skeleton" and (action, person, take, "inertial") in files
    ]
    if not trials:
        raise UserError("holds no trial of UTD-MHAD with both streams", path=str(root), remedy=f"get {_UTD_SOURCE}")
    return sorted(trials, key=lambda trial: trial.id)


def sample_trials() -> list[Trial]:
    """A still trunk beside the simulated wrist, whose acceleration stands in for an inertial sensor."""
    trials = []
    for utterance in sample_utterances("gestures"):
        wrist = 10 * parse_table(read_text(str(utterance.path))).values[:, -3:]
        skeleton = np.stack(np.broadcast_arrays([0, 500, 2000], [0, 0, 2000], wrist + np.array([200, 0, 2000])), axis=1)
        acceleration = np.diff(wrist, 2, axis=0)
        trials.append(
            Trial(utterance.id, utterance.words[0], utterance.speaker, utterance.split, skeleton, acceleration)
        )
    return trials


def format_skeleton(skeleton: np.ndarray, joints: list[str], times: np.ndarray) -> str:
    """CSV for mm-motion, with times in seconds."""
    stream, heading = io.StringIO(), ",".join(["time (s)", *(f"{joint} {axis}" for joint in joints for axis in "xyz")])
    rows = np.column_stack([times, skeleton.reshape(len(times), -1)])
    np.savetxt(stream, rows, ["%.5f"] + ["%.1f"] * (3 * len(joints)), ",", header=heading, comments="")
    return stream.getvalue()
