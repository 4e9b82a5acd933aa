"""Combine the class scores of several streams."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from mmtk.core.errors import UserError
from mmtk.core.time import ticks_of
from mmtk.fusion.options import DEFAULT_DROPOUT, METHODS, TRAINERS, FuserOptions, NetworkOptions, Timing
from mmtk.tools._common import (
    INPUT,
    Number,
    Run,
    counted,
    folder_option,
    options,
    output_option,
    seed_option,
    tool,
    tool_group,
)
from mmtk.tools._labels import each_utterance
from mmtk.tools._live import faults_remark, live_option, refuse, wait_option

if TYPE_CHECKING:
    from mmtk.fusion.fuser import Fuser
    from mmtk.fusion.matching import Evidence, Stream
    from mmtk.live.fusion import Combiner

_ABSENT = "none"
_TOLERANCE_SECONDS = 1.0
_NETWORK_OPTIONS = {
    "network": {"layers", "width", "trainer", "iterations", "patience"},
    "decisions": {"layers", "width", "iterations", "patience", "softmax"},
}

_matching_options = options(
    click.argument("scores", nargs=-1, required=True, type=INPUT),
    click.option(
        "--group",
        type=Number(0, 3600),
        metavar="SECONDS",
        help="Join events of different streams that are at most this far apart.  [default: match by overlap]",
    ),
    click.option(
        "--tolerance",
        type=Number(0, 3600),
        metavar="SECONDS",
        help=f"How far from a label of -I its events may lie.  [default: {_TOLERANCE_SECONDS:g} with --group, else 0]",
    ),
    click.option("--slots", "separator", metavar="SEP", help="Labels have slots parted by this, as in grab/red/cup."),
)


@tool_group()
def main() -> None:
    """Combine the class scores of several streams."""


@tool(
    "mm-fuse train -I train.mlf -o fuser speech.mlf gesture.mlf",
    "mm-fuse train -I ref.mlf --group 2 --slots / --null none -o fuser said.mlf seen.mlf",
    group=main,
)
@click.option("-I", "--labels", required=True, type=INPUT, help="The true classes, of whole files or timed segments.")
@_matching_options
@click.option(
    "--null",
    metavar="NAME",
    help="Learn this class for events that belong to no label.  [default: no such class; with --continuous, null]",
)
@click.option("--continuous", is_flag=True, help="Also learn to find the segments, from the streams' timed events.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=METHODS[0],
    help="A calibrated product, the pseudo-inverse, a network on scores, or one on each stream's best class.",
)
@click.option(
    "--dropout",
    type=Number(0, 0.9),
    metavar="SHARE",
    help=f"The share of training that has streams hidden.  [default: {DEFAULT_DROPOUT} if calibrated, else 0]",
)
@click.option("--layers", type=click.IntRange(1, 2), metavar="N", help="Hidden layers of a network.  [default: 1]")
@click.option(
    "--width",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Units in a hidden layer.  [default: from the data; decisions: 64]",
)
@click.option("--trainer", type=click.Choice(TRAINERS), help="How a network on scores is trained.  [default: scg]")
@click.option(
    "--iterations",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="The most iterations of a network.  [default: 3000; decisions: 976, of 1,024 examples each]",
)
@click.option(
    "--patience",
    type=click.IntRange(0),
    metavar="N",
    help="Stop after this many iterations without a gain in validation; 0 never.  [default: 60]",
)
@click.option("--softmax", is_flag=True, default=None, help="For decisions: a softmax for each slot, not sigmoids.")
@seed_option
@folder_option()
def train(
    run: Run,
    labels: str,
    scores: list[str],
    group: float | None,
    tolerance: float | None,
    separator: str | None,
    null: str | None,
    continuous: bool,
    method: str,
    dropout: float | None,
    seed: int,
    output: str,
    **network: Any,
) -> str:
    """Learn how to combine score files.

    Give scores of recordings that the classifiers were not trained on, such as their --held-out files. The streams'
    classes need not be those of the labels, and a stream may be missing from any segment.
    """
    network = {name: value for name, value in network.items() if value is not None}
    if unused := sorted(network.keys() - _NETWORK_OPTIONS.get(method, set())):
        raise click.UsageError(f"--{unused[0]} does not go with --method {method}")
    if continuous and (separator or group is not None or tolerance is not None):
        raise click.UsageError("--continuous does not go with --slots, --group or --tolerance")
    from mmtk.formats.labels import read_labels
    from mmtk.fusion.fuser import train_fuser
    from mmtk.recogniser.folder import check_destination
    from mmtk.recogniser.fuser_folder import KIND, save_fuser

    check_destination(run.outputs, output, KIND)
    streams = _read(scores, method)
    for path, stream in zip(scores, streams, strict=True):
        if not any(stream.values()):
            raise UserError("has no scores to learn from", path=path)
    if dropout is None:
        dropout = DEFAULT_DROPOUT if method == "calibrated" and not continuous else 0.0
    timing, null = _timing(group, tolerance), null or ("null" if continuous else None)
    chosen = FuserOptions(method, timing, separator or None, null, continuous, dropout, NetworkOptions(**network), seed)
    trained = train_fuser(streams, [os.path.basename(path) for path in scores], read_labels(labels), chosen, run)
    save_fuser(trained.fuser, output, run.outputs)
    size = f"{counted(len(scores), 'stream')} on {counted(trained.segments, 'segment')}"
    return f"trained a {method} fuser of {size}; cross-entropy {trained.cross_entropy:.4f}"


@tool("mm-fuse apply -o fused.mlf speech.mlf gesture.mlf", f"mm-fuse apply -m fuser speech.mlf {_ABSENT}", group=main)
@click.option(
    "-m", "--model", "fuser_path", type=INPUT, metavar="DIR", help="The fuser from mm-fuse train.  [default: the sum]"
)
@click.option("-I", "--segments", type=INPUT, help="An MLF whose times mark what to decide on.")
@_matching_options
@click.option("--weights", metavar="W,W,...", help="Without a fuser: a weight for each score file.  [default: all 1]")
@live_option("Read lines of scores from pipes as they arrive, and write JSON lines.")
@wait_option(1.0, "how long a stream may be silent before it counts as missing.")
@output_option
def apply(
    run: Run,
    fuser_path: str | None,
    segments: str | None,
    scores: list[str],
    group: float | None,
    tolerance: float | None,
    separator: str | None,
    weights: str | None,
    live: bool,
    wait: float,
    output: str,
) -> str:
    """Combine score files with a fuser, or add their log posteriors.

    Whole-file scores are matched by id, and segments by their overlap with the first file's. A stream that has nothing
    for a segment is left out of it. A fuser takes the files in the order of its training, with `none` for one that is
    missing, and groups events as it did then.
    """
    if fuser_path and (weights or separator or group is not None or tolerance is not None):
        raise click.UsageError("a fuser has its own weights, slots, grouping and tolerance")
    factors = [Number(0, 1e3)(weight) for weight in weights.split(",")] if weights else [1.0] * len(scores)
    if len(factors) != len(scores):
        raise click.UsageError(f"--weights has {len(factors)} numbers for {counted(len(scores), 'score file')}")
    refuse(*(("does not go with --live", "segments", "separator") if live else ("goes with --live", "wait")))
    from mmtk.core.scores import as_transcription
    from mmtk.fusion.grouping import gather
    from mmtk.fusion.product import Product

    fuser = _open_fuser(run, fuser_path, scores) if fuser_path else None
    if live:
        from mmtk.live.fusion import summing, trained

        combiner = trained(fuser, scores, run.say) if fuser else summing(_timing(group, tolerance), factors)
        return _follow(run, scores, combiner, wait, output)
    streams = _read(scores, fuser.method if fuser else "")
    if fuser:
        split = [part for stream in streams for part in fuser.slots.split(stream)]
        fuser.check(split, scores)
        if fuser.switching and segments:
            raise click.UsageError("a continuous fuser finds the segments itself, and takes no -I")
        found = _gather(run, split, fuser.gather, segments)
        fused = dict(zip(found, fuser(list(found.values())), strict=True))
    else:
        product = Product(streams, scores, factors, separator)
        split = [part for stream in streams for part in product.slots.split(stream)]
        found = _gather(run, split, partial(gather, _timing(group, tolerance)), segments)
        fused = {utterance: list(filter(None, map(product, own))) for utterance, own in found.items()}
    run.write_mlf(output, ((utterance, as_transcription(own)) for utterance, own in fused.items()))
    lacking = sum(not all(utterance in stream for stream in streams) for utterance in fused)
    return f"fused {counted(len(fused), 'utterance')}" + (
        f", {lacking:,} of them with a stream missing" * bool(lacking)
    )


def _follow(run: Run, paths: list[str], combiner: Combiner, wait: float, output: str) -> str:
    from mmtk.batch.pipes import Lines, TextPipe, ending_on_interrupt, open_stream
    from mmtk.formats.stream_lines import ScoreLines, format_json, json_scores, json_times
    from mmtk.live.fusion import whole_clusters

    streams = [None if path == _ABSENT else Lines(TextPipe(path), ScoreLines(), run.say) for path in paths]
    present, count = list(filter(None, streams)), 0
    with open_stream(run.outputs, output) as write, ending_on_interrupt(*(stream.pipe for stream in present)):
        for cluster in whole_clusters(streams, combiner.reach, wait):
            for start, end, scores in combiner.combine(cluster):
                write(format_json("final", **json_times(start, end), **json_scores(scores)))
                count += 1
    return f"fused {counted(count, 'segment')}{faults_remark(present)}"


def _timing(group: float | None, tolerance: float | None) -> Timing:
    tolerance = (0 if group is None else _TOLERANCE_SECONDS) if tolerance is None else tolerance
    return Timing(None if group is None else ticks_of(group), ticks_of(tolerance))


def _read(paths: list[str], method: str) -> list[Stream]:
    from mmtk.core.transcription import Transcriptions
    from mmtk.formats.labels import read_labels
    from mmtk.fusion.matching import read_streams

    files = [Transcriptions({}, path) if path == _ABSENT else read_labels(path) for path in paths]
    return read_streams(files, need_scores=method != "decisions")


def _open_fuser(run: Run, path: str, scores: list[str]) -> Fuser:
    from mmtk.recogniser.fuser_folder import load_fuser

    fuser = load_fuser(path)
    names, trained_on = [os.path.basename(score) for score in scores], ", ".join(fuser.files)
    if len(names) != len(fuser.files):
        cause = f"was trained on {counted(len(fuser.files), 'score file')} ({trained_on}), not {len(names)}"
        raise UserError(cause, path=path, remedy=f"give them in that order, with {_ABSENT} for a missing one")
    if names != fuser.files and sorted(names) == sorted(fuser.files):
        run.say(f"warning: the fuser was trained on files in another order: {trained_on}")
    return fuser


def _gather(
    run: Run, streams: list[Stream], gather: Callable[..., list[Evidence]], segments: str | None
) -> dict[str, list[Evidence]]:
    from mmtk.formats.labels import read_labels
    from mmtk.fusion.matching import as_grid

    marked = read_labels(segments) if segments else None

    def evidence_for(utterance: str) -> list[Evidence]:
        grid = as_grid(marked.best(utterance)) if marked else None
        return gather([stream.get(utterance, []) for stream in streams], grid)

    return dict(each_utterance(run, evidence_for, dict.fromkeys(name for stream in streams for name in stream)))
