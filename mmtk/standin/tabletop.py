"""Simulated recordings of a person handling objects, as a first-generation Kinect would give them.

A recording's folder holds a few lines in `simulation.cfg`, from which its frames are drawn when they are asked for.
`python -m mmtk.standin.tabletop FOLDER grab/red/cup [TAKE [WIDTH]]` saves one as image files instead.
"""

import os
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.depth import Camera, Frame, Recording
from mmtk.core.errors import UserError
from mmtk.core.time import TICKS_PER_SECOND, period_of
from mmtk.core.transcription import Label
from mmtk.corpora.listing import run_script
from mmtk.formats.config import format_config, read_config
from mmtk.formats.images import format_image
from mmtk.formats.labels import format_label_file
from mmtk.formats.object_tracks import format_numbers
from mmtk.formats.recording import CAMERA_FILE, LABEL_FILE, SKELETON_FILE, Sensor, format_sensor
from mmtk.standin.handling import ACTIONS, COLOURS, RATE, REARRANGE, SHAPES, new_person, perform
from mmtk.standin.renderer import draw, spoil

SIMULATION_FILE = "simulation.cfg"
_FOCAL_AT_640 = 571
# Together they err by 1.5 cm on average. The speckle is each pixel's own; the swell drifts over the whole image.
_SPECKLE, _SWELL, _WORST_ERROR = 0.016, 0.01, 0.06
_COLOUR_NOISE = 4
_NOISE_OFFSETS = 1 << 16
_JITTER, _STALE_SHARE = (0.008, 0.008, 0.015), 0.05
_SWAPS_A_SECOND, _SWAP_FRAMES = 0.1, (5, 20)
_JOINTS = [
    f"{s}_{joint}_{axis}" for s in ("left", "right") for joint in ("shoulder", "elbow", "hand") for axis in "xyz"
]


class Script(NamedTuple):
    person: int
    take: int
    action: str
    colour: str
    shape: str
    width: int = 320
    least_frames: int = 0


def format_script(script: Script) -> str:
    return format_config({name.upper(): str(value) for name, value in script._asdict().items()})


def read_script(path: str) -> Script:
    settings = read_config(path)
    try:
        return _checked_script([settings[name.upper()].value for name in Script._fields])
    except KeyError as error:
        raise UserError(f"is no simulation ({error})", path=path) from error
    except UserError as error:
        raise error.at(path) from None


def _checked_script(fields: list[str]) -> Script:
    with suppress(ValueError):
        script = Script(*(kind(text) for kind, text in zip(Script.__annotations__.values(), fields, strict=True)))
        known = script.action in (*ACTIONS, REARRANGE) and script.colour in COLOURS and script.shape in SHAPES
        if known and 80 <= script.width <= 1280 and script.least_frames <= 9000 and min(script[:2]) >= 0:
            return script
    raise UserError("names an unknown action or object, or a number that is out of range")


@cache
def _noise(pixels: int) -> tuple[np.ndarray, np.ndarray]:
    """Frames take their noise from different places in these, which costs far less than drawing it anew."""
    random = np.random.default_rng(0)
    speckle = _SPECKLE * random.standard_normal(pixels + _NOISE_OFFSETS, np.float32)
    grain = np.rint(_COLOUR_NOISE * random.standard_normal(3 * pixels + _NOISE_OFFSETS, np.float32)).clip(-12, 12)
    return speckle, grain.astype(np.int8).view(np.uint8)


class Simulation:
    def __init__(self, script: Script) -> None:
        person, random = new_person(np.random.default_rng(script.person)), np.random.default_rng([*script[:2], 1])
        self.performance = perform(*script[2:5], person, script.least_frames / RATE, random)
        self.length, self._shape = len(self.performance.solids), (script.width * 3 // 4, script.width)
        focal = _FOCAL_AT_640 * script.width / 640
        self.camera = Camera(focal, focal, (self._shape[1] - 1) / 2, (self._shape[0] - 1) / 2)
        cosine, sine = np.cos(person.camera_pitch), np.sin(person.camera_pitch)
        to_world = np.array([[1, 0, 0], [0, cosine, -sine], [0, sine, cosine]])
        rays = to_world @ self.camera.rays()
        self._view = (person.camera_height, rays, np.linalg.inv(rays))
        self.skeleton = _tracked((self.performance.joints - [0, person.camera_height, 0]) @ to_world, random)
        self._script, self._offsets = script, random.integers(_NOISE_OFFSETS, size=(self.length, 2))
        self._swells = [_swell(self.length, size, random) for size in self._shape]
        self._backdrop: tuple[np.ndarray, np.ndarray] | None = None

    def clean_frame(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        if self._backdrop is None:
            self._backdrop = np.full(self._shape, 4, np.float32), np.full((*self._shape, 3), 100, np.uint8)
            draw(self.performance.scenery, *self._view, *self._backdrop)
        depth, colour = self._backdrop[0].copy(), self._backdrop[1].copy()
        draw(self.performance.solids[index], *self._view, depth, colour)
        return depth, colour

    def frame(self, index: int) -> Frame:
        depth, colour = self.clean_frame(index)
        speckle, grain = (
            noise[offset:] for noise, offset in zip(_noise(depth.size), self._offsets[index], strict=True)
        )
        spoil(depth, speckle, self._swells[0][index], self._swells[1][index], _WORST_ERROR)
        colour += grain[: colour.size].reshape(colour.shape)
        return Frame(depth, colour)

    def recording(self) -> Recording:
        return Recording(self.camera, period_of(RATE), self.length, self.frame, self.skeleton[:, :, -1])

    def label(self) -> list[Label]:
        """What was done, if it was an action."""
        start, end = (round(TICKS_PER_SECOND * time) for time in self.performance[:2])
        return [] if self._script.action == REARRANGE else [Label("/".join(self._script[2:5]), start, end)]

    def save(self, folder: str, outputs: Outputs) -> None:
        """Writes the streams as a real recording has them."""
        outputs.write(os.path.join(folder, LABEL_FILE), format_label_file([self.label()]))
        outputs.write(os.path.join(folder, CAMERA_FILE), format_sensor(Sensor(self.camera, 0.001, RATE)))
        outputs.write(
            os.path.join(folder, SKELETON_FILE), format_numbers(_JOINTS, self.skeleton.reshape(self.length, -1))
        )
        for index in range(self.length):
            depth, colour = self.frame(index)
            assert colour is not None
            outputs.write(f"{folder}/depth/{index:06}.png", format_image(np.rint(1000 * depth).astype(np.uint16)))
            outputs.write(f"{folder}/colour/{index:06}.jpg", format_image(colour, "JPEG"))


def _swell(length: int, size: int, random: np.random.Generator) -> np.ndarray:
    """For each frame, one wave along one side of the image, which wanders by about a radian a frame."""
    phases = np.cumsum(random.normal(0, 1, (length, 1)), axis=0) + random.uniform(0, 2 * np.pi)
    return np.asarray(_SWELL * np.sin((phases + np.linspace(0, 2 * np.pi, size)).astype(np.float32)))


def _tracked(joints: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The skeleton as the sensor gives it: off by a little, jittering, at times stale, at times with sides swapped."""
    seen = joints + random.normal(0, _JITTER, joints.shape) + random.normal(0, 0.015, joints.shape[1:])
    for first in np.flatnonzero(random.random(len(seen)) < _SWAPS_A_SECOND / RATE):
        span = slice(first, first + random.integers(*_SWAP_FRAMES))
        seen[span] = seen[span, ::-1].copy()
    fresh = np.arange(len(seen)) * (random.random(len(seen)) > _STALE_SHARE)
    return np.asarray(seen[np.maximum.accumulate(fresh)])


def main(folder: str, label: str, take: str = "0", width: str = "320") -> None:
    Simulation(_checked_script(["0", take, *label.split("/"), width, "0"])).save(folder, Outputs())


if __name__ == "__main__":
    run_script(main)
