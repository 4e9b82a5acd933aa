"""Draw a track or audio, with its labels."""

import math

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, Run, counted, rate_option, tool
from mmtk.tools.show._pictures import format_of, picture_option, span_options


@tool("mm-show track -I reference.mlf -I result.mlf --end 30 -o take1.png motion/take1.fea")
@click.argument("path", metavar="FILE", type=INPUT)
@click.option("-I", "--labels", multiple=True, type=INPUT, help="Each tier or level of these labels gets a row.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    type=click.IntRange(1),
    metavar="N",
    help="Draw only this column, counted from 1.",
)
@span_options
@rate_option
@picture_option
def main(
    run: Run,
    path: str,
    labels: list[str],
    columns: list[int],
    start: float,
    end: float | None,
    rate: float | None,
    output: str,
) -> str:
    """Draw a track or audio against time, with its labels below.

    Up to 12 dimensions are lines. More are an image, in which red is above a dimension's mean and blue below.
    """
    image_format = format_of(output)
    from mmtk.core.track import Track
    from mmtk.formats.label_files import rows_of
    from mmtk.formats.tracks import read_source
    from mmtk.report.motion_plots import Stretch, plot_track

    source, *more = run.sources([path], [])
    if more:
        raise click.UsageError("name one recording")
    content = read_source(source, rate)
    rows = [row for argument in labels for row in rows_of(argument, source.id)]
    if columns:
        if not isinstance(content, Track) or max(columns) > content.dimensions:
            raise UserError(f"has no column {max(columns)}", path=path)
        content = content._replace(frames=content.frames[:, [column - 1 for column in columns]])
    stretch = Stretch(start, math.inf if end is None else end)
    run.outputs.write(output, plot_track(content, source.id, columns, rows, stretch, image_format))
    return f"drew {source.id} with {counted(len(rows), 'row')} of labels"
