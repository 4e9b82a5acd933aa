"""Biovision's BVH: a skeleton of offsets and a row of joint angles for each frame, as the positions of its joints."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mmtk.core.capture import Capture
from mmtk.core.errors import UserError, excerpt
from mmtk.formats.cells import parse_cell
from mmtk.formats.marker_files import marker_capture
from mmtk.formats.number_table import parse_rows
from mmtk.formats.text import numbered_lines

_MOTION = re.compile(r"^[ \t]*+MOTION\s++Frames:\s*+(\S++)\s++Frame +Time:\s*+(\S++)", re.MULTILINE | re.IGNORECASE)
_CHANNELS = [axis + motion for motion in ("position", "rotation") for axis in "xyz"]
MOST_POSITIONS = 1 << 26


class _Joint(NamedTuple):
    name: str
    parent: int | None
    offset: list[float]
    channels: list[int]  # places in _CHANNELS


def parse_bvh(text: str) -> Capture:
    """The file states no unit, so its own is kept."""
    motion = _MOTION.search(text)
    if motion is None:
        raise UserError("is not a BVH file: it lacks MOTION with Frames and Frame Time")
    joints, above = _joints(text[: motion.start()]), text.count("\n", 0, motion.end())
    lines = [(above + number, line) for number, line in numbered_lines(text[motion.end() :])]
    width = sum(len(joint.channels) for joint in joints)
    if not (lines and width):
        raise UserError("holds no frames, or no channels")
    if len(lines) * len(joints) > MOST_POSITIONS:
        raise UserError(f"its joints and frames give more than {MOST_POSITIONS:,} positions", remedy="split it")
    positions = _positions(joints, iter(parse_rows(lines, " ", width).T), len(lines))
    promised, step = parse_cell(motion[1], "Frames"), parse_cell(motion[2], "Frame Time")
    # The time has few digits: 0.00833333 means 120 Hz.
    rate = 1 / max(step, 1e-9)
    rate = round(rate) if abs(round(rate) - rate) < 2e-4 * rate else rate
    return marker_capture([joint.name for joint in joints], positions, rate, "", promised)


def _joints(text: str) -> list[_Joint]:
    joints: list[_Joint] = []
    open_joints: list[int] = []
    for number, line in numbered_lines(text):
        for keyword, *fields in filter(None, map(str.split, re.split("([{}])", line))):
            try:
                _take(keyword.upper(), fields, joints, open_joints)
            except UserError as error:
                raise UserError(error.cause, line=number) from None
    if open_joints:
        raise UserError("its skeleton lacks a closing brace")
    return joints


def _take(keyword: str, fields: list[str], joints: list[_Joint], open_joints: list[int]) -> None:
    own = joints[open_joints[-1]] if open_joints else None
    if keyword == "ROOT" or (own and keyword in ("JOINT", "END")):
        name = f"{own.name} end" if own and keyword == "END" else " ".join(fields)
        joints.append(_Joint(name, open_joints[-1] if own else None, [0.0] * 3, []))
        open_joints.append(len(joints) - 1)
    elif own and keyword == "}":
        open_joints.pop()
    elif own and keyword == "OFFSET" and len(fields) == 3:
        own.offset[:] = [parse_cell(field, "an offset", decimal_commas=True) for field in fields]
    elif own and keyword == "CHANNELS" and own is joints[-1]:
        if fields[:1] != [str(len(fields) - 1)] or not set(map(str.lower, fields[1:])) <= set(_CHANNELS):
            raise UserError("expected CHANNELS, their number, and names such as Xposition and Zrotation")
        own.channels.extend(_CHANNELS.index(field.lower()) for field in fields[1:])
    elif keyword not in ("HIERARCHY", "{"):
        raise UserError(f"{excerpt(' '.join([keyword, *fields]))} cannot stand here in a skeleton")


def _positions(joints: list[_Joint], columns: Iterator[np.ndarray], length: int) -> np.ndarray:
    """A joint's rotations apply in the order listed, about its own axes. Position channels replace its offset."""
    positions, turns = np.empty((length, len(joints), 3)), list[np.ndarray]()
    for number, (_, parent, offset, channels) in enumerate(joints):
        outer = np.eye(3)[None] if parent is None else turns[parent]
        shift, turn = np.tile(offset, (length, 1)), outer
        for channel in channels:
            if channel < 3:
                shift[:, channel] = next(columns)
            else:
                turn = turn @ _rotations(channel - 3, np.radians(next(columns)))
        positions[:, number] = (outer @ shift[..., None])[..., 0] + (0 if parent is None else positions[:, parent])
        turns.append(turn)
    return positions


def _rotations(axis: int, angles: np.ndarray) -> np.ndarray:
    matrices, first, second = np.zeros((len(angles), 3, 3)), (axis + 1) % 3, (axis + 2) % 3
    matrices[:, axis, axis] = 1
    matrices[:, first, first] = matrices[:, second, second] = np.cos(angles)
    matrices[:, second, first] = np.sin(angles)
    matrices[:, first, second] = -matrices[:, second, first]
    return matrices
