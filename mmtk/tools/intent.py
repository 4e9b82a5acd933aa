"""Classify intents from words: reference transcripts or a recogniser's results."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import click

from mmtk.intent.options import METHODS, SILENCE_MODES, IntentOptions
from mmtk.tools._common import (
    INPUT,
    OUTPUT,
    Run,
    counted,
    folder_option,
    output_option,
    speakers_option,
    tool,
    tool_group,
    trained_option,
)
from mmtk.tools._labels import each_utterance, null_option

if TYPE_CHECKING:
    from mmtk.core.scores import Segment
    from mmtk.core.transcription import Transcription, Transcriptions
    from mmtk.intent.phrases import Phrase

_words_argument = click.argument("files", metavar="WORDS...", nargs=-1, type=INPUT)
_raw_option = click.option("--raw", is_flag=True, help="Write the method's own sums in place of log posteriors.")
_AT_ONCE = 2000


@tool_group()
def main() -> None:
    """Classify intents from words: reference transcripts or a recogniser's results.

    WORDS are label files of any format, or lines of `id words`; without any, standard input is read. A word belongs to
    the segment that holds its midpoint.
    """


@tool("mm-intent train -I intents.mlf --speakers utt2spk --held-out train.scores -o model words.mlf", group=main)
@_words_argument
@click.option("-I", "--labels", required=True, type=INPUT, help="The intent of each utterance, or timed segments.")
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default=IntentOptions.method,
    help="The classifier. linear is a support vector machine on words, pairs and runs of letters.",
)
@click.option(
    "--silence",
    type=click.Choice(SILENCE_MODES),
    default=IntentOptions.silence,
    help="Leave silence out, keep it as a word, or keep it with no weight for the null class.",
)
@null_option
@speakers_option
@click.option("--held-out", type=OUTPUT, help="Write a score file from models that did not see the segment's speaker.")
@click.option(
    "--held-out-words",
    type=INPUT,
    help="Calibrate on these words, and score them for --held-out: a recogniser's result for the same recordings.",
)
@_raw_option
@folder_option()
def train(
    run: Run,
    files: list[str],
    labels: str,
    method: str,
    silence: str,
    null: str | None,
    speakers: str | None,
    held_out: str | None,
    held_out_words: str | None,
    raw: bool,
    output: str,
) -> str:
    """Train a classifier on the utterances of WORDS, and calibrate it by four-fold cross-validation."""
    if raw and not held_out:
        raise click.UsageError("--raw goes with --held-out")
    from mmtk.core.errors import UserError
    from mmtk.formats.label_files import read_any_labels
    from mmtk.formats.speakers import read_speakers
    from mmtk.intent.model import KIND, save_intent_model
    from mmtk.intent.phrases import phrases_of
    from mmtk.intent.training import train_intents
    from mmtk.labels.timeline import all_utterances, choose_null
    from mmtk.recogniser.folder import check_destination

    words, intents = _read_words(files), read_any_labels(labels)
    recognised = read_any_labels(held_out_words) if held_out_words else None
    all_utterances([words, intents])
    check_destination(run.outputs, output, KIND)

    def said_and_heard(utterance: str) -> tuple[list[Phrase], list[Phrase]]:
        said = phrases_of(words.best(utterance), intents.best(utterance))
        return said, phrases_of(recognised.best(utterance), intents.best(utterance)) if recognised else said

    found = dict(each_utterance(run, said_and_heard, sorted(words)))
    if not found:
        raise UserError("no utterance can be trained on")
    said, heard = ({utterance: both[side] for utterance, both in found.items()} for side in (0, 1))
    known = read_speakers(speakers, list(said)) if speakers else {}
    owners = [(utterance, known.get(utterance, utterance)) for utterance, phrases in said.items() for _ in phrases]
    options = IntentOptions(method, silence, choose_null(null).spellings)
    model, scored = train_intents(_joined(said), _joined(heard), owners, options)
    save_intent_model(model, output, run.outputs)
    if held_out:
        segments = model.segments(_joined(heard), scored.raw_scores if raw else scored.log_posteriors)
        run.write_mlf(held_out, _entries(heard, segments))
    trained = f"trained {counted(len(model.classes), 'intent')} on {counted(len(owners), 'segment')}"
    return f"{trained}; {scored.accuracy:.2%} correct in cross-validation"


@tool("mm-decode -m am --lm lm.arpa audio/*.wav | mm-intent apply -m model -I segments.mlf", group=main)
@_words_argument
@trained_option("mm-intent train")
@click.option("-I", "--segments", type=INPUT, help="Labels whose times mark what to classify.  [default: whole files]")
@_raw_option
@output_option
def apply(run: Run, files: list[str], model_path: str, segments: str | None, raw: bool, output: str) -> str:
    """Write a score file: every intent's natural-log posterior for each utterance or segment, best first."""
    from mmtk.formats.label_files import read_any_labels
    from mmtk.intent.model import load_intent_model
    from mmtk.intent.phrases import phrases_of

    model, words = load_intent_model(model_path), _read_words(files)
    marked = read_any_labels(segments) if segments else None
    utterances = list(words)
    found = each_utterance(run, lambda u: phrases_of(words.best(u), marked.best(u) if marked else None), utterances)

    def scored() -> Iterator[tuple[str, Transcription]]:
        while chunk := dict(islice(found, _AT_ONCE)):
            phrases = _joined(chunk)
            scores = model.raw_scores(phrases)
            yield from _entries(
                chunk, model.segments(phrases, scores if raw else model.log_posteriors(phrases, scores))
            )

    run.write_mlf(output, scored())
    return f"classified {run.done(len(utterances))} into {counted(len(model.classes), 'intent')}"


@tool("mm-intent words -m model -n 5", group=main)
@trained_option("mm-intent train")
@click.option("-n", "--count", type=click.IntRange(1), default=10, metavar="N", help="Words for each intent.")
@output_option
def words(run: Run, model_path: str, count: int, output: str) -> str:
    """List the words with the greatest weight for each intent, as TSV."""
    from mmtk.formats.results import format_row
    from mmtk.intent.model import load_intent_model

    rows = [(intent, word, f"{weight:.4f}") for intent, word, weight in load_intent_model(model_path).best_words(count)]
    run.outputs.write(output, map(format_row, [("intent", "word", "weight"), *rows]))
    return f"listed {counted(len(rows), 'word')}"


def _read_words(files: list[str]) -> Transcriptions:
    from mmtk.core.transcription import Transcriptions
    from mmtk.formats.label_files import join_labels, read_any_labels

    return Transcriptions(dict(join_labels([read_any_labels(path) for path in files or ["-"]])), (files or ["-"])[0])


def _joined(phrases: dict[str, list[Phrase]]) -> list[Phrase]:
    return [phrase for own in phrases.values() for phrase in own]


def _entries(phrases: dict[str, list[Phrase]], segments: list[Segment]) -> Iterator[tuple[str, Transcription]]:
    from mmtk.core.scores import as_transcription

    remaining = iter(segments)
    return ((utterance, as_transcription(list(islice(remaining, len(own))))) for utterance, own in phrases.items())
