"""Draw the mean poses of a model of motion."""

import re

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, OUTPUT, Run, counted, tool
from mmtk.tools.show._pictures import format_of


def _bones(context: click.Context, parameter: click.Parameter, text: str | None) -> list[tuple[int, int]]:
    if text and not re.fullmatch(r"[1-9]\d{0,4}(-[1-9]\d{0,4})+(,[1-9]\d{0,4}(-[1-9]\d{0,4})+)*", text):
        raise click.BadParameter("write chains of markers' numbers, as in 1-2-3,2-4")
    chains = [[int(number) - 1 for number in chain.split("-")] for chain in text.split(",")] if text else []
    return [bone for chain in chains for bone in zip(chain, chain[1:], strict=False)]


@tool("mm-show poses --bones 1-2-3,2-4-5 --view xz -o poses.png gestures")
@click.argument("model_path", metavar="MODEL", type=INPUT)
@click.option("--unit", "units", multiple=True, metavar="NAME", help="Show this HMM.  [default: all]")
@click.option("--bones", callback=_bones, metavar="1-2-3,...", help="Markers to join by lines, numbered from 1.")
@click.option(
    "--view",
    type=click.Choice(["xy", "xz", "yx", "yz", "zx", "zy"]),
    default="xy",
    help="The axes that run across and up.",
)
@click.option("--coordinates", type=click.IntRange(2, 3), default=3, metavar="N", help="Columns for each marker.")
@click.option("--pca", type=INPUT, metavar="DIR", help="The components that the model's inputs were reduced to.")
@click.option("--gaussians", is_flag=True, help="Show each Gaussian, not the mean of each state.")
@click.option("-o", "--output", default="-", type=OUTPUT, help="A .svg, .png or .pdf, or .tsv for the numbers.")
def main(
    run: Run,
    model_path: str,
    units: list[str],
    bones: list[tuple[int, int]],
    view: str,
    coordinates: int,
    pca: str | None,
    gaussians: bool,
    output: str,
) -> str:
    """Draw the mean pose of each state of a model of motion: a row for each HMM, from its first state to its last."""
    image_format = format_of(output, "tsv")
    if "z" in view and coordinates == 2:
        raise click.UsageError("markers of two coordinates have no z")
    from mmtk.formats.results import format_row
    from mmtk.recogniser.model import load_model
    from mmtk.recogniser.pca_folder import load_components
    from mmtk.recogniser.poses import mean_poses

    try:
        poses = mean_poses(load_model(model_path), units, coordinates, load_components(pca) if pca else None, gaussians)
    except UserError as error:
        raise error.at(model_path) from None
    markers = len(poses[0].markers)
    if bones and max(map(max, bones)) >= markers:
        raise UserError(f"has only {counted(markers, 'marker')}", path=model_path, remedy="correct --bones")
    if image_format == "tsv":
        headings = [f"{number + 1} {axis}" for number in range(markers) for axis in "xyz"[:coordinates]]
        rows = [[p.unit, p.state, *(f"{value:.6g}" for value in (p.weight, *p.markers.flat))] for p in poses]
        run.outputs.write(output, [format_row(["hmm", "state", "weight", *headings]), *map(format_row, rows)])
    else:
        from mmtk.report.motion_plots import plot_poses

        run.outputs.write(output, plot_poses(poses, ("xyz".index(view[0]), "xyz".index(view[1])), bones, image_format))
    return f"showed {counted(len(poses), 'pose')} of {counted(markers, 'marker')}"
