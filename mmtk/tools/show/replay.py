"""Replay a depth recording with its labels and the objects found in it."""

import os

import click

from mmtk.core.errors import UserError
from mmtk.core.suffixes import WHOLE
from mmtk.tools._common import INPUT, OUTPUT, Run, counted, tool
from mmtk.tools._scene import camera_option, open_recording
from mmtk.tools.show._pictures import span_options


@tool("mm-show replay --tracks tracks -I events.mlf -o take1.gif recordings/take1")
@click.argument("recording", type=INPUT)
@click.option("-I", "--labels", multiple=True, type=INPUT, help="Labels or scores to show, after the recording's own.")
@click.option("--tracks", type=INPUT, metavar="DIR", help="Where mm-objects track wrote.")
@span_options
@click.option(
    "--count",
    type=click.IntRange(1, 600),
    metavar="N",
    help="The most pictures, evenly spread.  [default: 12; for a GIF, 150]",
)
@camera_option
@click.option("-o", "--output", required=True, type=OUTPUT, help="A contact sheet (.png) or an animation (.gif).")
def main(
    run: Run,
    recording: str,
    labels: list[str],
    tracks: str | None,
    start: float,
    end: float | None,
    count: int | None,
    camera: str | None,
    output: str,
) -> str:
    """Replay a depth recording with its labels and the objects found in it."""
    animated = output.lower().endswith(".gif")
    if not animated and not output.lower().endswith(".png"):
        raise click.UsageError("-o names a .png or a .gif file")
    from mmtk.core.time import seconds
    from mmtk.formats.images import format_animation, format_image
    from mmtk.formats.labels import read_labels
    from mmtk.formats.object_tracks import read_tracks
    from mmtk.formats.recording import LABEL_FILE
    from mmtk.report.replay import contact_sheet, draw_frame, spread_frames

    (source,) = run.sources([recording], [], WHOLE)
    opened, own = open_recording(source.path, camera), os.path.join(source.path, LABEL_FILE)
    tiers = [transcription[0] for transcription in read_labels(own).by_id.values()] if os.path.isfile(own) else []
    tiers += [read_labels(path).best(source.id) for path in labels]
    objects = read_tracks(os.path.join(tracks, source.id)).objects if tracks else {}
    frames = spread_frames(opened, start, end, count or (150 if animated else 12))
    if not frames:
        raise UserError(
            f"has no frame in that span; it lasts {seconds(opened.length * opened.period):.2f} s", path=recording
        )
    drawn = (draw_frame(opened, index, objects, tiers) for index in frames)
    pace = seconds(opened.period) * (frames[-1] + 1 - frames[0]) / len(frames)
    run.outputs.write(output, format_animation(drawn, pace) if animated else format_image(contact_sheet(list(drawn))))
    return f"drew {counted(len(frames), 'frame')} of {opened.length:,}"
