"""Find when a hand moves an object, and tell grabs from pushes and pulls."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from mmtk.batch.output import path_in
from mmtk.core.suffixes import WHOLE
from mmtk.tools._common import INPUT, Run, counted, folder_option, inputs_option, output_option, tool, tool_group

if TYPE_CHECKING:
    from mmtk.core.transcription import Label, Transcription
    from mmtk.formats.script import Source

_LABEL_FILE = "labels.mlf"
_events_option = click.option(
    "-I", "--events", required=True, type=INPUT, help="Events from mm-actions detect, or any timed labels."
)


@tool_group()
def main() -> None:
    """Find when a hand moves an object, and tell grabs from pushes and pulls.

    INPUTS are the folders that mm-objects track writes.
    """


@tool("mm-actions detect -S tracks.scp -o events.mlf", group=main)
@click.option(
    "--method",
    type=click.Choice(["displacement", "signs"]),
    default="displacement",
    help="Smoothed displacement near a hand, or travel on two axes whose signs agree with a hand's.",
)
@inputs_option
@output_option
def detect(run: Run, method: str, inputs: list[str], lists: list[str], output: str) -> str:
    """Write an event, named after the object's track, for each time that a hand moves one."""
    from mmtk.formats.object_tracks import read_tracks
    from mmtk.scene import interactions

    sources = run.sources(inputs, lists, WHOLE)
    found = list(run.each(lambda source: interactions.detect(read_tracks(source.path), method), sources))
    run.write_mlf(output, ((source.id, [events]) for source, events in found))
    return f"found {counted(sum(len(events) for _, events in found), 'event')} in {run.done(len(sources), 'recording')}"


@tool("mm-actions classify -I events.mlf -S tracks.scp -o actions.mlf", group=main)
@_events_option
@inputs_option
@output_option
def classify(run: Run, events: str, inputs: list[str], lists: list[str], output: str) -> str:
    """Write a score file over grab, push and pull, by the angle at which the object leaves its place.

    The rule needs no training. It takes the person to face the camera.
    """
    from mmtk.core.scores import Segment, as_transcription
    from mmtk.formats.labels import read_labels
    from mmtk.formats.object_tracks import read_tracks
    from mmtk.scene.actions import rule_scores
    from mmtk.scene.interactions import interaction_of

    sources, marked = run.sources(inputs, lists, WHOLE), read_labels(events)

    def score(source: Source) -> Transcription:
        tracks, labels = read_tracks(source.path), marked.best(source.id)
        return as_transcription(
            [Segment(x.start, x.end, rule_scores(tracks, interaction_of(x, tracks))) for x in labels]
        )

    run.write_mlf(output, ((source.id, scores) for source, scores in run.each(score, sources)))
    return f"classified the events of {run.done(len(sources), 'recording')}"


@tool("mm-actions features -I events.mlf -S tracks.scp -o motion | mm-classify -m gm -I events.mlf", group=main)
@_events_option
@click.option("--reference", type=INPUT, help=f"True labels. The events get their actions, in DIR/{_LABEL_FILE}.")
@click.option(
    "--null", default="none", metavar="NAME", help="With --reference: the class of an event that overlaps no label."
)
@inputs_option
@folder_option("The folder for ID.fea.")
def features(
    run: Run, events: str, reference: str | None, null: str, inputs: list[str], lists: list[str], output: str
) -> str:
    """Write the path of the object in hand, for mm-train, mm-train-rocket and mm-classify.

    Prints the list of the files that it wrote. With --reference, which is for training, it leaves out recordings that
    have no event.
    """
    from mmtk.formats.labels import read_labels
    from mmtk.formats.object_tracks import read_tracks
    from mmtk.formats.parameters import format_parameters
    from mmtk.scene.actions import motion_features, name_events
    from mmtk.scene.interactions import interaction_of

    sources, marked = run.sources(inputs, lists, WHOLE), read_labels(events)
    truths = read_labels(reference) if reference else None

    def write(source: Source) -> tuple[str, list[Label]] | None:
        tracks, labels = read_tracks(source.path), marked.best(source.id)
        if truths and not labels:
            return None
        path, named = (
            path_in(output, source.id, ".fea"),
            name_events(labels, truths.best(source.id), null) if truths else [],
        )
        run.outputs.write(path, format_parameters(motion_features(tracks, [interaction_of(x, tracks) for x in labels])))
        return path, named

    written = {source.id: result for source, result in run.each(write, sources) if result}
    if truths:
        run.write_mlf(os.path.join(output, _LABEL_FILE), ((name, [own[1]]) for name, own in written.items()), "lab")
    run.print_list(path for path, _ in written.values())
    return f"wrote {counted(len(written), 'file')} to {output}"
