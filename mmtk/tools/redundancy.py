"""Study how much of what is written is also said, when, and how informative such words are."""

import os

import click

from mmtk.core.errors import UserError
from mmtk.core.time import ticks_of
from mmtk.tools._common import INPUT, OUTPUT, Number, Run, counted, output_option, seed_option, tool
from mmtk.tools._labels import each_utterance


@tool("mm-redundancy --stop stop.txt written.mlf spoken.mlf | mm-report --text")
@click.argument("written", type=INPUT)
@click.argument("spoken", type=INPUT)
@click.option("--stop", type=INPUT, help="A list of common words. The tables are also given without them.")
@click.option("--known", multiple=True, type=INPUT, help="A dictionary or word list to leave out as well, for sharing.")
@click.option("--reach", type=Number(0, 1e6), default=90.0, metavar="SECONDS", help="How far an exact match may lie.")
@click.option(
    "--extrapolate",
    type=click.IntRange(1, 10**9),
    default=360,
    metavar="N",
    help="The number of documents to predict sharing for.",
)
@click.option("--matches", "details", type=OUTPUT, help="Also write a table with each label's match and timing.")
@seed_option
@output_option
def main(
    run: Run,
    written: str,
    spoken: str,
    stop: str | None,
    known: list[str],
    reach: float,
    extrapolate: int,
    details: str | None,
    seed: int,
    output: str,
) -> str:
    """Study how much of what is written is also said, when, and how informative such words are.

    WRITTEN and SPOKEN are MLFs with an entry for each talk or meeting, and timed labels and words on one clock. The
    result has the columns of results.tsv. Weights, retrieval and sharing need two documents or more.
    """
    from mmtk.formats.dictionary import read_vocabulary
    from mmtk.formats.labels import read_labels
    from mmtk.formats.results import Result, format_row
    from mmtk.ink.redundancy import match_labels, phrases_of
    from mmtk.ink.redundancy_study import WordList, document_of, match_table, study_rows

    def word_list(path: str) -> WordList:
        return WordList(os.path.basename(path), read_vocabulary(path))

    ink, speech = read_labels(written), read_labels(spoken)
    stop_list, known_lists = word_list(stop) if stop else None, list(map(word_list, known))
    talks = dict(each_utterance(run, lambda u: (phrases_of(ink.best(u)), phrases_of(speech.best(u))), sorted(ink)))
    matches = {name: match_labels(*sides, ticks_of(reach)) for name, sides in talks.items()}
    if not any(matches.values()):
        raise UserError("has no timed label of a document that the speech has too", path=written)
    documents = [document_of(*sides) for sides in talks.values()]
    rows = study_rows(list(matches.values()), documents, stop_list, known_lists, extrapolate, seed)
    run.outputs.write(output, map(format_row, [Result._fields, *rows]))
    if details:
        run.outputs.write(details, map(format_row, match_table(matches)))
    return f"matched {counted(sum(map(len, matches.values())), 'label')} in {counted(len(matches), 'document')}"
