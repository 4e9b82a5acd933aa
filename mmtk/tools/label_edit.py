"""Rename, drop, shift and join labels, and mark the pauses between them."""

import click

from mmtk.core.errors import listing
from mmtk.core.time import ticks_of
from mmtk.tools._common import INPUT, Number, Run, output_option, tool
from mmtk.tools._labels import durations_option, each_utterance, line_for, null_option, read_all


@tool(
    "mm-label-edit --rename WAVING BAB --join -o nine.mlf eleven.mlf",
    "mm-label-edit --null-threshold 2 --durations utt2dur intents.mlf",
)
@click.argument("files", nargs=-1, type=INPUT)
@click.option("--split-words", is_flag=True, help="Make a label of each word of a label; they share its time evenly.")
@click.option("--map", "class_map", type=INPUT, help="Lines of `old new`.")
@click.option("--rename", multiple=True, nargs=2, metavar="OLD NEW", help="Like one line of --map.")
@click.option("--drop", multiple=True, metavar="NAME", help="Leave out the labels of this name.")
@click.option(
    "--clocks", "clock_table", type=INPUT, help="A table from mm-sync: move each entry to the reference's clock."
)
@click.option("--shift", type=Number(-1e10, 1e10), metavar="SECONDS", help="Add this to every time.")
@click.option(
    "--null-threshold",
    type=Number(0, 1e9),
    metavar="SECONDS",
    help="A longer pause becomes a null; any other goes to the label before it.",
)
@null_option
@click.option("--end", type=Number(0, 1e9), metavar="SECONDS", help="Where every recording ends, for its last pause.")
@durations_option
@click.option("--join", is_flag=True, help="Join neighbours of one name that touch.")
@output_option
def main(
    run: Run,
    files: list[str],
    split_words: bool,
    class_map: str | None,
    rename: list[tuple[str, str]],
    drop: list[str],
    clock_table: str | None,
    shift: float | None,
    null_threshold: float | None,
    null: str | None,
    end: float | None,
    durations: str | None,
    join: bool,
    output: str,
) -> str:
    """Rename, drop, shift and join labels, and mark the pauses between them.

    The edits are made in the order in which the options are listed here, in every alternative. Without FILES, standard
    input is read.
    """
    if null_threshold is None and (end is not None or durations):
        raise click.UsageError("--end and --durations go with --null-threshold")
    from mmtk.core.clock import Clock
    from mmtk.core.transcription import Transcription
    from mmtk.formats.label_files import join_labels
    from mmtk.formats.label_tables import read_class_map, read_clocks, read_durations
    from mmtk.labels.edit import Edits, edit
    from mmtk.labels.timeline import choose_null

    def ticks(time: float | None) -> int | None:
        return None if time is None else ticks_of(time)

    names = (read_class_map(class_map) if class_map else {}) | dict(rename)
    clocks, ends = read_clocks(clock_table) if clock_table else {}, read_durations(durations) if durations else {}
    read = read_all(files or ["-"])
    entries = dict(join_labels(read))
    edits = Edits(choose_null(null, read), split_words, names, frozenset(drop), ticks(null_threshold), join)

    def edited(utterance: str) -> Transcription:
        clock, duration = line_for(utterance, clocks, clock_table), line_for(utterance, ends, durations)
        if shift:
            offset, drift = clock or Clock()
            clock = Clock(offset + ticks_of(shift), drift)
        return [
            edit(labels, edits, clock, ticks(end) if duration is None else duration) for labels in entries[utterance]
        ]

    run.write_mlf(output, each_utterance(run, edited, entries), "lab")
    if (names or drop) and not split_words:
        present = {label[0] for entry in entries.values() for label in entry[0]}
        if absent := [name for name in (*names, *drop) if name not in present and name not in names.values()]:
            run.say(f"warning: no label is named {listing(map(repr, absent))}")
    return f"edited {run.done(len(entries))}"
