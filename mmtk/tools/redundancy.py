"""Study how much of what is written is also said, when, and how informative such words are."""

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, OUTPUT, Number, Run, counted, output_option, seed_option, tool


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
    import os

    from mmtk.core.time import TICKS_PER_SECOND
    from mmtk.formats.dictionary import read_vocabulary
    from mmtk.formats.labels import read_labels
    from mmtk.formats.results import Result, format_row
    from mmtk.ink import redundancy_study as study
    from mmtk.ink.redundancy import match_labels, phrases_of
    from mmtk.ink.spellings import key_of

    ink, speech, matches, documents = read_labels(written), read_labels(spoken), {}, []
    for name in sorted(ink):
        try:
            labels, words = phrases_of(ink.best(name)), phrases_of(speech.best(name))
        except UserError as error:
            run.fail(name, error)
            continue
        matches[name] = match_labels(labels, words, round(reach * TICKS_PER_SECOND))
        documents.append(study.document_of(labels, words))
    if not any(matches.values()):
        raise UserError("has no timed label of a document that the speech has too", path=written)
    rows = list(study.match_rows(list(matches.values()), seed))
    if len(documents) > 1:
        rows += study.retrieval_rows(documents, seed)
        for path in [None, *filter(None, [stop]), *known]:
            if path:
                removed = set(map(key_of, read_vocabulary(path)))
                documents = [document.without(removed) for document in documents]
            condition = f"without {os.path.basename(path)}" if path else "every word"
            rows += study.weight_rows(documents, condition, seed) if path in (None, stop) else []
            rows += study.sharing_rows(documents, condition, extrapolate, seed)
    run.outputs.write(output, map(format_row, [Result._fields, *rows]))
    if details:
        table = [("document", "start", "written", "match", "said", "timing", "onset lead (s)", "lag (s)")] + [
            (name, m.written.start, " ".join(m.written.words), m.kind)
            + ((" ".join(m.said.words), m.timing, m.onset_lead, m.lag if m.lag >= 0 else "") if m.said else ("",) * 4)
            for name, own in matches.items()
            for m in own
        ]
        run.outputs.write(details, map(format_row, table))
    return f"matched {counted(sum(map(len, matches.values())), 'label')} in {counted(len(matches), 'document')}"
