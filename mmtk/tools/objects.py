"""Find, track and name the objects on a table, from a depth camera."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mmtk.batch.output import path_in
from mmtk.core.errors import UserError
from mmtk.core.suffixes import IMAGES, WHOLE
from mmtk.tools._common import (
    ANY_NUMBER,
    INPUT,
    Run,
    counted,
    folder_option,
    inputs_option,
    output_option,
    seed_option,
    tool,
    tool_group,
    trained_option,
    tsv_option,
)
from mmtk.tools._scene import chosen_options, open_recording, scene_options

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcription
    from mmtk.formats.script import Source
    from mmtk.scene.object_model import ObjectModel, Scene


@tool_group()
def main() -> None:
    """Find, track and name the objects on a table, from a depth camera."""


@tool("mm-objects segment --camera camera.cfg -o masks depth/*.png", group=main)
@scene_options
@inputs_option
@folder_option("The folder for ID.png.")
def segment(run: Run, camera: str | None, inputs: list[str], lists: list[str], output: str, **given: Any) -> str:
    """Mark the objects in single frames.

    INPUTS are 16-bit depth images or PCD files; of a recording, the first frame counts. In a mask, 0 is no object and
    the objects are numbered from 1. Prints the list of the files that it wrote.
    """
    options = chosen_options(given)
    from mmtk.formats.images import format_image
    from mmtk.scene.segmentation import segmenter_for

    def write(source: Source) -> tuple[str, int]:
        recording = open_recording(source.path, camera)
        segmenter = segmenter_for(recording, options, tracking=False)
        segmenter(recording.frame(0).depth)
        path, mask = path_in(output, source.id.removesuffix(".pcd"), ".png"), segmenter.mask()
        run.outputs.write(path, format_image(mask))
        return path, int(mask.max())

    sources = run.sources(inputs, lists, WHOLE)
    written = [result for _, result in run.each(write, sources)]
    run.print_list(path for path, _ in written)
    return f"found {counted(sum(count for _, count in written), 'object')} in {run.done(len(sources), 'frame')}"


@tool("mm-objects score -I reference masks/*.png", group=main)
@click.option("-I", "--reference", required=True, type=INPUT, metavar="DIR", help="The true masks, as ID.png.")
@tsv_option
@seed_option
@inputs_option
@output_option
def score(
    run: Run, reference: str, tsv: tuple[str, str] | None, seed: int, inputs: list[str], lists: list[str], output: str
) -> str:
    """Score masks by overlap precision, recall and F-measure, each a mean over the frames."""
    import numpy as np

    from mmtk.formats.images import read_mask
    from mmtk.formats.results import format_row
    from mmtk.scene.overlap import Overlap, overlap
    from mmtk.scoring.intervals import bootstrap

    def compare(source: Source) -> Overlap:
        return overlap(read_mask(path_in(reference, source.id, ".png")), read_mask(source.path))

    sources = run.sources(inputs, lists, IMAGES)
    rows = np.array([(*measures, 1) for _, measures in run.each(compare, sources)])
    if not len(rows):
        raise UserError("no mask could be scored")
    lines = []
    for column, name in enumerate(["overlap precision", "overlap recall", "overlap F-measure"]):
        value, low, high, _ = bootstrap(rows[:, [column, -1]], lambda sums: 100 * sums[0] / sums[1], seed)
        text = f"{name}: {value:.2f}% (95% interval {low:.2f} to {high:.2f})\n"
        lines.append(format_row([*tsv, name, value, low, high, len(rows)]) if tsv else text)
    run.outputs.write(output, lines)
    return f"scored {run.done(len(sources), 'mask')}"


@tool("mm-objects track -o tracks recordings/* > tracks.scp", group=main)
@scene_options
@inputs_option
@folder_option("Gets a folder of tracks for each recording.")
def track(run: Run, camera: str | None, inputs: list[str], lists: list[str], output: str, **given: Any) -> str:
    """Follow the objects through recordings.

    INPUTS are folders with camera.cfg, depth/, and perhaps colour/ and skeleton.csv. The camera must stand still.
    Prints the list of the folders that it wrote.
    """
    options = chosen_options(given)
    from mmtk.scene.tracking import track_recording

    def write(source: Source) -> tuple[str, int]:
        recording, folder = open_recording(source.path, camera), path_in(output, source.id, "")
        track_recording(recording, options, folder, run.outputs)
        # A dot in a folder's name would be taken for the start of an extension.
        return f"{source.id}.x={folder}" if "." in source.id else folder, recording.length

    sources = run.sources(inputs, lists, WHOLE)
    written = [result for _, result in run.each(write, sources)]
    run.print_list(folder for folder, _ in written)
    return f"tracked {counted(sum(length for _, length in written), 'frame')} of {run.done(len(sources), 'recording')}"


@tool("mm-objects train -I actions.mlf -o om -S tracks.scp", group=main)
@click.option(
    "-I", "--labels", required=True, type=INPUT, help="Labels that end in COLOUR/SHAPE, as grab/red/cup does."
)
@click.option(
    "--method",
    type=click.Choice(["regression", "rules"]),
    default="regression",
    help="Logistic regression, or histograms of hue and rules for block, ball and cup.",
)
@inputs_option
@folder_option()
def train(run: Run, labels: str, method: str, inputs: list[str], lists: list[str], output: str) -> str:
    """Learn colours and shapes.

    INPUTS are folders of tracks. A label speaks of the object that moves most while it lasts, so nothing need be
    marked in the pictures.
    """
    from mmtk.formats.labels import read_labels
    from mmtk.recogniser.folder import check_destination
    from mmtk.scene.appearance_classifier import train_regressions
    from mmtk.scene.appearance_rules import Example, train_rules
    from mmtk.scene.object_model import KIND, Scene, save_object_model

    sources, references = sorted(run.sources(inputs, lists, WHOLE)), read_labels(labels)
    check_destination(run.outputs, output, KIND)

    def read(source: Source) -> tuple[str, list[Example]]:
        scene = Scene(source.path, method)
        return scene.tracks.method, scene.examples(references.best(source.id))

    found = [result for _, result in run.each(read, sources)]
    examples, trackings = [example for _, own in found for example in own], {tracking for tracking, _ in found}
    if not examples:
        raise UserError("no label has an object to learn from", path=labels)
    if len(trackings) > 1:
        raise UserError("some tracks are of blobs and some of clusters", remedy="make them all with one --method")
    model = train_rules(examples) if method == "rules" else train_regressions(examples)
    save_object_model(model, trackings.pop(), output, run.outputs)
    classes = f"{counted(len(model.colours), 'colour')} and {counted(len(model.shapes), 'shape')}"
    return f"learned {classes} from {counted(len(examples), 'example')}"


@tool("mm-objects classify -m om -I events.mlf -S tracks.scp -o objects.mlf", group=main)
@trained_option("mm-objects train")
@click.option("-I", "--segments", type=INPUT, help="Events of mm-actions, or any timed labels.  [default: each object]")
@click.option("--actions", type=INPUT, help="A score file of those segments' actions, to give ACTION/COLOUR/SHAPE.")
@click.option("--null", default="none", metavar="NAME", help="With --actions: the class that has no object.")
@inputs_option
@output_option
def classify(
    run: Run,
    model_path: str,
    segments: str | None,
    actions: str | None,
    null: str,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Write a score file over COLOUR/SHAPE, for the object of each segment.

    INPUTS are folders of tracks. A label that names no object speaks of the one that moves most while it lasts.
    """
    if actions and not segments:
        raise click.UsageError("--actions needs the segments that it scores (-I)")
    from mmtk.core.scores import as_segments, as_transcription
    from mmtk.formats.labels import read_labels
    from mmtk.scene.object_model import with_actions

    sources, marked = run.sources(inputs, lists, WHOLE), read_labels(segments) if segments else None

    done = read_labels(actions) if actions else None

    def scores(opened: ObjectModel, scene: Scene, utterance: str) -> Transcription:
        found = scene.scores(opened, marked.best(utterance) if marked else None)
        return as_transcription(with_actions(found, as_segments(done.get(utterance) or [[]]), null) if done else found)

    _apply(run, model_path, sources, scores, output)
    return f"classified the objects of {run.done(len(sources), 'recording')}"


@tool("mm-objects bias -m om -S tracks.scp -o seen.mlf", group=main)
@trained_option("mm-objects train")
@click.option(
    "--weight",
    type=ANY_NUMBER,
    default=3.0,
    metavar="X",
    help="The bias (natural log) of a word that is surely in view.",
)
@inputs_option
@output_option
def bias(run: Run, model_path: str, weight: float, inputs: list[str], lists: list[str], output: str) -> str:
    """Write a bias file of the colours and shapes in view, for mm-decode and mm-rescore."""
    sources = run.sources(inputs, lists, WHOLE)
    _apply(run, model_path, sources, lambda opened, scene, _: [scene.biases(opened, weight)], output)
    return f"listed what is in view in {run.done(len(sources), 'recording')}"


def _apply(
    run: Run,
    path: str,
    sources: list[Source],
    describe: Callable[[ObjectModel, Scene, str], Transcription],
    output: str,
) -> None:
    from mmtk.scene.object_model import Scene, load_object_model

    model, tracking = load_object_model(path)

    def read(source: Source) -> Transcription:
        scene = Scene(source.path, model.method)
        if scene.tracks.method != tracking:
            cause = f"holds tracks of {scene.tracks.method}, and the model learned from {tracking}"
            raise UserError(cause, path=source.path, remedy=f"track with --method {tracking}")
        return describe(model, scene, source.id)

    run.write_mlf(output, ((source.id, transcription) for source, transcription in run.each(read, sources)))
