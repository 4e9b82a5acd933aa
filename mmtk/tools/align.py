"""Find when each word, phone or state of a transcript is said."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from mmtk.batch.output import path_in
from mmtk.batch.shards import Shard
from mmtk.search.options import ALIGNMENT_PRUNING
from mmtk.tools._common import INPUT, OUTPUT, Run, inputs_option, rate_option, tool
from mmtk.tools._recognition import (
    adaptation_options,
    dictionary_option,
    g2p_option,
    model_option,
    open_listener,
    open_model,
    pruning_of,
    pruning_options,
    tier_option,
    with_guesses,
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
    from mmtk.core.dictionary import Pronunciation
    from mmtk.formats.results import format_row
    from mmtk.formats.sidecars import read_transcripts
    from mmtk.language.typed_text import as_words
    from mmtk.recogniser.aligner import Aligner
    from mmtk.recogniser.quality import Quality
    from mmtk.search.lexicon import GARBAGE, is_silence_mark

    sources = run.sources(inputs, lists)
    if tiered and to_one_file and len(sources) > 1:
        raise click.UsageError(f"--to {target} writes a file for each recording: name a folder with -o")
    model, lexicon = open_model(run, model_path, dictionary, or_posteriors=True)
    if model.units == "posteriors" and (quality or g2p or transforms or level == "state"):
        raise click.UsageError("a neural model takes none of --quality, --g2p, --transforms and --level state")
    typed, paths = read_transcripts(labels, tier, sources)
    run.outputs.protect(paths)
    sources = share_of(shard, sources, speakers)
    if target == "mlf" or to_one_file:
        run.outputs.check(output)
    transcripts = as_words(typed, lexicon.dictionary, is_silence_mark)
    said = [label.name for source in sources for label in (transcripts.get(source.id) or [[]])[0]]
    lexicon = with_guesses(run, lexicon, said, g2p, model_path)
    if (
        noises := [word for word in set(said) if word[0] in "[<" and not lexicon.spell(word)]
    ) and GARBAGE in lexicon.units:
        lexicon = lexicon.with_words({word: [Pronunciation((GARBAGE,))] for word in noises})
    listener = open_listener(run, model, sources, speakers, rate, transforms)
    judging = len(model.hmms.mixtures.stream_widths) == 1 and bool(quality or model.units == "triphone")
    aligner = Aligner(model, lexicon, transcripts, listener, level, pruning_of(beam, max_active), judging)
    if not (no_adapt or transforms):
        listener.adapt(sources, lexicon, aligner.spoken_parts, run)
    table: list[Iterable[object]] = [("id", *Quality._fields, "doubt")]

    def aligned() -> Iterator[tuple[str, Transcription]]:
        for source, (found, judged) in run.each_chunk(aligner, sources):
            if judged:
                table.append((source.id, *judged, judged.doubt))
                if judged.doubt and model.units == "triphone":
                    run.say(f"warning: {source.id}: the transcript may not fit the recording: {judged.doubt}")
            yield source.id, [found]

    if target == "mlf":
        run.write_mlf(output, aligned())
    else:
        _write_annotations(run, aligned(), target, ["word", "phone", "state"].index(level) + 1, output, to_one_file)
    if quality:
        run.outputs.write(quality, map(format_row, table))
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
