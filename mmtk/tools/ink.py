"""Read pen strokes, group them into labels and symbols, and make tracks for recognising print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from mmtk.batch.archives import write_archive
from mmtk.batch.output import path_in
from mmtk.core.errors import UserError, listing
from mmtk.tools._common import (
    INPUT,
    OUTPUT,
    Number,
    Run,
    counted,
    folder_option,
    inputs_option,
    output_option,
    seed_option,
    tool,
    tool_group,
)
from mmtk.tools._ink import grouping_options, height_option, ink_sources, item_id, y_up_option

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcription
    from mmtk.formats.script import Source


@tool_group()
def main() -> None:
    """Read pen strokes, group them into labels and symbols, and make tracks for recognising print.

    Inputs are InkML, UNIPEN, or CSV with the columns x, y, and stroke or pen, and perhaps time.
    """


@tool("mm-ink convert --to csv -o csv notes.unp", group=main)
@click.option(
    "--to", "target", type=click.Choice(["inkml", "csv"]), default="inkml", help="The format. CSV holds no groups."
)
@y_up_option
@inputs_option
@folder_option("The folder for ID.inkml or ID.csv.")
def convert(run: Run, target: str, y_up: bool, inputs: list[str], lists: list[str], output: str) -> str:
    """Write ink as DIR/ID.inkml or DIR/ID.csv, and print the list of them."""
    from mmtk.formats.ink_files import format_csv_ink, read_ink
    from mmtk.formats.inkml import format_inkml

    def write(source: Source) -> str:
        ink, path = read_ink(source.path, y_up), path_in(output, source.id, f".{target}")
        run.outputs.write(path, format_csv_ink(ink) if target == "csv" else format_inkml(ink))
        return path

    sources = ink_sources(run, inputs, lists)
    run.print_list(path for _, path in run.each(write, sources))
    return f"converted {run.done(len(sources), 'file')}"


@tool("mm-ink group -o grouped board.inkml", group=main)
@grouping_options
@click.option("--write-labels", "labels", type=OUTPUT, help="Also write an MLF with the times and kinds of the groups.")
@y_up_option
@inputs_option
@folder_option("The folder for ID.inkml.")
def group(
    run: Run,
    height: float | None,
    pause: float,
    gap: float,
    labels: str | None,
    y_up: bool,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Group strokes, write DIR/ID.inkml, and print the list of them.

    The levels are text (a line) and its words, axes, tick, task-line, diamond, cross-out and sketch.
    """
    from mmtk.core.transcription import Label
    from mmtk.formats.ink_files import read_ink
    from mmtk.formats.inkml import format_inkml
    from mmtk.ink.grouping import WORD, GroupingOptions, group_strokes, span_of

    def write(source: Source) -> list[Label]:
        page = group_strokes(read_ink(source.path, y_up), GroupingOptions(height, pause, gap))
        run.outputs.write(path_in(output, source.id, ".inkml"), format_inkml(page))
        return [Label(found.level, *span_of(page, found)) for found in page.groups if found.level != WORD]

    sources = ink_sources(run, inputs, lists)
    pages = {source.id: found for source, found in run.each(write, sources)}
    if labels:
        run.write_mlf(labels, ((page, [found]) for page, found in pages.items()))
    run.print_list(path_in(output, page, ".inkml") for page in pages)
    return f"found {counted(sum(map(len, pages.values())), 'group')} in {run.done(len(sources), 'file')}"


@tool("mm-ink tracks --level word --write-labels letters.mlf -o tracks notes.unp > train.scp", group=main)
@click.option("--level", metavar="NAME", help="A track for each group of this level.  [default: for each file]")
@click.option("--symbols", is_flag=True, help="Each track is one symbol, not a line of letters.")
@click.option(
    "--write-labels",
    "labels",
    type=OUTPUT,
    help="Also write an MLF of the letters that the ink is annotated with; _ is a space.",
)
@height_option
@click.option(
    "--baseline",
    type=Number(-1e12, 1e12),
    metavar="Y",
    help="Where letters stand, in the ink's units.  [default: measured]",
)
@click.option(
    "--distort", type=click.IntRange(0, 100), default=0, metavar="N", help="Add N varied copies, for training."
)
@seed_option
@y_up_option
@inputs_option
@click.option("-o", "--output", required=True, type=OUTPUT, metavar="PATH", help="A folder; or FILE.ark, for Kaldi.")
def tracks(
    run: Run,
    level: str | None,
    symbols: bool,
    labels: str | None,
    height: float | None,
    baseline: float | None,
    distort: int,
    seed: int,
    y_up: bool,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Write feature files for mm-train, mm-decode and mm-classify, and print the list of them.

    With --level they are DIR/ID_001.fea and so on. The size and slant of the writing are measured over each file.
    """
    from mmtk.core.transcription import Label
    from mmtk.formats.ink_files import read_ink
    from mmtk.formats.script import format_script_line
    from mmtk.formats.tracks import format_as
    from mmtk.ink.items import TrackOptions, item_tracks, select_items
    from mmtk.ink.spellings import letters_of, tidy

    def make(source: Source) -> list[tuple[str, str, bytes]]:
        items, made = select_items(read_ink(source.path, y_up), level), []
        if labels and not any(item.text for item in items):
            raise UserError("is not annotated with its text", path=source.path, remedy="leave out --write-labels")
        for place, copy, track in item_tracks(items, TrackOptions(symbols, height, baseline, distort, seed)):
            if (text := items[place].text or "") or not labels:
                name = (item_id(source.id, place) if level else source.id) + (f"~{copy}" if copy else "")
                made.append((name, text, format_as("ark" if archived else "htk", name, track)))
        return made

    sources, archived = ink_sources(run, inputs, lists), output.endswith(".ark")
    written: list[tuple[str, Transcription]] = []

    def entries() -> Iterator[tuple[str, bytes]]:
        for name, text, content in (entry for _, made in run.each(make, sources) for entry in made):
            written.append((name, [list(map(Label, [tidy(text) or text] if symbols else letters_of(text)))]))
            yield name, content

    if archived:
        lines = write_archive(run.outputs, output, entries())
    else:
        for name, content in entries():
            run.outputs.write(path_in(output, name, ".fea"), content)
        if not (lines := [format_script_line(path_in(output, name, ".fea")) for name, _ in written]):
            raise UserError("no input gave a track")
    if labels:
        run.write_mlf(labels, written, "lab")
    run.outputs.write("-", lines)
    return f"wrote {counted(len(written), 'track')} from {run.done(len(sources), 'file')}"


@tool("mm-ink spellings -I n.mlf -o spellings.mlf grouped/board.inkml", group=main)
@click.option("-I", "--results", required=True, type=INPUT, help="What mm-decode made of the tracks, best or N-best.")
@click.option("--level", default="text", metavar="NAME", help="The level that the tracks were made of.")
@inputs_option
@output_option
def spellings(run: Run, results: str, level: str, inputs: list[str], lists: list[str], output: str) -> str:
    """Join decoded letters into a score file: for each page, its labels' times and spellings, with log posteriors."""
    from mmtk.core.scores import Segment, as_transcription
    from mmtk.formats.ink_files import read_ink
    from mmtk.formats.labels import read_labels
    from mmtk.ink.grouping import span_of, with_times
    from mmtk.ink.spellings import spellings_of

    sources, decoded, unread = ink_sources(run, inputs, lists), read_labels(results), []

    def segments(source: Source) -> Iterator[Segment]:
        page = with_times(read_ink(source.path))
        for place, found in enumerate(found for found in page.groups if found.level == level.lower()):
            if scores := spellings_of(decoded.get(item_id(source.id, place)) or []):
                yield Segment(*span_of(page, found), scores)
            else:
                unread.append(item_id(source.id, place))

    pages = {source.id: found for source, found in run.each(lambda source: list(segments(source)), sources)}
    if not any(pages.values()) and not run.failed:
        cause = f"has no reading of any group of the level {level!r}"
        raise UserError(cause, path=results, remedy="give the files and the --level that mm-ink tracks was given")
    if unread:
        run.say(f"warning: {results} has no reading of {listing(sorted(unread), 5)}")
    run.write_mlf(output, ((page, as_transcription(found)) for page, found in pages.items()))
    return f"spelt {counted(sum(map(len, pages.values())), 'label')} of {run.done(len(sources), 'file')}"
