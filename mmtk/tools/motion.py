"""Turn motion capture files into complete, evenly spaced tracks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, listing
from mmtk.core.suffixes import CAPTURES
from mmtk.tools._common import OUTPUT, Number, Run, counted, folder_option, inputs_option, time_unit_option, tool

if TYPE_CHECKING:
    from mmtk.features.motion import Motion

_RATE = Number(0.01, 1e5)


def _names(context: click.Context, parameter: click.Parameter, text: str | None) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(","))) if text else []


@tool("mm-motion --centre hip --scale hip,neck --resample 30 -o motion takes/*.c3d > motion.scp")
@click.option(
    "--markers", callback=_names, metavar="A,B,...", help="The markers to keep, in this order.  [default: all]"
)
@click.option(
    "--centre", "--center", callback=_names, metavar="A,...", help="Subtract these markers' mean in each frame."
)
@click.option(
    "--scale", callback=_names, metavar="A,B", help="Divide by the median distance between these two markers."
)
@click.option("--drop-unseen", is_flag=True, help="Leave out a marker that no frame has, rather than refuse the file.")
@click.option("--keep-zeros", is_flag=True, help="Take 0, 0, 0 as a position and not as a lost marker.")
@click.option(
    "--rate", type=_RATE, metavar="HZ", help="Rows a second of a table. One with time stamps is resampled to it."
)
@click.option("--resample", type=_RATE, metavar="HZ", help="Frames a second to write.  [default: each file's own]")
@time_unit_option
@click.option("--long-gap", type=Number(0), default=1.0, metavar="SECONDS", help="Warn of gaps longer than this.")
@click.option("--gaps", type=OUTPUT, help="Write every gap that was filled, as TSV.")
@click.option(
    "--to", "target", type=click.Choice(["htk", "csv"]), default="htk", help="ID.fea, or ID.csv with headings."
)
@inputs_option
@folder_option("The folder for the tracks.")
def main(
    run: Run,
    markers: list[str],
    centre: list[str],
    scale: list[str],
    drop_unseen: bool,
    keep_zeros: bool,
    rate: float | None,
    resample: float | None,
    time_unit: str | None,
    long_gap: float,
    gaps: str | None,
    target: str,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Turn C3D, Qualisys TSV, TRC and CSV files into complete, evenly spaced tracks.

    Prints the list of the files that it wrote. Gaps are filled in a straight line. Positions are in millimetres where
    the file states its unit. Markers without names are numbered from 1.
    """
    if len(scale) not in (0, 2):
        raise click.UsageError("--scale takes two markers, as in hip,neck")
    from dataclasses import replace

    from mmtk.batch.output import path_in
    from mmtk.batch.runner import attempt
    from mmtk.features.motion import MotionOptions, prepare_motion
    from mmtk.formats.captures import read_capture
    from mmtk.formats.csv_track import format_csv_track
    from mmtk.formats.parameters import format_parameters
    from mmtk.formats.results import format_row
    from mmtk.formats.script import Source
    from mmtk.recogniser.extraction import FeatureFolder

    sources = run.sources(inputs, lists, CAPTURES)
    options = MotionOptions(markers, drop_unseen, keep_zeros, resample, centre, scale)
    folder = FeatureFolder(output, None, sources, run.outputs) if target == "htk" else None
    first = attempt(lambda source: read_capture(source, rate, time_unit), sources[0])
    usual = [] if isinstance(first, UserError) else list(first.markers)

    def convert(source: Source) -> tuple[str, Motion, list[str]]:
        capture = first if source is sources[0] else read_capture(source, rate, time_unit)
        if isinstance(capture, UserError):
            raise capture
        alike = {*usual} == {*capture.markers}
        own = replace(
            options, markers=markers or usual * alike, rate=resample or (None if capture.times is None else rate)
        )
        try:
            motion = prepare_motion(capture, own)
        except UserError as error:
            raise error.at(source.path) from None
        if folder:
            path = folder.write(source.id, format_parameters(motion.track))
        else:
            run.outputs.write(
                path := path_in(output, source.id, ".csv"), format_csv_track(motion.track, motion.headings)
            )
        unlike = [f"its markers are not those of {sources[0].id}"] * bool(usual and not alike and not markers)
        return path, motion, [*capture.notes, *unlike, *_warnings(motion, long_gap)]

    paths, rows, periods = [], [], set()
    warned: dict[str, list[str]] = {}
    for source, (path, motion, warnings) in run.each(convert, sources):
        paths.append(path)
        periods.add(motion.track.period)
        rows += [(source.id, marker, f"{start:.4f}", f"{end:.4f}") for marker, start, end in motion.gaps]
        for warning in warnings:
            warned.setdefault(warning, []).append(source.id)
    for warning, utterances in warned.items():
        run.say(f"warning: {listing(utterances, 3)}: {warning}")
    if gaps:
        run.outputs.write(gaps, map(format_row, [("id", "marker", "start (s)", "end (s)"), *rows]))
    run.print_list(paths)
    return f"wrote {run.done(len(sources), 'track')}{_rates(periods)} to {output}; filled {counted(len(rows), 'gap')}"


def _warnings(motion: Motion, long_gap: float) -> list[str]:
    warnings = [f"left out {listing(motion.unseen)}, which no frame has"] if motion.unseen else []
    if long := [gap for gap in motion.gaps if gap.end - gap.start > long_gap + 1e-9]:
        marker, start, end = max(long, key=lambda gap: gap.end - gap.start)
        warnings.append(
            f"{counted(len(long), 'gap')} over {long_gap:g} s; {marker} is lost from {start:.2f} to {end:.2f} s"
        )
    return warnings


def _rates(periods: set[int]) -> str:
    from mmtk.core.time import seconds

    ends = (max(periods), min(periods)) if periods else ()
    rates = dict.fromkeys(f"{1 / seconds(period):.5g}" for period in ends)
    return f" at {' to '.join(rates)} Hz" if rates else ""
