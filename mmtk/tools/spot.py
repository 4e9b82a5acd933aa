"""Find words and phrases in recordings or in lattices."""

from typing import Any

import click

from mmtk.core.suffixes import LATTICES, RECORDINGS
from mmtk.session.decoding import Session
from mmtk.tools._common import ANY_NUMBER, INPUT, MODEL, Number, Run, counted, inputs_option, output_option, tool
from mmtk.tools._decoding import decoding_of, is_lattice, open_session, search_options
from mmtk.tools._live_search import stream_options, take_streaming


@tool(
    "mm-spot -m am --terms terms.txt audio/*.wav",
    "mm-spot --terms terms.txt lattices/*.lat",
    "arecord -f S16_LE -r 16000 | mm-spot --live -m english --terms terms.txt",
)
@click.option("--terms", required=True, type=INPUT, help="A word or a phrase on each line.")
@click.option("-m", "--model", "model_path", type=MODEL, metavar="DIR", help="The model; not needed for lattices.")
@click.option("--threshold", type=Number(0, 1), default=0.5, metavar="P", help="The least posterior that is reported.")
@click.option(
    "--boost", type=ANY_NUMBER, default=0.0, metavar="X", help="Natural log added to each term's probability."
)
@search_options
@stream_options
@inputs_option
@output_option
def main(
    run: Run,
    terms: str,
    threshold: float,
    boost: float,
    inputs: list[str],
    lists: list[str],
    output: str,
    **decoding: Any,
) -> str:
    """Find words and phrases in recordings or in lattices.

    With --lm or --grammar, the terms compete with its words, and otherwise with any sequence of phones. Each finding
    has its times and its log posterior. `mm-score --terms` gives precision, recall and false alarms.
    """
    streaming, given = take_streaming(decoding), decoding_of(decoding)
    from mmtk.core.bias import BiasLine
    from mmtk.core.lattice import Lattice
    from mmtk.formats.lattice import read_lattice
    from mmtk.formats.script import Source
    from mmtk.formats.terms import read_terms
    from mmtk.search.lexicon import is_silence_mark
    from mmtk.search.rescoring import rescore_lattice
    from mmtk.search.spotting import Spotter
    from mmtk.tools._decoding import rescoring_of

    wanted = read_terms(terms)
    lines = [BiasLine(term, boost) for term in wanted]
    if streaming:
        if given.model_path is None:
            raise click.UsageError("a stream needs a model: give -m")
        from mmtk.live.options import LatticeOptions
        from mmtk.live.reports import TermReport
        from mmtk.tools._streams import search_streams

        def prepare(session: Session) -> TermReport:
            return TermReport(LatticeOptions(session.listen_for(lines, [])), wanted, threshold)

        return search_streams(run, given, streaming, inputs, lists, output, prepare)
    sources = run.sources(inputs, lists, (*RECORDINGS, *LATTICES))
    if all(is_lattice(source.path) for source in sources):
        rescoring, biases = rescoring_of(
            given.lm, given.classes, given.lm_scale, given.penalty, given.bias, given.bias_scale
        )

        def lattice_of(source: Source) -> Lattice:
            own = biases.of(source.id) + (lines if boost else [])
            return rescore_lattice(read_lattice(source.path, is_silence_mark), rescoring, own)

    elif given.model_path is None:
        raise click.UsageError("inputs other than lattices (.lat, .slf) need a model: give -m")
    else:
        session = open_session(run, given)
        beam = session.listen_for(lines, sources)

        def lattice_of(source: Source) -> Lattice:
            return session.decoder.lattice(session.hear(source), beam)

    spot = Spotter(wanted, threshold)
    found = [(source.id, [labels]) for source, labels in run.each(lambda source: spot(lattice_of(source)), sources)]
    run.write_mlf(output, found)
    return f"found {counted(sum(len(labels) for _, (labels,) in found), 'occurrence')} in {run.done(len(sources))}"
