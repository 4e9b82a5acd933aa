"""Reduce tracks to their principal components, and measure how complex a movement is."""

from __future__ import annotations

from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError
from mmtk.core.suffixes import TRACKS
from mmtk.session.opening import speaker_map
from mmtk.tools._common import (
    Number,
    Run,
    counted,
    folder_option,
    inputs_option,
    output_option,
    rate_option,
    speakers_option,
    tool,
    tool_group,
    trained_option,
)

if TYPE_CHECKING:
    from mmtk.core.track import Track
    from mmtk.features.pca import Scatter
    from mmtk.formats.script import Source

_USUAL_SHARE = 0.99


@tool_group()
def main() -> None:
    """Reduce tracks to their principal components, and measure how complex a movement is."""


@tool("mm-pca train -o pca -S train.scp", group=main)
@rate_option
@inputs_option
@folder_option()
def train(run: Run, rate: float | None, inputs: list[str], lists: list[str], output: str) -> str:
    """Find all the principal components of the inputs' frames. `apply` chooses how many to keep."""
    from mmtk.features.pca import principal_components
    from mmtk.recogniser.folder import check_destination
    from mmtk.recogniser.pca_folder import KIND, save_components

    sources = run.sources(inputs, lists, TRACKS)
    check_destination(run.outputs, output, KIND)
    scatter = _scatter(run, sources, rate)
    if scatter is None:
        raise UserError("no input could be read")
    components = principal_components(scatter)
    save_components(components, output, run.outputs)
    enough = f"{components.count_for(_USUAL_SHARE)} of {len(components.mean)} hold {_USUAL_SHARE:.0%} of the variance"
    return f"found the components of {counted(scatter.frames, 'frame')}; {enough}"


@tool("mm-pca apply -m pca -k 20 -o reduced -S all.scp > reduced.scp", group=main)
@trained_option("mm-pca train")
@click.option(
    "-k",
    "--components",
    "count",
    type=click.IntRange(1),
    metavar="N",
    help="The components to keep.  [default: by --variance]",
)
@click.option(
    "--variance",
    type=Number(0, 1, min_open=True),
    metavar="SHARE",
    help=f"Keep as many as hold this share of the variance.  [default: {_USUAL_SHARE}]",
)
@click.option("--reconstruct", is_flag=True, help="Map the kept components back to the inputs' own columns.")
@rate_option
@inputs_option
@folder_option("The folder for ID.fea.")
def apply(
    run: Run,
    model_path: str,
    count: int | None,
    variance: float | None,
    reconstruct: bool,
    rate: float | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Project tracks onto the first components, without whitening. Prints the list of the files that it wrote."""
    if count and variance:
        raise click.UsageError("give -k or --variance, not both")
    from mmtk.core.track import Track
    from mmtk.features.settings import Settings
    from mmtk.recogniser.extraction import FeatureFolder
    from mmtk.recogniser.pca_folder import load_components

    sources, components = run.sources(inputs, lists, TRACKS), load_components(model_path)
    kept = count or components.count_for(variance or _USUAL_SHARE)
    if kept > len(components.mean):
        raise UserError(f"has only {counted(len(components.mean), 'component')}", path=model_path, remedy="lower -k")
    folder = FeatureFolder(output, None, sources, run.outputs)

    def reduced(source: Source) -> Track:
        track = _read(source, rate)
        frames = components.project(track.frames, kept)
        return Track((components.restore(frames) if reconstruct else frames).astype("float32"), track.period)

    paths = folder.write_all(reduced, Settings(checksum=False), sources, run)
    run.print_list(paths)
    held = f"{counted(kept, 'component')} ({components.explained[kept - 1]:.1%} of the variance)"
    return f"wrote {run.done(len(sources), 'track')} from {held} to {output}"


@tool("mm-pca complexity --speakers utt2spk --error 20 -S motion.scp", group=main)
@click.option(
    "--error",
    "tolerance",
    type=Number(0),
    default=20.0,
    metavar="X",
    help="The mean error that is allowed, in the tracks' unit, such as mm.",
)
@click.option("--noise", type=Number(0), metavar="X", help="The standard deviation of noise.  [default: --error]")
@click.option("--coordinates", type=click.IntRange(1), default=3, metavar="N", help="Columns for each marker.")
@click.option("--table", is_flag=True, help="Give the error and the variance for every number of components instead.")
@speakers_option
@rate_option
@inputs_option
@output_option
def complexity(
    run: Run,
    tolerance: float,
    noise: float | None,
    coordinates: int,
    table: bool,
    speakers: str | None,
    rate: float | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Count the components that each speaker's movement needs, as TSV.

    Components are found for each speaker alone. `components` restore the markers to within --error on average, and
    `above noise` have a standard deviation over --noise.
    """
    from mmtk.features.pca import principal_components
    from mmtk.formats.results import format_row

    sources = run.sources(inputs, lists, TRACKS)
    owners, groups = speaker_map(speakers, sources), dict[str, list["Source"]]()
    for source in sources:
        groups.setdefault(owners.get(source.id, source.id), []).append(source)
    rows: list[list[object]] = [["speaker", "components", "error", "variance (%)", *["above noise"] * (not table)]]
    for speaker, own in sorted(groups.items()):
        if (scatter := _scatter(run, own, rate)) is None:
            continue
        if len(scatter.mean) % coordinates:
            cause = f"{len(scatter.mean)} columns are not markers of {coordinates} coordinates"
            raise UserError(cause, path=own[0].path, remedy="give --coordinates N")
        found = principal_components(scatter)
        tracks = (_read(source, rate) for source in sorted(own) if source.id not in run.failed)
        errors = reduce(add, (found.error_sums(track.frames, coordinates) for track in tracks)) / scatter.frames
        shares = [0.0, *(100 * found.explained).tolist()]
        lines = [[speaker, count, f"{error:.4g}", shares[count]] for count, error in enumerate(errors)]
        above = int((found.variances > (tolerance if noise is None else noise) ** 2).sum())
        rows += lines if table else [[*lines[(errors <= tolerance).argmax()], above]]
    run.outputs.write(output, map(format_row, rows))
    return f"measured {run.done(len(sources), 'track')} of {counted(len(groups), 'speaker')}"


def _read(source: Source, rate: float | None) -> Track:
    from mmtk.core.track import Audio
    from mmtk.formats.tracks import read_source

    track = read_source(source, rate)
    if isinstance(track, Audio):
        raise UserError("is audio", path=source.path, remedy="make features of it with mm-feats")
    return track


def _scatter(run: Run, sources: list[Source], rate: float | None) -> Scatter | None:
    from mmtk.features.pca import scatter_of

    total = None
    for source, part in run.each(lambda source: scatter_of(_read(source, rate).frames), sorted(sources)):
        try:
            total = total.joined(part) if total else part
        except UserError as error:
            run.fail(source.id, error.at(source.path))
    return total
