"""What the tools for depth recordings share."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from mmtk.core.errors import UserError
from mmtk.scene.options import METHODS, SceneOptions
from mmtk.tools._common import ANY_NUMBER, INPUT, Number, options

if TYPE_CHECKING:
    from mmtk.core.depth import Recording

_USUAL = SceneOptions()
_SQUARE_CM = 1e-4

camera_option = click.option(
    "--camera", type=INPUT, help="A config with FX, FY, CX, CY and DEPTHUNIT.  [default: the camera.cfg of each input]"
)
scene_options = options(
    click.option(
        "--method",
        type=click.Choice(METHODS),
        default=_USUAL.method,
        help="3D clusters over a fitted plane, or the blobs that remain once level surfaces are removed.",
    ),
    click.option(
        "--volume",
        type=ANY_NUMBER,
        nargs=6,
        metavar="X0 X1 Y0 Y1 Z0 Z1",
        help="Where to look, in metres right of the camera, up from the table, ahead.  [default: over the table]",
    ),
    click.option(
        "--least-area",
        type=Number(0, 1e4),
        default=round(_USUAL.least_area / _SQUARE_CM),
        metavar="CM2",
        help="The smallest object, as the camera sees it.",
    ),
    click.option(
        "--level",
        type=Number(0, 90),
        default=_USUAL.level_degrees,
        metavar="DEGREES",
        help="For blobs: a surface that slopes less is removed.",
    ),
    click.option(
        "--crease",
        type=Number(0, 180),
        default=_USUAL.crease_degrees,
        metavar="DEGREES",
        help="For clusters: a concave fold that is sharper parts two objects.",
    ),
    camera_option,
)


def chosen_options(given: dict[str, Any]) -> SceneOptions:
    volume = given["volume"]
    if volume and any(low >= high for low, high in zip(volume[::2], volume[1::2], strict=True)):
        raise click.UsageError("--volume takes each axis's lower bound before its upper one")
    return SceneOptions(given["method"], volume, given["least_area"] * _SQUARE_CM, given["level"], given["crease"])


def open_recording(path: str, camera: str | None) -> Recording:
    from mmtk.formats.recording import read_recording
    from mmtk.standin.tabletop import SIMULATION_FILE, Simulation, read_script

    script = os.path.join(path, SIMULATION_FILE)
    try:
        return Simulation(read_script(script)).recording() if os.path.isfile(script) else read_recording(path, camera)
    except OSError as error:
        raise UserError(f"cannot be read ({error.strerror})", path=error.filename or path) from error
