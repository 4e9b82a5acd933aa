"""Find the offset and drift between the clocks of two streams, and undo them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, nearest
from mmtk.tools._common import (
    INPUT,
    OUTPUT,
    Number,
    Run,
    folder_option,
    inputs_option,
    output_option,
    rate_option,
    tool,
    tool_group,
)
from mmtk.tools._labels import each_utterance, line_for, read_side_by_side

if TYPE_CHECKING:
    import numpy as np

    from mmtk.core.track import Audio, Track
    from mmtk.features.sync import Match
    from mmtk.formats.script import Source


@tool_group()
def main() -> None:
    """Find the offset and drift between the clocks of two streams, and undo them.

    The result is a table with a row for each recording. Time t in OTHER is offset + (1 + drift) t in REFERENCE.
    `mm-sync apply` moves audio and tracks by such a table, and `mm-label-edit --clocks` moves labels.
    """


@tool("mm-sync signals --aligned audio -o clocks.tsv robot.scp wavs.scp", group=main)
@click.argument("reference", type=INPUT)
@click.argument("other", type=INPUT)
@click.option(
    "--values",
    type=click.Choice(["reference", "other", "both"]),
    help="This track is a level already, such as a turn rate or a trigger: match its size, not its speed.",
)
@click.option(
    "--max-offset", type=Number(0), metavar="SECONDS", help="The largest offset to look for.  [default: everywhere]"
)
@click.option(
    "--aligned", type=OUTPUT, metavar="DIR", help="Write OTHER here, on the clock of REFERENCE and cut to its length."
)
@rate_option
@output_option
def signals(
    run: Run,
    reference: str,
    other: str,
    values: str | None,
    max_offset: float | None,
    aligned: str | None,
    rate: float | None,
    output: str,
) -> str:
    """Correlate the activity in two streams: the loudness of audio, and the speed of a track.

    REFERENCE and OTHER are two files, or two lists (.scp) that are matched by id. A match that could be chance is
    refused. Drift is 0 unless the recordings show it clearly.
    """
    from mmtk.features.sync import activity, duration_of, match_signals, on_reference_clock
    from mmtk.formats.tracks import read_source

    references, others = run.sources([reference], []), run.sources([other], [])
    by_id = {others[0].id: references[0]} if len(references) == len(others) == 1 else {s.id: s for s in references}

    def read(source: Source, side: str) -> tuple[Audio | Track, np.ndarray]:
        content = read_source(source, rate)
        try:
            return content, activity(content, speed=values not in (side, "both"))
        except UserError as error:
            raise error.at(source.path) from None

    def match(source: Source) -> Match:
        if source.id not in by_id:
            raise UserError(f"has no recording {source.id!r}{nearest(source.id, by_id)}", path=reference)
        (fixed, ours), (moving, theirs) = read(by_id[source.id], "reference"), read(source, "other")
        found = match_signals(ours, theirs, max_offset)
        if aligned:
            _write(run, aligned, source.id, on_reference_clock(moving, found.clock, duration_of(fixed)))
        return found

    _write_table(run, output, "correlation", ((source.id, found) for source, found in run.each(match, others)))
    return f"matched {run.done(len(others), 'recording')}"


@tool("mm-sync markers -o clocks.tsv audio-claps.mlf gaze-claps.mlf", group=main)
@click.argument("reference", type=INPUT)
@click.argument("other", type=INPUT)
@output_option
def markers(run: Run, reference: str, other: str, output: str) -> str:
    """Fit the clocks to events that both streams marked.

    REFERENCE and OTHER are label files of any format. Labels of one name are paired in their order, by their starts.
    One pair gives the offset, and more give the drift too.
    """
    from mmtk.features.sync import match_markers

    ours, theirs = read_side_by_side([other, reference])[::-1]

    def match(utterance: str) -> Match:
        return match_markers(ours.best(utterance), theirs.best(utterance))

    utterances = list(theirs)
    _write_table(run, output, "largest error (s)", each_utterance(run, match, utterances))
    return f"matched {run.done(len(utterances), 'recording')}"


@tool("mm-sync apply --clocks clocks.tsv -o aligned gaze/*.fea > aligned.scp", group=main)
@click.option("--clocks", "table", required=True, type=INPUT, help="Lines of `id offset drift`, in seconds and ppm.")
@rate_option
@inputs_option
@folder_option("The folder for ID.wav or ID.fea.")
def apply(run: Run, table: str, rate: float | None, inputs: list[str], lists: list[str], output: str) -> str:
    """Move audio and tracks to the reference's clock. Prints the list of the files that it wrote."""
    from mmtk.features.sync import on_reference_clock
    from mmtk.formats.label_tables import read_clocks
    from mmtk.formats.tracks import read_source

    sources, clocks = run.sources(inputs, lists), read_clocks(table)

    def write(source: Source) -> str:
        line_for(source.id, clocks, table)
        return _write(run, output, source.id, on_reference_clock(read_source(source, rate), clocks[source.id]))

    run.print_list(path for _, path in run.each(write, sources))
    return f"wrote {run.done(len(sources), 'file')} to {output}"


def _write(run: Run, folder: str, utterance: str, content: Audio | Track) -> str:
    from mmtk.batch.output import path_in
    from mmtk.core.track import Audio
    from mmtk.formats.tracks import format_as

    target, suffix = ("wav", ".wav") if isinstance(content, Audio) else ("htk", ".fea")
    path = path_in(folder, utterance, suffix)
    run.outputs.write(path, format_as(target, utterance, content))
    return path


def _write_table(run: Run, path: str, quality: str, matches: Iterable[tuple[str, Match]]) -> None:
    from mmtk.formats.label_tables import CLOCK_HEADING, format_clock

    if rows := [format_clock(utterance, *match) for utterance, match in matches]:
        run.outputs.write(path, [CLOCK_HEADING.format(quality=quality), *rows])
