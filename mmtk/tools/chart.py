"""Read a sketched Gantt chart: its tasks, its milestones, and what each label names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, OUTPUT, Run, counted, inputs_option, output_option, tool
from mmtk.tools._ink import grouping_options, ink_sources, y_up_option

if TYPE_CHECKING:
    from mmtk.formats.script import Source


@tool("mm-chart -I labels.mlf --pictures charts -o schedule.tsv board.inkml")
@click.option("-I", "--labels", type=INPUT, help="Timed readings, from mm-ink spellings or mm-learn-words.")
@click.option("--pictures", type=OUTPUT, metavar="DIR", help="Draw each finished chart as DIR/ID.svg.")
@click.option(
    "--to", "kind", type=click.Choice(["svg", "png", "pdf"]), default="svg", help="The format of the pictures."
)
@click.option("--roles", "roles_path", type=OUTPUT, help="Write an MLF of what kind of thing each label names.")
@grouping_options
@y_up_option
@inputs_option
@output_option
def main(
    run: Run,
    labels: str | None,
    pictures: str | None,
    kind: str,
    roles_path: str | None,
    height: float | None,
    pause: float,
    gap: float,
    y_up: bool,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Read a sketched Gantt chart: its tasks, its milestones, and what each label names.

    INPUTS are ink, raw or from mm-ink group. The result is a table of what stands when the sketch is finished, with the
    columns chart, kind, name, task, from and to. The last two name the nearest ticks.
    """
    from mmtk.batch.output import path_in
    from mmtk.core.time import seconds
    from mmtk.formats.ink_files import read_ink
    from mmtk.formats.labels import read_labels
    from mmtk.formats.results import format_row
    from mmtk.ink.chart import Chart, read_chart, roles, schedule_rows
    from mmtk.ink.grouping import AXES, GroupingOptions, group_strokes, with_times

    sources, readings = ink_sources(run, inputs, lists), read_labels(labels) if labels else None

    def read(source: Source) -> Chart:
        page = with_times(read_ink(source.path, y_up))
        if not any(group.level == AXES for group in page.groups):
            page = group_strokes(page, GroupingOptions(height, pause, gap))
        chart = read_chart(page, readings.best(source.id) if readings else [])
        if not chart.standing(AXES):
            raise UserError(
                "has no axes", path=source.path, remedy="draw a large L first; if it is upside down, give --y-up"
            )
        return chart

    charts = {source.id: chart for source, chart in run.each(read, sources)}
    for name, chart in charts.items():
        for time, cause in chart.problems:
            run.say(f"warning: {name}: at {seconds(time):.1f} s, {cause}")
        if pictures:
            from mmtk.report.gantt import draw_chart

            run.outputs.write(path_in(pictures, name, f".{kind}"), draw_chart(chart, kind))
    if roles_path:
        run.write_mlf(roles_path, ((name, [roles(chart)]) for name, chart in charts.items()))
    rows = [(name, *row) for name, chart in charts.items() for row in schedule_rows(chart)]
    if charts:
        run.outputs.write(output, map(format_row, [("chart", "kind", "name", "task", "from", "to"), *rows]))
    return f"read {counted(len(rows), 'row')} from {run.done(len(sources), 'chart')}"
