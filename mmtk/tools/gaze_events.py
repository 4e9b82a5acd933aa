"""Find fixations, saccades and blinks in an eye tracker's files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mmtk.core.errors import UserError, listing, nearest
from mmtk.core.suffixes import GAZE
from mmtk.tools._common import (
    INPUT,
    Number,
    Run,
    counted,
    inputs_option,
    output_option,
    speakers_option,
    time_unit_option,
    tool,
)
from mmtk.tools._gaze import areas_option
from mmtk.tools._live import live_option, refuse, sole_stream

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcription
    from mmtk.formats.script import Source
    from mmtk.gaze.detection import Settings
    from mmtk.gaze.recordings import Recording

_FIELDS = ("x", "y", "pupil", "time", "start", "end", "duration", "trial", "message")


@tool(
    "mm-gaze-events --areas areas.csv -o events.mlf session.asc",
    "mm-gaze-events --rate 500 --degrees-per-pixel 0.031 gaze/*.csv",
)
@click.option("--rate", type=Number(5, 20000), metavar="HZ", help="Samples a second, for tables without times.")
@click.option(
    "--degrees-per-pixel",
    type=Number(1e-6, 360),
    metavar="DEGREES",
    help="The visual angle of a pixel.  [default: the file's, if it says]",
)
@areas_option
@click.option(
    "--reach", type=Number(0), default=0.5, metavar="DEGREES", help="A fixation in no area takes one this near, or inf."
)
@click.option(
    "--method",
    type=click.Choice(["adaptive", "thresholds", "tracker"]),
    default="adaptive",
    help="Thresholds that follow the noise; 30 deg/s and 8000 deg/s2; or the tracker's own events.",
)
@click.option(
    "--eye",
    type=click.Choice(["both", "left", "right"]),
    default="both",
    help="The eye to follow; both averages those that are seen.",
)
@click.option("--whole", is_flag=True, help="Keep a file's trials together, on one clock.")
@click.option("--zero", metavar="MESSAGE", help="Count time from the first message that holds this text.")
@click.option("--offset", type=Number(-1e10, 1e10), default=0.0, metavar="SECONDS", help="Add this to all times.")
@click.option(
    "--screen",
    nargs=2,
    type=Number(1, 1e5),
    metavar="W H",
    help="The size of the screen in pixels.  [default: the file's]",
)
@click.option("--fractions", is_flag=True, help="Positions are fractions of the screen.")
@click.option("--keep-origin", is_flag=True, help="In a table, (0, 0) and (-1, -1) are positions, not lost samples.")
@click.option(
    "--origin",
    type=click.Choice(["top-left", "bottom-left", "centre"]),
    default="top-left",
    help="Where the file's positions count from. From the last two, y counts upwards.",
)
@time_unit_option
@click.option(
    "--column",
    "columns",
    multiple=True,
    type=(click.Choice(_FIELDS), str),
    metavar="FIELD HEADING",
    help=f"The heading under which a table has one of: {', '.join(_FIELDS)}.",
)
@click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="NAME=VALUE",
    help="Change a setting of the adaptive method, as --tune prints them.",
)
@click.option(
    "--tune",
    type=INPUT,
    metavar="CODED.mlf",
    help="Fit the settings to these labels and print them. Each speaker is labelled with those fitted to the others.",
)
@speakers_option
@live_option("Read the rows of one table as they arrive, and write each event as a line.")
@inputs_option
@output_option
def main(
    run: Run,
    areas_path: str | None,
    reach: float,
    screen: tuple[float, float] | None,
    fractions: bool,
    keep_origin: bool,
    time_unit: str | None,
    columns: list[tuple[str, str]],
    changes: list[str],
    tune: str | None,
    speakers: str | None,
    live: bool,
    inputs: list[str],
    lists: list[str],
    output: str,
    **choices: Any,
) -> str:
    """Find fixations, saccades, oscillations and blinks in an eye tracker's files.

    INPUTS are EyeLink ASC files; Tobii, SMI, Data Viewer or BIDS tables; CSV with columns x and y; or fixation reports.
    The result is an MLF with each event's position (pixels from the top left), amplitude (degrees), pupil size and
    areas. A file of several trials gives an entry ID-TRIAL for each.
    """
    if (tune or changes) and (choices["method"] != "adaptive" or (tune and changes)):
        raise click.UsageError("--tune and --set are for the adaptive method, and one at a time")
    from mmtk.formats.gaze_areas import read_areas
    from mmtk.formats.gaze_events import as_labels
    from mmtk.formats.gaze_recordings import read_gaze
    from mmtk.formats.gaze_table import TableOptions
    from mmtk.gaze.areas import assign_areas
    from mmtk.gaze.recordings import Options, find_events, split_recordings
    from mmtk.gaze.samples import Trace

    options, settings = Options(**choices), _settings(changes)
    table_options = TableOptions(options.rate, time_unit, screen, fractions, dict(columns), keep_origin)
    if live:
        from mmtk.tools._live_gaze import follow_events, scene_of

        refuse("does not go with --live", "tune", "speakers", "zero", "lists")
        if options.degrees_per_pixel is None or options.method == "tracker":
            raise click.UsageError("--live needs --degrees-per-pixel, and a --method that reads samples")
        path, pixels = sole_stream(inputs), reach / options.degrees_per_pixel
        return follow_events(
            run, path, table_options, options, settings, scene_of(run, areas_path, path), pixels, output
        )
    sources, areas = run.sources(inputs, lists, GAZE), read_areas(areas_path) if areas_path else None

    def read(source: Source) -> list[Recording]:
        try:
            blocks = [b._replace(screen=screen or b.screen) for b in read_gaze(source.path, table_options)]
            return split_recordings(_unpacked_id(source), blocks, options)
        except UserError as error:
            raise error.at(source.path) from None

    fitted = _tune(run, [r for _, found in run.each(read, sources) for r in found], tune, speakers) if tune else {}
    counts, rates, written = Counter[str](), set[int](), set[str]()

    def label(source: Source) -> list[tuple[str, Transcription, list[str]]]:
        entries = []
        for recording in read(source):
            rates.update(round(part.content.rate) for part in recording.parts if isinstance(part.content, Trace))
            events = find_events(recording, options, fitted.get(recording.id, settings))
            if areas:
                pixels = reach / recording.degrees_per_pixel
                events = assign_areas(events, areas.of(recording.id), pixels, recording.screen)
            kinds = [event.kind for event in events] + ["assigned" for event in events if event.areas]
            entries.append((recording.id, as_labels(events), kinds))
        return entries

    def entries() -> Iterator[tuple[str, Transcription]]:
        for source, found in run.each(label, sources):
            for name, labels, kinds in found:
                if name in written:
                    raise UserError(f"a second recording has the id {name!r}", path=source.path, remedy="rename it")
                written.add(name)
                counts.update(kinds)
                yield name, labels

    run.write_mlf(output, entries(), "lab")
    if rates and not counts["saccade"]:
        run.say("warning: the eye never moves; check --degrees-per-pixel, --fractions and --keep-origin")
    if areas and (bare := sorted(name for name in written if not areas.of(name))):
        run.say(f"warning: {areas_path} has no areas for {listing(bare, 5)}")
    found = ", ".join(counted(counts[kind], kind) for kind in ("fixation", "saccade", "blink"))
    summary = f"found {found} in {counted(len(written), 'recording')}"
    summary += f" at {listing(map(str, sorted(rates)), 5)} Hz" if rates else ""
    return summary + (f"; {counts['assigned']:,} of the fixations are on an area" if areas else "")


def _unpacked_id(source: Source) -> str:
    from mmtk.formats.text import COMPRESSION_MODULES, utterance_id

    is_packed = source.path.lower().endswith(tuple(COMPRESSION_MODULES))
    return utterance_id(source.id) if is_packed and source.id == utterance_id(source.path) else source.id


def _settings(changes: list[str]) -> Settings:
    from mmtk.gaze.detection import Settings

    known, values = vars(Settings()), {}
    for name, _, value in (change.partition("=") for change in changes):
        if name not in known:
            raise click.UsageError(f"{name!r} is no setting{nearest(name, known)}; there are {', '.join(known)}")
        values[name] = Number(0, 1000)(value)
    return Settings(**values)


def _tune(run: Run, recordings: list[Recording], coding: str, speakers: str | None) -> dict[str, Settings]:
    from mmtk.formats.labels import read_labels
    from mmtk.formats.speakers import read_speakers
    from mmtk.gaze.tuning import tune_by_viewer

    viewers = read_speakers(speakers, [recording.id for recording in recordings]) if speakers else {}
    overall, held_out = tune_by_viewer(recordings, read_labels(coding), viewers)
    run.say("best for all: " + " ".join(f"--set {name}={value:g}" for name, value in vars(overall).items()))
    return held_out
