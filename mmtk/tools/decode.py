"""Recognise words with an n-gram model, a grammar or a word loop."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mmtk.batch.output import path_in
from mmtk.batch.shards import Shard
from mmtk.session.decoding import Session
from mmtk.tools._common import ANY_NUMBER, OUTPUT, Number, Run, inputs_option, output_option, tool
from mmtk.tools._decoding import decoding_of, decoding_options, open_session
from mmtk.tools._live_search import stream_options, take_streaming
from mmtk.tools._scaling import scaling_options, share_of

if TYPE_CHECKING:
    from mmtk.live.reports import WordReport

_CLASS_STRINGS = 100


@tool(
    "mm-decode -m am --lm lm.arpa -o result.mlf audio/*.wav",
    "mm-decode -m am --lm lm.arpa --speakers utt2spk --bias gaze.mlf --nbest 100 audio/*.wav",
    "arecord -f S16_LE -r 16000 | mm-decode --live -m english --grammar commands.jsgf --bias gaze.fifo",
)
@decoding_options
@click.option(
    "--nbest", type=click.IntRange(1, 100_000), metavar="N", help="The N best word strings, with score parts."
)
@click.option("--confidences", is_flag=True, help="Add each word's posterior probability, as `conf P`.")
@click.option("--lattices", type=OUTPUT, metavar="DIR", help="Also write DIR/ID.lat, in HTK's lattice format.")
@click.option(
    "--lattice-beam",
    type=Number(0),
    metavar="X",
    help="Keep alternatives this close to the best (natural log).  [default: up to 8 LM scales; for --nbest, the beam]",
)
@click.option("--class-scores", is_flag=True, help="Write a score file whose classes are the sentences and !REJECT.")
@click.option(
    "--rejection",
    type=ANY_NUMBER,
    metavar="X",
    help="For --class-scores: what a sentence must gain on any sounds, in natural log a frame. Higher rejects more.  "
    "[default: as stored, or -4.5]",
)
@stream_options
@scaling_options
@inputs_option
@output_option
def main(
    run: Run,
    nbest: int | None,
    confidences: bool,
    lattices: str | None,
    lattice_beam: float | None,
    class_scores: bool,
    rejection: float | None,
    shard: Shard | None,
    inputs: list[str],
    lists: list[str],
    output: str,
    **decoding: Any,
) -> str:
    """Recognise words with an n-gram model, a grammar or a word loop.

    INPUTS are audio or features. With neither --lm nor --grammar, any sequence of the dictionary's words may be said.
    With --speakers, a first pass adapts to each speaker. The result is an MLF with times in units of 100 ns and log
    scores.
    """
    streaming, given = take_streaming(decoding), decoding_of(decoding)
    if class_scores and (confidences or lattices):
        raise click.UsageError("--class-scores goes with neither --confidences nor --lattices")
    if rejection is not None and not class_scores:
        raise click.UsageError("--rejection needs --class-scores")
    whole, strings = bool(lattices or confidences), nbest or (_CLASS_STRINGS if class_scores else 1)

    def beam_of(session: Session) -> float | None:
        return session.pruning.beam if lattice_beam is None and not whole else lattice_beam

    def prepare(session: Session) -> WordReport:
        from mmtk.live.options import LatticeOptions
        from mmtk.live.reports import SentenceReport, WordReport

        session.listen([])
        wanted = LatticeOptions(beam_of(session), 0 if whole else strings)
        if class_scores:
            return SentenceReport(wanted, session.sentence_scorer(rejection))
        return WordReport(wanted if nbest or whole else None, strings, confidences)

    if streaming:
        from mmtk.tools._streams import search_streams

        return search_streams(run, given, streaming, inputs, lists, output, prepare)
    from mmtk.core.transcription import Transcription
    from mmtk.formats.lattice import format_lattice
    from mmtk.formats.script import Source
    from mmtk.search.hypotheses import nbest_labels

    sources = share_of(shard, run.sources(inputs, lists), given.speakers)
    session = open_session(run, given)
    session.listen(sources)
    decoder, beam = session.decoder, beam_of(session)
    if class_scores:
        score_sentences = session.sentence_scorer(rejection)

    def decode(source: Source) -> Transcription:
        hearing = session.hear(source)
        if not (nbest or whole or class_scores):
            return [decoder(hearing)]
        lattice = decoder.lattice(hearing, beam, 0 if whole else strings)
        if lattices:
            run.outputs.write(path_in(lattices, source.id, ".lat"), format_lattice(lattice, source.id))
        return (
            score_sentences(hearing, lattice, strings) if class_scores else nbest_labels(lattice, strings, confidences)
        )

    run.write_mlf(output, ((source.id, result) for source, result in run.each(decode, sources)))
    return f"decoded {run.done(len(sources))}{session.remarks()}"
