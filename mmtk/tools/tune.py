"""Choose the LM scale and the word penalty on development data, and save them in the model."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from mmtk.core.errors import UserError
from mmtk.core.resources import LIBRARY
from mmtk.session.decoding import Session
from mmtk.tools._common import INPUT, OUTPUT, Run, inputs_option, tool
from mmtk.tools._decoding import decoding_of, decoding_options, open_session

if TYPE_CHECKING:
    from mmtk.formats.script import Source
    from mmtk.recogniser.model import Model


@tool("mm-tune -m am --lm lm.arpa -I dev.mlf --speakers utt2spk dev/*.wav")
@decoding_options
@click.option("-I", "--labels", required=True, type=INPUT, help="The words of each input.")
@click.option(
    "--class-scores",
    is_flag=True,
    help="Choose the threshold of rejection instead. Include inputs that hold none of the grammar's sentences.",
)
@inputs_option
@click.option(
    "-o", "--output", type=OUTPUT, metavar="DIR", help="Write a tuned copy here.  [default: change the model itself]"
)
def main(
    run: Run, labels: str, class_scores: bool, inputs: list[str], lists: list[str], output: str | None, **decoding: Any
) -> str:
    """Choose the LM scale and the word penalty on development data, and save them in the model.

    Give the options that mm-decode will get, and speakers who are in neither the training nor the test data. The beam
    is widened in step with a larger scale.
    """
    given = decoding_of(decoding)
    if not output and str(given.model_path).startswith(str(LIBRARY)):
        raise click.UsageError("a bundled model stays as it is: name a folder for the tuned copy with -o")
    from mmtk.formats.labels import read_labels
    from mmtk.recogniser.folder import check_destination, read_manifest, write_folder
    from mmtk.recogniser.model import KIND, save_model, save_weights

    sources, references, session = run.sources(inputs, lists), read_labels(labels), open_session(run, given)
    manifest = read_manifest(str(given.model_path))
    if output:
        check_destination(run.outputs, output, manifest["kind"])
    said = {
        source.id: [label.name for label in found]
        for source, found in run.each(lambda s: references.best(s.id), sources)
    }
    usable = [source for source in sources if source.id in said]
    session.listen(usable)

    model, outcome = (_tune_rejection if class_scores else _tune_weights)(run, session, usable, said)
    if output and manifest["kind"] == KIND:
        save_model(model, output, run.outputs)
    else:
        if output:
            write_folder(run.outputs, output, manifest["kind"], manifest, {})
        save_weights(model, output or str(given.model_path))
    return f"tuned on {run.done(len(sources))}: {outcome}"


def _tune_weights(run: Run, session: Session, usable: list[Source], said: dict[str, list[str]]) -> tuple[Model, str]:
    import numpy as np

    from mmtk.recogniser.tuning import count_errors, tune
    from mmtk.search.spaces import Weights

    def measure(grid: list[Weights]) -> tuple[np.ndarray, int]:
        found = list(
            run.each(lambda s: count_errors(session.decoder.lattice(session.hear(s)), said[s.id], grid), usable)
        )
        if not (words := sum(len(said[source.id]) for source, _ in found)):
            raise UserError("no word is left to tune on")
        return np.sum([errors for _, errors in found], axis=0), words

    model, (before, after) = tune(session.model, session.weights, measure, session.reweight)
    chosen = f"LM scale {model.lm_scale:g}, penalty {model.penalty:g}"
    return model, f"{chosen}; word errors there went from {before:.2f}% to {after:.2f}%"


def _tune_rejection(run: Run, session: Session, usable: list[Source], said: dict[str, list[str]]) -> tuple[Model, str]:
    from mmtk.recogniser.rejection import Contest, best_threshold, count_mistakes
    from mmtk.recogniser.tuning import count_errors

    scorer = session.sentence_scorer()

    def judge(source: Source) -> tuple[Contest | None, bool]:
        lattice = session.decoder.lattice(hearing := session.hear(source), session.pruning.beam, 1)
        return scorer.contest(hearing, lattice), not count_errors(lattice, said[source.id], [session.weights])[0]

    judged = [(contest, is_right) for _, (contest, is_right) in run.each(judge, usable) if contest]
    if not judged:
        raise UserError("there is nothing to tune on", remedy="rejection needs a model of phones or labels, and inputs")
    contests, are_right = zip(*judged, strict=True)
    threshold = best_threshold(contests, are_right, scorer.threshold)
    before, after = (count_mistakes(contests, are_right, one) / len(judged) for one in (scorer.threshold, threshold))
    outcome = f"rejection {threshold:g}; wrong decisions there went from {before:.2%} to {after:.2%}"
    return replace(session.model, rejection=threshold), outcome
