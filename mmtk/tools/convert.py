"""Convert models, tracks, labels, texts, grammars and dictionaries between formats."""

import os
from pathlib import Path
from typing import Any

import click

from mmtk.batch.archives import write_archive
from mmtk.batch.output import path_in
from mmtk.core.errors import UserError, listing
from mmtk.tools._checking import open_transcripts
from mmtk.tools._common import (
    DICTIONARY,
    INPUT,
    MODEL,
    OUTPUT,
    Run,
    counted,
    folder_option,
    inputs_option,
    output_option,
    rate_option,
    tool,
    tool_group,
)
from mmtk.tools._convert_streams import replay, xdf
from mmtk.tools._recognition import tier_option

_escape_option = click.option("--escape", is_flag=True, help="Write letters outside ASCII as HTK's octal escapes.")


@tool_group()
def main() -> None:
    """Convert models, tracks, labels, texts, grammars and dictionaries between formats."""


@tool("mm-convert from-htk --hmm-list tiedlist -d dict -C config -o am macros hmmdefs", group=main)
@click.argument("mmfs", nargs=-1, required=True, type=INPUT)
@click.option("--hmm-list", type=INPUT, help="HTK's list of HMMs, tied or not.  [default: every HMM in the files]")
@click.option("-d", "--dictionary", type=DICTIONARY, help="Pronunciations to keep in the model.")
@click.option("-C", "--config", type=INPUT, help="The settings that made the features, so that the model takes audio.")
@folder_option()
def from_htk(
    run: Run, mmfs: list[str], hmm_list: str | None, dictionary: str | None, config: str | None, output: str
) -> str:
    """Make a model folder from HTK's model files, text or binary."""
    from mmtk.features.provenance import read_settings
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.formats.mmf_reader import read_mmf
    from mmtk.recogniser.htk_models import import_model
    from mmtk.recogniser.model import save_model

    pronunciations, settings = (
        read_dictionary(dictionary) if dictionary else None,
        read_settings(config) if config else None,
    )
    model = import_model(read_mmf(list(mmfs), hmm_list), pronunciations, settings)
    save_model(model, output, run.outputs)
    return f"imported {counted(len(model.hmms.unit_names), 'HMM')} into {output}"


@tool("mm-convert to-htk -o htk am", group=main)
@click.argument("model_path", metavar="MODEL", type=MODEL)
@click.option("--binary", is_flag=True, help="Write hmmdefs in HTK's binary form.")
@folder_option("The folder for hmmdefs, hmmlist, dict and config.")
def to_htk(run: Run, model_path: str, binary: bool, output: str) -> str:
    """Write a model as HTK's files. `mm-feats -m MODEL` makes the features that go with them."""
    from mmtk.recogniser.htk_models import export_model
    from mmtk.recogniser.model import load_model

    files = export_model(load_model(model_path), binary)
    there = [name for name in files if run.outputs.check(os.path.join(output, name))]
    # The models are written first, so an earlier export has them.
    if there and next(iter(files)) not in there:
        raise UserError(f"is no earlier export, but holds {', '.join(there)}", path=output, remedy="name a new folder")
    for name, content in files.items():
        run.outputs.write(os.path.join(output, name), content)
    return f"wrote {', '.join(files)} to {output}"


@tool(
    "mm-convert tracks --to csv -o tables features/*.fea",
    "mm-convert tracks --to htk -o features feats.ark",
    group=main,
)
@click.option("--to", "target", required=True, type=click.Choice(["htk", "csv", "wav", "ark"]), help="The format.")
@click.option("--scp", type=OUTPUT, help="With --to ark, also write Kaldi's index.")
@rate_option
@inputs_option
@click.option("-o", "--output", required=True, type=OUTPUT, metavar="PATH", help="A folder; with --to ark, a file.")
def tracks(
    run: Run, target: str, scp: str | None, rate: float | None, inputs: list[str], lists: list[str], output: str
) -> str:
    """Convert tracks and audio, with their values unchanged."""
    if scp and (target != "ark" or output == "-"):
        raise click.UsageError("--scp goes with --to ark and a named archive")
    from mmtk.formats.script import Source
    from mmtk.formats.tracks import TRACK_SUFFIXES, format_as, read_source

    sources = run.sources(inputs, lists)

    def converted(source: Source) -> bytes:
        return format_as(target, source.id, read_source(source, rate))

    def write(source: Source) -> str:
        path = path_in(output, source.id, TRACK_SUFFIXES[target])
        run.outputs.write(path, converted(source))
        return path

    if target != "ark":
        run.print_list(path for _, path in run.each(write, sources))
        return f"wrote {run.done(len(sources), 'file')} to {output}"
    index = write_archive(run.outputs, output, ((source.id, entry) for source, entry in run.each(converted, sources)))
    if scp:
        run.outputs.write(scp, index)
    return f"wrote {run.done(len(sources))} to {output}"


@tool(
    "mm-convert labels -o words.mlf data/text",
    "mm-convert labels --tier gestures -o gestures.mlf elan/*.eaf",
    "mm-convert labels --to textgrid -o praat phones.mlf intents=intents.mlf",
    group=main,
)
@click.argument("files", nargs=-1, type=INPUT)
@click.option(
    "--to",
    "target",
    type=click.Choice(["mlf", "lab", "text", "trn", "ctm", "textgrid", "elan", "audacity"], case_sensitive=False),
    default="mlf",
    help="The format.",
)
@click.option(
    "--tier", "tiers", multiple=True, metavar="NAME", help="Keep this tier. In an MLF, several become levels."
)
@click.option("--confidences", is_flag=True, help="With --to ctm, write log posteriors as confidences.")
@_escape_option
@click.option(
    "-o",
    "--output",
    default="-",
    type=OUTPUT,
    metavar="PATH",
    help="A file; for lab, textgrid, elan and audacity, a folder.",
)
def labels(
    run: Run, files: list[str], target: str, tiers: list[str], confidences: bool, escape: bool, output: str
) -> str:
    """Convert and join MLFs, .lab files, TextGrids, ELAN and Audacity files, CTM, `id words` and `words (id)` (trn).

    FILES may be folders, and PATH:TIER chooses a tier. TextGrid and ELAN files get every tier of every input: the
    words, phones and states of an alignment, and a tier NAME for an input NAME=FILE.
    """
    from mmtk.formats import label_writers as writers
    from mmtk.formats.label_files import join_labels, label_paths, read_any_labels
    from mmtk.formats.text import escape_non_ascii
    from mmtk.formats.tiers import split_tier
    from mmtk.tools._labels import each_utterance

    if confidences and target != "ctm":
        raise click.UsageError("--confidences goes with --to ctm")
    if escape and target not in ("mlf", "lab"):
        raise click.UsageError("--escape goes with --to mlf or lab")
    spelt = escape_non_ascii if escape else str
    named = [writers.split_name(argument) for argument in files or ["-"]]
    run.outputs.protect(path for _, argument in named for path in label_paths(split_tier(argument)[0]))
    entries: dict[str, Any]
    if target in writers.TIERED:
        entries = writers.gather_tiers(named, tiers)
    else:
        entries = dict(join_labels([read_any_labels(argument, tiers) for _, argument in named]))
    if target in writers.JOINT:
        run.outputs.write(output, spelt(writers.format_joint(target, entries, confidences)))
        return f"converted {counted(len(entries), 'utterance')}"
    suffix, format_file = writers.SEPARATE[target]
    to_one_file = output == "-" or output.lower().endswith(suffix.lower())
    if to_one_file and len(entries) != 1:
        raise click.UsageError(f"--to {target} writes a file for each utterance: name a folder with -o")

    def write(utterance: str) -> None:
        run.outputs.write(
            output if to_one_file else path_in(output, utterance, suffix), spelt(format_file(entries[utterance]))
        )

    return f"converted {counted(len(list(each_utterance(run, write, entries))), 'utterance')}"


@tool("mm-convert transcripts -d english --unknown unknown.txt -o words.mlf corpus", group=main)
@click.option("-d", "--dictionary", required=True, type=DICTIONARY, help="The dictionary whose spellings to take.")
@click.option("-I", "--labels", type=INPUT, help="The texts: an MLF or a folder.  [default: beside each input]")
@tier_option
@click.option("--unknown", type=OUTPUT, help="Also list the words that the dictionary lacks, for mm-g2p apply.")
@inputs_option
@output_option
def transcripts(
    run: Run,
    dictionary: str,
    labels: str | None,
    tier: str | None,
    unknown: str | None,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Turn the typed texts of recordings into an MLF of words, for mm-lm, mm-score and mm-tune.

    The text of each input is in ID.txt, ID.lab, ID.TextGrid or ID.eaf. Words lose their punctuation and times, and take
    the dictionary's letter case. With an English dictionary, figures and signs are written out.
    """
    from mmtk.core.transcription import Label, Transcription
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.formats.script import Source
    from mmtk.language.typed_text import Respeller, as_words
    from mmtk.search.lexicon import is_silence_mark

    sources, known = run.sources(inputs, lists), read_dictionary(dictionary)
    typed = open_transcripts(run, labels, tier, sources)
    said, respell = as_words(typed, known, is_silence_mark), Respeller(known)

    def words_of(source: Source) -> Transcription:
        spoken = (label.name for label in said.best(source.id) if not is_silence_mark(label.name))
        return [[Label(word) for name in spoken for word in respell(name)]]

    run.write_mlf(output, ((source.id, words) for source, words in run.each(words_of, sources)), "lab")
    if readings := [f"{figure} as {reading!r}" for figure, reading in sorted(respell.read_out.items())]:
        run.say(f"warning: check that these were said so: {listing(readings)}")
    if unknown:
        run.outputs.write(unknown, (f"{word}\n" for word in sorted(respell.unknown)))
    lacking = f"; the dictionary lacks {listing(sorted(respell.unknown), 5)}" if respell.unknown else ""
    return f"converted {run.done(len(sources), 'transcript')}{lacking}"


@tool("mm-convert speakers -o utt2spk corpus", "mm-convert speakers --mask '%%%-*' -o utt2spk audio/*.wav", group=main)
@click.option(
    "--mask",
    metavar="MASK",
    help="The speaker is what % matches in an id, beside * and ?.  [default: the folder's name]",
)
@inputs_option
@output_option
def speakers(run: Run, mask: str | None, inputs: list[str], lists: list[str], output: str) -> str:
    """Write a speaker map, from the folders that recordings lie in or from their ids."""
    from mmtk.core.wildcards import masked
    from mmtk.formats.script import Source
    from mmtk.formats.speakers import format_speakers

    def speaker_of(source: Source) -> str:
        if not os.path.exists(source.path):
            raise UserError("there is no such file or folder", path=source.path)
        return masked(mask, source.id, "%%%-*") if mask else Path(source.path).absolute().parent.name or "/"

    sources = run.sources(inputs, lists)
    named = run.each(speaker_of, sources)
    if found := {source.id: speaker for source, speaker in named}:
        run.outputs.write(output, format_speakers(found))
    names = sorted(set(found.values()))
    return f"found {counted(len(names), 'speaker')} of {run.done(len(sources))}: {listing(names, 5) or 'none'}"


@tool(
    "mm-convert network -o commands.slf commands.jsgf", "mm-convert network --lm -o bigram.slf bigram.arpa", group=main
)
@click.argument("source", type=INPUT)
@click.option("--lm", is_flag=True, help="SOURCE is an ARPA model, not a grammar.")
@output_option
def network(run: Run, source: str, lm: bool, output: str) -> str:
    """Write a grammar or an n-gram model as a word network (SLF) for HVite."""
    from mmtk.formats.arpa import read_arpa
    from mmtk.formats.slf import format_slf
    from mmtk.language.networks import ngram_network, read_network

    words = ngram_network(read_arpa(source)) if lm else read_network(source)
    run.outputs.write(output, format_slf(words))
    return f"wrote a network of {counted(len(words.words), 'word')} and {counted(len(words.arcs), 'arc')}"


@tool("mm-convert dictionary -o dict english extra.txt", group=main)
@click.argument("files", nargs=-1, required=True, type=DICTIONARY)
@_escape_option
@output_option
def dictionary(run: Run, files: list[str], escape: bool, output: str) -> str:
    """Join dictionaries in HTK's or CMU's style into one sorted HTK dictionary."""
    from mmtk.core.dictionary import merge_dictionaries
    from mmtk.formats.dictionary import format_dictionary, read_dictionary
    from mmtk.formats.text import escape_non_ascii

    joined = merge_dictionaries([read_dictionary(path) for path in files])
    run.outputs.write(output, (escape_non_ascii if escape else str)(format_dictionary(joined)))
    return f"wrote {counted(len(joined.entries), 'word')}"


main.add_command(xdf)
main.add_command(replay)
