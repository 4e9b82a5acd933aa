"""mm-convert's commands for Lab Streaming Layer recordings, and for replay."""

from __future__ import annotations

import os
import re
import sys
from functools import cache, partial
from typing import TYPE_CHECKING

import click

from mmtk.batch.output import path_in
from mmtk.tools._common import INPUT, OUTPUT, Number, Run, counted, folder_option, output_option, rate_option, tool

if TYPE_CHECKING:
    from mmtk.formats.script import Source
    from mmtk.live.recording import Content, Recording

_XDF = re.compile(r"(.*?\.xdf(?:\.gz)?)(?::(.*))?", re.IGNORECASE)
_ROWS_AT_ONCE = 1 << 12
_zero_option = click.option(
    "--zero", metavar="STREAM", help="XDF: time 0 is this stream's start.  [default: the audio's, or the earliest]"
)


def _opened(run: Run, zero: str | None, path: str) -> Recording:
    from mmtk.live.recording import Recording

    return Recording(path, zero, lambda message: run.say(f"warning: {message}"))


@tool("mm-convert xdf -o session recordings/*.xdf")
@click.argument("files", nargs=-1, required=True, type=INPUT)
@_zero_option
@folder_option("Gets a folder for each stream.")
def xdf(run: Run, files: list[str], zero: str | None, output: str) -> str:
    """Write the streams of Lab Streaming Layer recordings as files on one clock.

    Audio becomes DIR/STREAM/ID.wav, other numbers ID.csv and markers ID.lab. Needs the extra `lsl`.
    """
    from mmtk.core.track import Audio
    from mmtk.formats.audio import format_wav
    from mmtk.formats.labels import format_label_file
    from mmtk.formats.timed_table import format_headings, format_rows
    from mmtk.live.recording import Table

    def write(content: Content, folder: str, utterance: str) -> str:
        if isinstance(content, Audio):
            run.outputs.write(path := path_in(folder, utterance, ".wav"), format_wav(content))
        elif isinstance(content, Table):
            parts = [slice(first, first + _ROWS_AT_ONCE) for first in range(0, len(content.times), _ROWS_AT_ONCE)]
            rows = (format_rows(content.times[part], content.values[part]) for part in parts)
            run.outputs.write(path := path_in(folder, utterance, ".csv"), [format_headings(content.headings), *rows])
        else:
            run.outputs.write(path := path_in(folder, utterance, ".lab"), format_label_file([content]))
        return path

    def convert(source: Source) -> list[str]:
        recording = _opened(run, zero, source.path)
        return [write(recording.content(name), os.path.join(output, name), source.id) for name in recording.streams]

    sources = run.sources(files, [])
    run.jobs = 1  # pyxdf keeps a buffer in its module.
    paths = [path for _, written in run.each(convert, sources) for path in written]
    run.print_list(paths)
    return f"wrote {counted(len(paths), 'stream')} of {run.done(len(sources), 'recording')} to {output}"


@tool(
    "mm-convert replay talk.flac | mm-decode --live -m am --lm lm.arpa",
    "mm-convert replay session.xdf:Audio --also session.xdf:Gaze gaze.fifo -o audio.fifo",
)
@click.argument("source", type=INPUT)
@click.option(
    "--also",
    "others",
    multiple=True,
    type=(INPUT, OUTPUT),
    metavar="SOURCE PIPE",
    help="Send this too, on the same clock.",
)
@click.option("--speed", type=Number(0.01), default=1.0, metavar="X", help="Times the real pace; inf does not wait.")
@click.option("--id", "utterance", metavar="ID", help="The entry of an MLF.  [default: its only one, or SOURCE's id]")
@rate_option
@_zero_option
@output_option
def replay(
    run: Run,
    source: str,
    others: list[tuple[str, str]],
    speed: float,
    utterance: str | None,
    rate: float | None,
    zero: str | None,
    output: str,
) -> str:
    """Send recordings into the pipes of --live tools, at their real pace.

    Audio is sent as WAV, tracks and gaze as CSV rows, and labels, bias files and score files as lines. A stream of an
    XDF file is FILE.xdf:NAME or FILE.xdf:TYPE.
    """
    routes = [(source, output), *others]
    if len({os.path.realpath(pipe) for _, pipe in routes}) < len(routes):
        raise click.UsageError("each source needs a pipe of its own")
    from mmtk.batch.pipes import open_stream
    from mmtk.core.track import Audio
    from mmtk.formats.text import utterance_id
    from mmtk.live import replay as replaying

    recording_at = cache(partial(_opened, run, zero))

    def read(path: str) -> Content:
        if found := _XDF.fullmatch(path):
            return recording_at(found[1]).content(recording_at(found[1]).find(found[2]))
        return replaying.read_content(path, rate, utterance or utterance_id(source))

    outlets = [(read(path), partial(open_stream, run.outputs, pipe)) for path, pipe in routes]
    if output == "-" and isinstance(outlets[0][0], Audio) and sys.stdout.isatty():
        raise click.UsageError("audio cannot go to a terminal: pipe it on, or give -o")
    return f"replayed {counted(len(routes), 'stream')} of {replaying.replay(outlets, speed):,.1f} s"
