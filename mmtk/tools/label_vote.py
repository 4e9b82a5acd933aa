"""Settle the words, intents or segments of several transcribers by majority."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from mmtk.tools._common import INPUT, OUTPUT, Run, counted, options, output_option, tool, tool_group
from mmtk.tools._labels import each_utterance, null_option, read_side_by_side

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcription, Transcriptions
    from mmtk.labels.timeline import Null
    from mmtk.labels.vote import Ballot

# With fewer, loading a kernel takes longer than it saves.
_MANY_LABELS = 5000


def _several(context: click.Context, parameter: click.Parameter, paths: list[str]) -> list[str]:
    if len(paths) < 2:
        raise click.UsageError("name a file or folder for each of at least two transcribers")
    return paths


_common_options = options(
    click.argument("paths", metavar="TRANSCRIBER...", nargs=-1, type=INPUT, callback=_several),
    click.option("--unanimous", is_flag=True, help="Keep only what every transcriber agrees on."),
    click.option("--report", type=OUTPUT, help="Write every vote and its consistency, as TSV."),
    output_option,
)
_class_scores_option = click.option(
    "--class-scores", is_flag=True, help="Write a score file, with every class that got a vote."
)


@tool_group()
def main() -> None:
    """Settle the words, intents or segments of several transcribers by majority.

    A label's score is the natural log of its consistency: the winner's share of the votes.
    """


@tool("mm-label-vote words -o words.mlf anna.mlf ben.mlf cara.mlf", group=main)
@_common_options
def words(run: Run, paths: list[str], unanimous: bool, report: str | None, output: str) -> str:
    """Align transcripts by edit distance, and vote on each word, or on leaving it out.

    A tie goes to the transcriber named first.
    """
    from mmtk.labels.vote import vote_on_words, winning_words

    files = read_side_by_side(paths)

    def result(ballots: list[Ballot]) -> Transcription:
        return [winning_words(ballots, unanimous)]

    return _vote(run, files, lambda u: vote_on_words([file.best(u) for file in files]), result, report, output)


@tool("mm-label-vote intents --times aligned.mlf -o intents.mlf anna/ ben/ cara/", group=main)
@click.option("--times", type=INPUT, help="The same words with their times, as mm-align writes them.")
@_class_scores_option
@_common_options
def intents(
    run: Run, times: str | None, class_scores: bool, paths: list[str], unanimous: bool, report: str | None, output: str
) -> str:
    """Vote on the intent of each word, and make a segment of each run of words with one intent.

    A TRANSCRIBER is a folder of ID.txt with lines `words/intent`, one such file, or an MLF with lines `word intent`.
    All must have the same words. A tie goes to the previous word's intent, and else to the first in alphabetical order.
    """
    from mmtk.formats.label_tables import read_intent_words
    from mmtk.formats.labels import read_labels
    from mmtk.labels.timeline import pair_single_files
    from mmtk.labels.vote import vote_on_intents

    files = pair_single_files([read_intent_words(path) for path in paths])
    aligned = read_labels(times) if times else None
    result = _segments(unanimous, class_scores)
    return _vote(run, files, lambda utterance: vote_on_intents(files, utterance, aligned), result, report, output)


@tool("mm-label-vote segments -o gestures.mlf anna:hands ben:hands cara:hands", group=main)
@null_option
@_class_scores_option
@_common_options
def segments(
    run: Run, null: str | None, class_scores: bool, paths: list[str], unanimous: bool, report: str | None, output: str
) -> str:
    """Vote on the label of each moment, for timed labels such as gestures.

    Unlabelled time is a vote for null. A tie goes to the previous winner, and else to the first in alphabetical order.
    """
    from mmtk.labels.timeline import choose_null
    from mmtk.labels.vote import vote_on_time

    files = read_side_by_side(paths)
    nothing, result = choose_null(null, files), _segments(unanimous, class_scores)
    if not (report or class_scores) and sum(len(entry[0]) for entry in files[0].by_id.values()) >= _MANY_LABELS:
        return _vote_in_bulk(run, files, nothing, unanimous, output)
    return _vote(run, files, lambda utterance: vote_on_time(files, utterance, nothing), result, report, output)


def _vote_in_bulk(run: Run, files: list[Transcriptions], null: Null, unanimous: bool, output: str) -> str:
    from mmtk.labels.time_winners import Layer, winners_in_time
    from mmtk.labels.timeline import all_utterances, layer_of

    def layers(utterance: str) -> list[Layer]:
        for file in files:
            file.best(utterance)
        return [layer_of(file, utterance) for file in files]

    utterances = all_utterances(files)
    sound = (own for _, own in each_utterance(run, layers, utterances))
    winners, agreed, whole = winners_in_time(sound, len(files), null, unanimous)
    voted = (utterance for utterance in utterances if utterance not in run.failed)
    run.write_mlf(output, ((utterance, [labels]) for utterance, labels in zip(voted, winners, strict=True)), "lab")
    return _summary(run, len(files), len(utterances), agreed, whole)


def _segments(unanimous: bool, class_scores: bool) -> Callable[[list[Ballot]], Transcription]:
    from mmtk.core.scores import as_transcription
    from mmtk.labels.vote import pooled, runs_of, winning_label

    def result(ballots: list[Ballot]) -> Transcription:
        runs = runs_of(ballots, unanimous)
        return as_transcription(list(map(pooled, runs))) if class_scores else [list(map(winning_label, runs))]

    return result


def _vote(
    run: Run,
    files: list[Transcriptions],
    vote: Callable[[str], list[Ballot]],
    result: Callable[[list[Ballot]], Transcription],
    report: str | None,
    output: str,
) -> str:
    from mmtk.formats.results import format_row
    from mmtk.labels.timeline import all_utterances
    from mmtk.labels.vote import weighed

    utterances = all_utterances(files)
    rows = [format_row(["id", "start", "end", "word", "winner", "consistency", *(file.path for file in files)])]
    agreed = whole = 0.0

    def settled(utterance: str) -> Transcription:
        nonlocal agreed, whole
        ballots = vote(utterance)
        part, weight = weighed(ballots)
        agreed, whole = agreed + part, whole + weight
        for b in ballots if report else ():
            rows.append(format_row([utterance, b.start, b.end, b.word, b.winner, f"{b.consistency:.4f}", *b.votes]))
        return result(ballots)

    run.write_mlf(output, each_utterance(run, settled, utterances), "lab")
    if report:
        run.outputs.write(report, rows)
    return _summary(run, len(files), len(utterances), agreed, whole)


def _summary(run: Run, voters: int, utterances: int, agreed: float, whole: float) -> str:
    consistency = f"; mean consistency {agreed / whole:.2%}" if whole else ""
    return f"counted the votes of {counted(voters, 'transcriber')} on {run.done(utterances)}{consistency}"
