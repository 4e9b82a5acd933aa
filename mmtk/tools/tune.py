"""Choose the LM scale and the word penalty on development data, and save them in the model."""

from dataclasses import replace
from typing import Any

import click

from mmtk.core.errors import UserError
from mmtk.core.resources import LIBRARY
from mmtk.tools._common import INPUT, OUTPUT, Run, inputs_option, tool
from mmtk.tools._decoding import Decoding, Session, decoding_options

_MOST_ROUNDS = 3


@tool("mm-tune -m am --lm lm.arpa -I dev.mlf --speakers utt2spk dev/*.wav")
@decoding_options
@click.option("-I", "--labels", required=True, type=INPUT, help="The words of each input.")
@inputs_option
@click.option(
    "-o", "--output", type=OUTPUT, metavar="DIR", help="Write a tuned copy here.  [default: change the model itself]"
)
def main(run: Run, labels: str, inputs: list[str], lists: list[str], output: str | None, **decoding: Any) -> str:
    """Choose the LM scale and the word penalty on development data, and save them in the model.

    Give the options that mm-decode will get, and speakers who are in neither the training nor the test data. The beam
    is widened in step with a larger scale.
    """
    given = Decoding(**decoding)
    if not output and str(given.model_path).startswith(str(LIBRARY)):
        raise click.UsageError("a bundled model stays as it is: name a folder for the tuned copy with -o")
    import numpy as np

    from mmtk.formats.labels import read_labels
    from mmtk.formats.script import Source
    from mmtk.recogniser.folder import check_destination, read_manifest, write_folder
    from mmtk.recogniser.model import KIND, save_model, save_weights
    from mmtk.recogniser.tuning import best_setting, count_errors, weight_grid

    sources, references, session = run.sources(inputs, lists), read_labels(labels), Session(run, given)
    manifest = read_manifest(str(given.model_path))
    if output:
        check_destination(run.outputs, output, manifest["kind"])
    said = {
        source.id: [label.name for label in found]
        for source, found in run.each(lambda s: references.best(s.id), sources)
    }
    usable, model = [source for source in sources if source.id in said], session.model
    session.listen(usable)

    def errors_of(source: Source) -> np.ndarray:
        return count_errors(session.decoder.lattice(session.hear(source)), said[source.id], grid)

    rates = []
    for _ in range(_MOST_ROUNDS):
        grid, old = weight_grid(session.weights), session.weights
        counted = list(run.each(errors_of, usable))
        if not (words := sum(len(said[source.id]) for source, _ in counted)):
            raise UserError("no word is left to tune on")
        errors = np.sum([own for _, own in counted], axis=0)
        best, far_out = best_setting(errors)
        rates += [100 * errors[len(grid) // 2] / words, 100 * errors[best] / words]
        widening = max(1.0, grid[best].lm_scale / max(old.lm_scale, model.lm_scale, 1.0))
        model = replace(
            model, lm_scale=grid[best].lm_scale, penalty=grid[best].penalty, beam=round(model.beam * widening)
        )
        if not far_out:
            break
        session.reweight(grid[best], widening)
    if output and manifest["kind"] == KIND:
        save_model(model, output, run.outputs)
    else:
        if output:
            write_folder(run.outputs, output, manifest["kind"], manifest, {})
        save_weights(model, output or str(given.model_path))
    chosen = f"LM scale {model.lm_scale:g}, penalty {model.penalty:g}"
    return (
        f"tuned on {run.done(len(sources))}: {chosen}; word errors there went from {rates[0]:.2f}% to {rates[-1]:.2f}%"
    )
