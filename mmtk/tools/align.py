"""Find when each word, phone or state of a transcript is said."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from mmtk.batch.output import path_in
from mmtk.batch.shards import Shard
from mmtk.search.options import ALIGNMENT_PRUNING
from mmtk.session.opening import open_listener, pruning_of, warn_of_low_rates
from mmtk.tools._checking import oov_option, open_transcripts, settle_words
from mmtk.tools._common import INPUT, OUTPUT, Run, inputs_option, rate_option, tool
from mmtk.tools._recognition import (
    adaptation_options,
    dictionary_option,
    g2p_option,
    model_option,
    open_model,
    pruning_options,
    tier_option,
)
from mmtk.tools._scaling import scaling_options, share_of

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcription

_TIERED = {".textgrid": "textgrid", ".eaf": "elan"}


@tool(
    "mm-align -m english -o talk.TextGrid talk.wav",
    "mm-align -m am -I words.mlf --level phone -o phones.mlf audio/*.wav",
)
@model_option
@click.option(
    "-I",
    "--labels",
    type=INPUT,
    help="The words of each input: an MLF or a folder.  [default: ID.txt, ID.lab or ID.TextGrid beside it]",
)
@tier_option
@click.option(
    "--level",
    type=click.Choice(["word", "phone", "state"]),
    help="The finest labels.  [default: phone for TextGrid and ELAN, else word]",
)
@click.option(
    "--to",
    "target",
    type=click.Choice(["mlf", "textgrid", "elan", "ctm"]),
    help="For textgrid and elan, -o may be a folder.  [default: by the name of -o, else mlf]",
)
@click.option("--quality", type=OUTPUT, help="Write a table of how well each transcript fits.")
@dictionary_option
@oov_option("g2p with a large dictionary; else their utterances fail")
@g2p_option
@adaptation_options
@pruning_options(ALIGNMENT_PRUNING.beam)
@rate_option
@scaling_options
@inputs_option
@click.option("-o", "--output", type=OUTPUT, default="-", metavar="PATH", help="Where to write; - is standard output.")
def main(
    run: Run,
    model_path: str,
    labels: str | None,
    tier: str | None,
    level: str | None,
    target: str | None,
    quality: str | None,
    dictionary: list[str],
    oov: str | None,
    g2p: str | None,
    speakers: str | None,
    no_adapt: bool,
    transforms: str | None,
    beam: float,
    max_active: int,
    rate: float | None,
    shard: Shard | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Find when each word, phone or state of a transcript is said.

    INPUTS are audio or features. Transcripts may have punctuation, figures and unknown words. An MLF has times in units
    of 100 ns and log likelihoods. A transcript that seems not to fit its recording gets a warning.
    """
    suffix = os.path.splitext(output)[1].lower()
    target = target or {**_TIERED, ".ctm": "ctm"}.get(suffix, "mlf")
    tiered = target in _TIERED.values()
    level, to_one_file = level or ("phone" if tiered else "word"), output == "-" or suffix in _TIERED
    from mmtk.checking.phones import require_models
    from mmtk.checking.transcripts import labels_of, warn_of_empty
    from mmtk.checking.vocabulary import SaidWords
    from mmtk.core.faults import faults_together
    from mmtk.formats.results import format_row
    from mmtk.language.typed_text import as_words
    from mmtk.recogniser.aligner import Aligner
    from mmtk.recogniser.quality import Quality
    from mmtk.search.lexicon import GARBAGE, is_silence_mark

    sources = run.sources(inputs, lists)
    if tiered and to_one_file and len(sources) > 1:
        raise click.UsageError(f"--to {target} writes a file for each recording: name a folder with -o")
    with faults_together():
        model, lexicon = open_model(model_path, dictionary, or_posteriors=True)
        typed = open_transcripts(run, labels, tier, sources)
    if model.units == "posteriors" and (quality or g2p or transforms or level == "state"):
        raise click.UsageError("a neural model takes none of --quality, --g2p, --transforms and --level state")
    sources = share_of(shard, sources, speakers)
    if target == "mlf" or to_one_file:
        run.outputs.check(output)
    transcripts = as_words(typed, lexicon.dictionary, is_silence_mark)
    said = SaidWords(transcripts, labels_of(transcripts, [source.id for source in sources]), lexicon.dictionary)
    warn_of_empty(transcripts, said.words, run)
    guesses, skipped = settle_words(run, said, oov, g2p, model_path, "marks" if GARBAGE in lexicon.units else None)
    lexicon = lexicon.with_words(guesses) if guesses else lexicon
    sources = [source for source in sources if source.id not in skipped]
    require_models(lexicon, said.counts, dictionary)
    listener = open_listener(run, model, sources, speakers, rate, transforms)
    judging = len(model.hmms.mixtures.stream_widths) == 1 and bool(quality or model.units == "triphone")
    progress = run.progress if len(sources) == 1 and not run.cluster else None
    aligner = Aligner(model, lexicon, transcripts, listener, level, pruning_of(beam, max_active), judging, progress)
    if not (no_adapt or transforms):
        listener.adapt(sources, lexicon, aligner.spoken_parts, run)
    table: list[Iterable[object]] = [("id", *Quality._fields, "doubt")]

    def aligned() -> Iterator[tuple[str, Transcription]]:
        for source, (found, judged, doubt) in run.each_chunk(aligner, sources):
            if judged:
                table.append((source.id, *judged, doubt or judged.doubt))
            if doubt:
                run.say(f"warning: {source.id}: the transcript may not fit the recording: {doubt}")
            yield source.id, [found]

    if target == "mlf":
        run.write_mlf(output, aligned())
    else:
        _write_annotations(run, aligned(), target, ["word", "phone", "state"].index(level) + 1, output, to_one_file)
    if quality:
        run.outputs.write(quality, map(format_row, table))
    warn_of_low_rates(run, listener.read)
    return f"aligned {run.done(len(sources))}"


def _write_annotations(
    run: Run, entries: Iterable[tuple[str, Transcription]], target: str, levels: int, output: str, to_one_file: bool
) -> None:
    from mmtk.formats.label_writers import SEPARATE, format_joint
    from mmtk.formats.tiers import levels_as_tiers

    if target == "ctm":
        if found := dict(entries):
            run.outputs.write(output, format_joint(target, found, False))
        return
    suffix, format_file = SEPARATE[target]
    for utterance, (labels,) in entries:
        tiers = levels_as_tiers(labels, levels) if levels > 1 else {"words": labels}
        run.outputs.write(output if to_one_file else path_in(output, utterance, suffix), format_file(tiers))
