"""Train a segment classifier on random convolution features."""

import click

from mmtk.session.opening import speaker_map
from mmtk.tools._common import (
    INPUT,
    OUTPUT,
    Run,
    counted,
    folder_option,
    inputs_option,
    rate_option,
    seed_option,
    speakers_option,
    tool,
)


@tool("mm-train-rocket -I gestures.mlf --rate 30 -o rocket motion/*.csv")
@click.option("-I", "--labels", required=True, type=INPUT, help="One label for each file, or timed segments.")
@speakers_option
@click.option("--held-out", type=OUTPUT, help="Write out-of-fold scores of the inputs, to train a fuser on.")
@click.option(
    "--length",
    type=click.IntRange(9, 4096),
    metavar="N",
    help="Frames that a segment is resampled to.  [default: the median, from 32 to 128]",
)
@click.option(
    "--features",
    type=click.IntRange(1, 200_000),
    metavar="N",
    help="The number of features, rounded up to a multiple of 1,344.  [default: 21,504; 4,032 above 4,000 examples]",
)
@click.option("--deltas", type=click.IntRange(0, 3), default=0, metavar="N", help="Orders of derivatives.")
@seed_option
@rate_option
@inputs_option
@folder_option()
def main(
    run: Run,
    labels: str,
    speakers: str | None,
    held_out: str | None,
    length: int | None,
    features: int | None,
    deltas: int,
    seed: int,
    rate: float | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Train a segment classifier on random convolution features.

    INPUTS are CSV tracks, features or audio. Use the model with mm-classify. It is usually more accurate than HMMs on
    movements that are already cut out, but cannot find them in a recording.
    """
    from mmtk.checking.transcripts import labelled
    from mmtk.formats.labels import read_labels
    from mmtk.recogniser.folder import check_destination
    from mmtk.recogniser.rocket import KIND, save_rocket
    from mmtk.training.corpus import Corpus
    from mmtk.training.rocket import RocketOptions, train_rocket

    sources = run.sources(inputs, lists)
    check_destination(run.outputs, output, KIND)
    transcripts = read_labels(labels)
    corpus = Corpus(labelled(sources, transcripts, run), transcripts, speaker_map(speakers, sources), rate)
    model, entries, accuracy = train_rocket(corpus, RocketOptions(length, features, deltas, seed), run)
    save_rocket(model, output, run.outputs)
    if held_out:
        run.write_mlf(held_out, entries)
    return (
        f"trained {counted(len(model.classes), 'class')} on {run.done(len(sources))}; {accuracy:.1%} right out of fold"
    )
