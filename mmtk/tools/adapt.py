"""Adapt a model to a speaker, a room or a noise, by MLLR, CMLLR or MAP."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from mmtk.batch.output import path_in
from mmtk.core.errors import UserError
from mmtk.session.decoding import Session
from mmtk.session.opening import open_listener, with_guesses
from mmtk.tools._common import INPUT, Number, Run, counted, folder_option, inputs_option, tool
from mmtk.tools._decoding import decoding_of, decoding_options, open_session

if TYPE_CHECKING:
    from mmtk.formats.script import Source
    from mmtk.recogniser.adaptation import Evidence

_METHODS = ["mllr", "cmllr", "map", "mllr-map", "cmllr-mllr", "cmllr-map", "cmllr-mllr-map"]


@tool(
    "mm-adapt -m am -I words.mlf -o anna anna/*.wav",
    "mm-adapt -m am --lm lm.arpa --method cmllr --speakers utt2spk --per-speaker -o transforms audio/*.wav",
)
@click.option("-I", "--labels", type=INPUT, help="The words of each input.  [default: what the model recognises]")
@click.option("--method", type=click.Choice(_METHODS), help="Steps, in order.  [default: mllr-map with -I, else mllr]")
@click.option("--per-speaker", is_flag=True, help="Write an HTK transform file for each speaker, not a model.")
@click.option("--variances", is_flag=True, help="Adapt variances too, and under MAP the weights.")
@click.option(
    "--regression-classes",
    type=click.IntRange(1, 1024),
    default=32,
    metavar="N",
    help="For MLLR: the most classes; 1 is global.",
)
@click.option(
    "--regression-tree", type=INPUT, help="HTK's regression tree or base classes, in place of --regression-classes."
)
@click.option(
    "--least-frames",
    type=Number(0),
    default=700.0,
    metavar="N",
    help="The frames that a class needs for a transform of its own.",
)
@click.option("--blocks", type=click.IntRange(1), default=1, metavar="N", help="Equal diagonal blocks of a transform.")
@click.option(
    "--prior-frames",
    type=Number(0, 1e9),
    metavar="N",
    help="Weight of no change in a transform, in frames.  [default: 50; CMLLR 200]",
)
@click.option(
    "--tau", type=Number(1e-3, 1e9), default=10.0, metavar="FRAMES", help="Weight of each old Gaussian in MAP."
)
@click.option(
    "--passes", type=click.IntRange(1, 100), default=2, metavar="N", help="Passes of alignment and estimation."
)
@decoding_options
@inputs_option
@folder_option("The model or the transforms to write.")
def main(
    run: Run,
    labels: str | None,
    method: str | None,
    per_speaker: bool,
    variances: bool,
    regression_classes: int,
    regression_tree: str | None,
    least_frames: float,
    blocks: int,
    prior_frames: float | None,
    tau: float,
    passes: int,
    inputs: list[str],
    lists: list[str],
    output: str,
    **decoding: Any,
) -> str:
    """Adapt a model to a speaker, a room or a noise, by MLLR, CMLLR or MAP.

    All INPUTS count as one condition, and the result is a model like any other. Without -I they are first recognised,
    by the options of mm-decode. Transforms from --per-speaker are used with `mm-decode --transforms`.
    """
    given, steps = decoding_of(decoding), (method or ("mllr-map" if labels and not per_speaker else "mllr")).split("-")
    if given.transforms or (per_speaker and "map" in steps):
        raise click.UsageError(
            "--transforms is for decoding" if given.transforms else "MAP gives a model, not transforms"
        )
    from mmtk.hmm.mllr import MllrOptions
    from mmtk.recogniser.adaptation import CMLLR_PRIOR_FRAMES, AdaptationOptions, Adapter
    from mmtk.recogniser.folder import check_destination
    from mmtk.recogniser.htk_transforms import class_files, read_class_tree, transform_file
    from mmtk.recogniser.model import KIND, save_model

    sources, session = run.sources(inputs, lists), open_session(run, given, or_posteriors=False)
    model = session.model
    if model.hmms.dimensions % blocks:
        raise UserError(f"the model's {model.hmms.dimensions} dimensions do not make {blocks} equal blocks")
    if not per_speaker:
        check_destination(run.outputs, output, KIND)
    sizes = [model.hmms.dimensions // blocks] * blocks
    mllr = MllrOptions(
        least_frames, MllrOptions.prior_frames if prior_frames is None else prior_frames, sizes, variances
    )
    cmllr_prior = CMLLR_PRIOR_FRAMES if prior_frames is None else prior_frames
    options = AdaptationOptions(
        "cmllr" in steps, "mllr" in steps, "map" in steps, passes, regression_classes, mllr, cmllr_prior, tau
    )
    adapter = Adapter(model, options, read_class_tree(regression_tree, model) if regression_tree else None)
    words = _transcribe(session, labels, sources)
    usable = [source for source in sorted(sources) if source.id in words]
    if not per_speaker:
        evidence, own = _evidence(session, usable, words)
        adapted = adapter.adapted_model(evidence)
        _report(run, evidence, own)
        save_model(adapted, output, run.outputs)
        return f"adapted by {' and '.join(steps).upper().replace('AND', 'and')} to {run.done(len(sources))}"
    speakers = session.listener.by_speaker(usable)
    for speaker, group in speakers.items():
        try:
            evidence, own = _evidence(session, group, words)
            extension, text = transform_file(speaker, adapter.transforms(evidence), sizes)
            _report(run, evidence, own)
            run.outputs.write(path_in(output, speaker, extension), text)
        except UserError as error:
            run.fail(group[0].id, error)
    for name, text in class_files(model, adapter.tree.classes if options.mllr else None).items():
        run.outputs.write(os.path.join(output, name), text)
    return f"adapted to {counted(len(speakers), 'speaker')} with {run.done(len(sources))}"


def _transcribe(session: Session, labels: str | None, sources: list[Source]) -> dict[str, list[str]]:
    from mmtk.formats.labels import read_labels

    run, given = session.batch, session.given
    if labels is None:
        session.listen(sources)
        drafts = run.each(lambda source: session.decoder.draft(session.hear(source), session.pruning), sources)
        return {source.id: words for source, words in drafts}
    transcripts = read_labels(labels)
    said = {s.id: [label.name for label in found] for s, found in run.each(lambda s: transcripts.best(s.id), sources)}
    session.lexicon = with_guesses(
        run, session.lexicon, (word for words in said.values() for word in words), given.g2p, given.model_path
    )
    session.listener = open_listener(run, session.model, sources, given.speakers, given.rate, None)
    checked = run.each(
        lambda source: session.lexicon.require_all(said[source.id]), [s for s in sources if s.id in said]
    )
    return {source.id: said[source.id] for source, _ in checked}


def _evidence(session: Session, sources: list[Source], words: dict[str, list[str]]) -> tuple[Evidence, list[Source]]:
    from mmtk.recogniser.adaptation import Evidence

    read = list(session.batch.each(session.listener.read, sources))
    if not read:
        raise UserError("no utterance is left to adapt to")
    pieces, said = [track.frames for _, track in read], [words[source.id] for source, _ in read]
    return Evidence(session.model, session.lexicon, pieces, said), [source for source, _ in read]


def _report(run: Run, evidence: Evidence, sources: list[Source]) -> None:
    for index, error in evidence.failed.items():
        run.fail(sources[index].id, error)
    if len(evidence.failed) == len(sources):
        raise UserError("no utterance is left to adapt to")
