"""Recordings of a depth camera: a folder of streams, or one frame in a file of its own."""

import os
import re
from typing import NamedTuple

import numpy as np

from mmtk.core.depth import Camera, Frame, Recording
from mmtk.core.errors import UserError, excerpt, nearest
from mmtk.core.time import period_of
from mmtk.formats.config import Setting, format_config, read_config
from mmtk.formats.images import IMAGE_SUFFIXES, read_colour, read_depth
from mmtk.formats.number_table import parse_table_with_gaps
from mmtk.formats.pcd import PCD_NAME, read_pcd
from mmtk.formats.text import parse_number, read_text

CAMERA_FILE, SKELETON_FILE, AUDIO_FILE, LABEL_FILE = "camera.cfg", "skeleton.csv", "audio.wav", "labels.lab"
_RANGES = {"FX": (1, 1e5), "FY": (1, 1e5), "CX": (-1e5, 1e5), "CY": (-1e5, 1e5), "DEPTHUNIT": (1e-6, 0.1)}
_RANGES |= {"RATE": (0.01, 1000)}
_USUAL_RATE = 30.0
_FARTHEST_HAND = 20.0


class Sensor(NamedTuple):
    camera: Camera
    depth_unit: float
    rate: float


def read_sensor(path: str) -> Sensor:
    if not os.path.exists(path):
        raise UserError("is missing", path=path, remedy="write FX, FY, CX, CY and DEPTHUNIT there, or give --camera")
    settings = {"RATE": Setting(str(_USUAL_RATE)), **read_config(path)}
    values = []
    for name, (low, high) in _RANGES.items():
        if name not in settings:
            raise UserError(f"lacks {name}{nearest(name, set(settings) - set(_RANGES))}", path=path)
        try:
            values.append(parse_number(settings[name].value, name))
            if not low <= values[-1] <= high:
                remedy = "it is in metres: 0.001 for millimetres" if name == "DEPTHUNIT" else ""
                raise UserError(f"{name} should be from {low:g} to {high:g}", remedy=remedy)
        except UserError as error:
            raise error.at(path, settings[name].line) from None
    return Sensor(Camera(*values[:4]), *values[4:])


def format_sensor(sensor: Sensor) -> str:
    values = (*sensor.camera, sensor.depth_unit, sensor.rate)
    return format_config({name: f"{value:g}" for name, value in zip(_RANGES, values, strict=True)})


def read_recording(path: str, camera_file: str | None = None) -> Recording:
    """Frames are read when they are asked for."""
    if not os.path.exists(path):
        raise UserError("there is no such file or folder", path=path)
    if os.path.isdir(path):
        folder = path
        depths = _frame_files(path, "depth") or _frame_files(path, "")
        colours = _frame_files(path, "colour") or _frame_files(path, "color") or _frame_files(path, "rgb")
        if not depths:
            raise UserError("holds no depth frames", path=path, remedy="put 16-bit PNG or PCD files in depth/")
        if colours and len(colours) != len(depths):
            raise UserError(f"has {len(depths)} depth frames and {len(colours)} colour frames", path=path)
    else:
        folder, depths, colours = os.path.dirname(path), [path], []
    sensor_path = camera_file or os.path.join(folder, CAMERA_FILE)
    if PCD_NAME.search(depths[0]):
        camera, first = read_pcd(depths[0])
        sensor = Sensor(camera, 1.0, read_sensor(sensor_path).rate if os.path.exists(sensor_path) else _USUAL_RATE)
    else:
        sensor = read_sensor(sensor_path)
        first = Frame(read_depth(depths[0], sensor.depth_unit))

    def frame(index: int) -> Frame:
        if index == 0:
            read = first
        elif PCD_NAME.search(depths[0]):
            own_camera, read = read_pcd(depths[index])
            if not np.allclose(own_camera, sensor.camera, atol=3):
                raise UserError("has another camera than the first", path=depths[index], remedy="save ordered clouds")
        else:
            read = Frame(read_depth(depths[index], sensor.depth_unit))
        _check_size(read.depth, first.depth, depths[index])
        if colours:
            return Frame(read.depth, _check_size(read_colour(colours[index]), first.depth, colours[index]))
        return read

    hands = read_hands(path, len(depths)) if os.path.isdir(path) else None
    return Recording(sensor.camera, period_of(sensor.rate), len(depths), frame, hands)


def _frame_files(recording: str, stream: str) -> list[str]:
    """In the order of the numbers in their names, so that 9.png comes before 10.png."""
    folder = os.path.join(recording, stream)
    if not os.path.isdir(folder):
        return []
    names = [
        n for n in os.listdir(folder) if n[0] != "." and (n.lower().endswith(IMAGE_SUFFIXES) or PCD_NAME.search(n))
    ]
    names.sort(key=lambda name: ([float(number) for number in re.findall(r"\d+(?:\.\d+)?", name)], name))
    return [os.path.join(folder, name) for name in names]


def _check_size(image: np.ndarray, first: np.ndarray, path: str) -> np.ndarray:
    if image.shape[:2] != first.shape:
        cause = f"is {image.shape[1]} x {image.shape[0]}, and the first depth frame {first.shape[1]} x {first.shape[0]}"
        raise UserError(cause, path=path, remedy="save colour and depth registered to each other, at one size")
    return image


def read_hands(recording: str, length: int) -> np.ndarray | None:
    """The hands' columns of the skeleton, whether they are headed `left_hand_x`, `HandLeft.X` or the like."""
    path = os.path.join(recording, SKELETON_FILE)
    if not os.path.exists(path):
        return None
    try:
        (headings, values, _), _ = parse_table_with_gaps(read_text(path))
        names = [re.sub(r"\(m\)|[^a-z]", "", heading.lower()) for heading in headings]
        columns = []
        for side, axis in ((side, axis) for side in ("left", "right") for axis in "xyz"):
            spellings = (f"{side}hand{axis}", f"hand{side}{axis}")
            columns += [index for index, name in enumerate(names) if name in spellings][:1] or [-1]
            if columns[-1] < 0:
                raise UserError(f"has no column {side}_hand_{axis}")
        if len(values) != length:
            raise UserError(f"has {len(values)} rows for {length} depth frames", remedy="give one row for each frame")
        hands = np.column_stack([_bridged(values[:, column], headings[column]) for column in columns])
        if abs(hands).max() > _FARTHEST_HAND:
            raise UserError(f"has a hand over {_FARTHEST_HAND:g} m from the camera", remedy="give the joints in metres")
        return hands.reshape(length, 2, 3)
    except UserError as error:
        raise error.at(path) from None


def _bridged(values: np.ndarray, heading: str) -> np.ndarray:
    """A joint that the sensor lost moves in a straight line until it is found again."""
    seen = np.flatnonzero(np.isfinite(values))
    if not len(seen):
        raise UserError(f"has no number under {excerpt(heading)}")
    return np.asarray(np.interp(np.arange(len(values)), seen, values[seen]))
