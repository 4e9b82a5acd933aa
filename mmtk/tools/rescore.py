"""Rescore N-best lists or lattices with another language model, other weights or a bias."""

from glob import glob
from typing import NamedTuple

import click

from mmtk.batch.output import path_in
from mmtk.core.suffixes import LATTICES
from mmtk.tools._common import INPUT, OUTPUT, Number, Run, inputs_option, output_option, tool
from mmtk.tools._decoding import bias_options, classes_option, is_lattice, rescoring_of, weight_options


class _Entry(NamedTuple):
    id: str
    path: str


def _has_lattices(folder: str) -> bool:
    return any(map(is_lattice, glob("*", root_dir=folder)))


@tool("mm-rescore --bias gaze.mlf nbest.mlf", "mm-rescore --lm big.arpa --lm-scale 14 lattices/*.lat")
@click.option("--lm", type=INPUT, help="An ARPA model whose scores replace the old ones.")
@classes_option
@weight_options
@bias_options
@click.option(
    "--nbest",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="The word strings to write.  [default: all; of a lattice, 1]",
)
@click.option("--confidences", is_flag=True, help="For lattices: add each word's posterior probability.")
@click.option("--lattices", type=OUTPUT, metavar="DIR", help="For lattices: also write them, rescored, as DIR/ID.lat.")
@click.option(
    "--lattice-beam", type=Number(0), metavar="X", help="For lattices: first prune them to this beam (natural log)."
)
@inputs_option
@output_option
def main(
    run: Run,
    lm: str | None,
    classes: str | None,
    lm_scale: float | None,
    penalty: float | None,
    bias: list[str],
    bias_scale: float,
    nbest: int | None,
    confidences: bool,
    lattices: str | None,
    lattice_beam: float | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Rescore N-best lists or lattices with another language model, other weights or a bias.

    INPUTS are one MLF from `mm-decode --nbest` (standard input by default), or lattices (.lat, .slf). A bias adds to
    any that the scores hold already. With no option, a list stays as it is.
    """
    is_list = (
        not lists
        and len(inputs) < 2
        and not any(is_lattice(p) or p.endswith(".scp") or _has_lattices(p) for p in inputs)
    )
    if is_list and (confidences or lattices or lattice_beam is not None):
        raise click.UsageError("--confidences, --lattices and --lattice-beam are for lattices")
    from mmtk.core.transcription import Transcription
    from mmtk.formats.labels import read_labels
    from mmtk.formats.lattice import format_lattice, read_lattice
    from mmtk.search.hypotheses import nbest_labels
    from mmtk.search.lattice_paths import pruned
    from mmtk.search.lexicon import is_silence_mark
    from mmtk.search.rescoring import rescore_lattice, rescore_list

    rescoring, biases = rescoring_of(lm, classes, lm_scale, penalty, bias, bias_scale)
    listed = read_labels(inputs[0] if inputs else "-") if is_list else None
    entries = (
        [_Entry(u, listed.path) for u in listed]
        if listed
        else [_Entry(s.id, s.path) for s in run.sources(inputs, lists, LATTICES)]
    )

    def rescore(entry: _Entry) -> Transcription:
        if listed:
            return rescore_list(listed.by_id[entry.id], rescoring, biases.of(entry.id))[:nbest]
        lattice = read_lattice(entry.path, is_silence_mark)
        if lattice_beam is not None:
            lattice = pruned(rescoring.reweighted(lattice), lattice_beam)
        lattice = rescore_lattice(lattice, rescoring, biases.of(entry.id))
        if lattices:
            run.outputs.write(path_in(lattices, entry.id, ".lat"), format_lattice(lattice, entry.id))
        return nbest_labels(lattice, nbest or 1, confidences)

    run.write_mlf(output, ((entry.id, result) for entry, result in run.each(rescore, entries)))
    return f"rescored {run.done(len(entries))}"
