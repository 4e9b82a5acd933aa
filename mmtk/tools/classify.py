"""Score every class for whole files or given segments."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from mmtk.session.opening import open_listener, open_reader
from mmtk.tools._common import INPUT, Run, inputs_option, output_option, rate_option, speakers_option, tool
from mmtk.tools._recognition import dictionary_option, model_option, no_adapt_option, open_model

if TYPE_CHECKING:
    import numpy as np

    from mmtk.recogniser.front_end import FrontEnd
    from mmtk.recogniser.model import Model
    from mmtk.search.lexicon import Lexicon


@tool("mm-classify -m gestures -o scores.mlf motion/*.csv")
@model_option
@click.option("-I", "--segments", type=INPUT, help="An MLF whose times mark what to classify.  [default: whole files]")
@click.option("--raw", is_flag=True, help="For HMMs: write each segment's total log likelihoods, not posteriors.")
@click.option("--reject", metavar="NAME", help="For label HMMs: add this class, for what is none of the model's.")
@dictionary_option
@speakers_option
@no_adapt_option
@rate_option
@inputs_option
@output_option
def main(
    run: Run,
    model_path: str,
    segments: str | None,
    raw: bool,
    reject: str | None,
    dictionary: list[str],
    speakers: str | None,
    no_adapt: bool,
    rate: float | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Score every class for whole files or given segments.

    The model comes from mm-train or mm-train-rocket. The classes are its labels, or the words of its dictionary. The
    result is a score file: an MLF whose k-th alternative holds each segment's k-th best class, with its natural-log
    posterior.
    """
    from mmtk.core.scores import Segment, as_transcription
    from mmtk.core.track import Track
    from mmtk.formats.labels import read_labels
    from mmtk.formats.script import Source
    from mmtk.recogniser.classifier import score_segments, segment_intervals

    sources = run.sources(inputs, lists)
    front_end, classes, score, hmms = _open_scorer(model_path, dictionary, raw, reject)
    marked = read_labels(segments) if segments else None

    def guess(source: Source, track: Track) -> list[tuple[np.ndarray, list[str]]]:
        spans = segment_intervals(marked.best(source.id), track) if marked else [(0, track.duration)]
        named = [(part, classes[int(score(part).argmax())]) for part in (track.between(*span) for span in spans)]
        return [(part, [name]) for part, name in named if name != reject]

    if hmms and speakers and not no_adapt:
        # The classifier keeps its own Gaussians, so only the features are adapted.
        listener = open_listener(run, replace(hmms[0], canonical=None), sources, speakers, rate, None)
        listener.adapt(sources, hmms[1], guess, run, means=False)
        read: Callable[[Source], Track] = listener.track
    else:
        read = open_reader(run, front_end, sources, speakers, rate)

    def classify(source: Source) -> list[Segment]:
        return score_segments(score, classes, read(source), marked.best(source.id) if marked else None)

    run.write_mlf(output, ((source.id, as_transcription(scored)) for source, scored in run.each(classify, sources)))
    return f"classified {run.done(len(sources))} into {len(classes):,} classes"


def _open_scorer(
    path: str, dictionary: list[str], raw: bool, reject: str | None
) -> tuple[FrontEnd, list[str], Callable[[np.ndarray], np.ndarray], tuple[Model, Lexicon] | None]:
    from mmtk.recogniser import rocket
    from mmtk.recogniser.background import Background
    from mmtk.recogniser.classifier import HmmClassifier, Rejecting, log_posteriors
    from mmtk.recogniser.folder import read_manifest

    if read_manifest(path)["kind"] == rocket.KIND:
        if raw or reject or dictionary:
            raise click.UsageError("--raw, --reject and -d are for HMMs")
        convolutions = rocket.load_rocket(path)
        return convolutions.front_end, convolutions.classes, partial(log_posteriors, convolutions), None
    model, lexicon = open_model(path, dictionary)
    hmms = HmmClassifier(model, lexicon)
    if reject:
        if raw or model.units != "label":
            raise click.UsageError("--reject is for the posteriors of label models")
        rejecting = Rejecting(hmms, Background(model), reject)
        return model.front_end, rejecting.classes, partial(log_posteriors, rejecting), (model, lexicon)
    return (
        model.front_end,
        hmms.classes,
        hmms.log_likelihoods if raw else partial(log_posteriors, hmms),
        (model, lexicon),
    )
