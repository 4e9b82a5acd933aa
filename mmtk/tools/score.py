"""Count a recogniser's errors, with confidence intervals."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, nearest
from mmtk.core.time import ticks_of
from mmtk.tools._common import INPUT, OUTPUT, Number, Run, counted, output_option, seed_option, tool, tsv_option

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcriptions
    from mmtk.scoring.systems import TermErrors, WordErrors

_TERM_METRICS = ("precision", "recall", "term-f1", "false-alarms")


@tool("mm-score reference.mlf result.mlf", "mm-score reference.mlf new.mlf --against old.mlf")
@click.argument("reference", type=INPUT)
@click.argument("result", type=INPUT, default="-")
@click.option("--against", type=INPUT, help="Another system's result, for a paired comparison.")
@click.option("--speakers", type=INPUT, help="Lines of `id speaker`, for a table by speaker.")
@click.option("--confusions", is_flag=True, help="List the errors, commonest first.")
@click.option("--alignments", is_flag=True, help="Show each utterance that has an error.")
@click.option("--present", is_flag=True, help="Score only the utterances that the result has.")
@click.option("--ignore", multiple=True, metavar="LABEL", help="Leave this label out of both sides.")
@click.option("--equal", multiple=True, nargs=2, metavar="A B", help="Count the label B as A.")
@click.option("--ignore-case", is_flag=True, help="Compare labels regardless of letter case.")
@click.option("--nist", is_flag=True, help="Align with NIST's costs (4, 3, 3), not HTK's (10, 7, 7).")
@click.option("--slots", "separator", metavar="SEP", help="Count each slot of a label such as grab/red/cup as a word.")
@click.option(
    "--tolerance",
    type=Number(0, 3600),
    metavar="SECONDS",
    help="Pair labels by their overlap in time, or a gap of less than this.  [default: by edits]",
)
@click.option("--oracle", is_flag=True, help="Of each N-best list, count the alternative with the fewest errors.")
@click.option("--only-words", type=INPUT, help="Count only the errors that involve a word of this list.")
@click.option("--terms", type=INPUT, help="Score the detection of these words and phrases, one on each line.")
@click.option("--threshold", type=Number(0, 1), default=0.0, metavar="P", help="With --terms: the least posterior.")
@click.option("--curve", type=OUTPUT, help="With --terms: write the detection curve, as .tsv, .svg, .png or .pdf.")
@tsv_option
@click.option(
    "--metric",
    type=click.Choice(["wer", "accuracy", "correct", "mean-recall", "segment-f1", *_TERM_METRICS]),
    help="What to measure, in percent. `correct` forgives insertions. For segment-f1, a label is found if one of "
    "its name shares half of their union in time. The last four need --terms; false alarms are for each hour up to "
    "the references' last times.  [default: wer, or term-f1]",
)
@seed_option
@output_option
def main(
    run: Run,
    reference: str,
    result: str,
    against: str | None,
    speakers: str | None,
    confusions: bool,
    alignments: bool,
    present: bool,
    ignore: list[str],
    equal: list[tuple[str, str]],
    ignore_case: bool,
    nist: bool,
    separator: str | None,
    tolerance: float | None,
    oracle: bool,
    only_words: str | None,
    terms: str | None,
    threshold: float,
    curve: str | None,
    tsv: tuple[str, str] | None,
    metric: str | None,
    seed: int,
    output: str,
) -> str:
    """Count a recogniser's errors, with confidence intervals.

    REFERENCE and RESULT are MLFs; without RESULT, standard input is read. Of N-best lists and score files, the first
    alternative counts. An utterance that the result lacks counts as deleted, and makes the exit status 1.
    """
    metric = metric or ("term-f1" if terms else "wer")
    if (metric in _TERM_METRICS) != bool(terms) or (not terms and (curve or threshold)):
        raise click.UsageError(f"--terms goes with --curve, --threshold and the metrics {', '.join(_TERM_METRICS)}")
    from mmtk.formats.dictionary import read_vocabulary
    from mmtk.formats.labels import read_labels
    from mmtk.formats.results import format_row
    from mmtk.formats.terms import read_terms
    from mmtk.scoring.detection import TermScorer
    from mmtk.scoring.edits import HTK_COSTS, NIST_COSTS
    from mmtk.scoring.errors import Rules
    from mmtk.scoring.summary import format_comparison
    from mmtk.scoring.systems import TermErrors, WordErrors, gain

    references, results = read_labels(reference), read_labels(result)
    costs, reach = NIST_COSTS if nist else HTK_COSTS, None if tolerance is None else ticks_of(tolerance)
    only, renamed = frozenset(read_vocabulary(only_words)) if only_words else None, {b: a for a, b in equal}
    rules = Rules(costs, frozenset(ignore), renamed, ignore_case, separator or None, reach, oracle, only)
    utterances = _utterances(run, references, results, present)
    scorer = TermScorer(read_terms(terms), reach or 0) if terms else None

    def judged(labels: Transcriptions) -> WordErrors | TermErrors:
        _report_missing(run, labels, utterances)
        if scorer:
            return TermErrors(references, labels, utterances, scorer, threshold)
        return WordErrors(references, labels, utterances, rules)

    system = judged(results)
    lead = gain(system, judged(read_labels(against)), metric, seed) if against else None
    if curve and isinstance(system, TermErrors):
        _write_curve(run, system, curve)
    if tsv:
        estimate = lead or system.tally(metric).estimate(seed)
        run.outputs.write(output, format_row([*tsv, f"{metric} gain" if lead else metric, *estimate[:3], system.size]))
    else:
        comparison = [format_comparison(against, lead)] if against and lead else []
        if isinstance(system, TermErrors):
            run.outputs.write(output, [system.summary(seed), *comparison])
        else:
            tables = _tables(system, alignments, confusions, speakers, metric, seed)
            run.outputs.write(output, "\n".join(filter(None, tables + comparison)))
    return f"scored {counted(len(utterances), 'utterance')}"


def _tables(
    system: WordErrors, alignments: bool, confusions: bool, speakers: str | None, metric: str, seed: int
) -> list[str]:
    from mmtk.formats.speakers import read_speakers
    from mmtk.scoring import summary

    is_shown = metric in ("wer", "accuracy", "correct")
    return [
        summary.format_alignments(system.aligned) if alignments else "",
        summary.format_confusions(system.aligned.values()) if confusions else "",
        summary.format_speakers(system.counts, read_speakers(speakers, list(system.counts))) if speakers else "",
        summary.format_overall(list(system.counts.values()), system.tally("wer").estimate(seed)),
        "" if is_shown else summary.format_measure(metric, system.tally(metric).estimate(seed)),
    ]


def _write_curve(run: Run, system: TermErrors, path: str) -> None:
    from mmtk.formats.results import format_row
    from mmtk.tools.show._pictures import format_of

    kind, (headings, rows) = format_of(path, "tsv"), system.curve()
    if kind == "tsv":
        run.outputs.write(path, map(format_row, [headings, *rows.tolist()]))
    else:
        from mmtk.report.curves import plot_detection_curve

        run.outputs.write(path, plot_detection_curve(rows, kind))


def _utterances(run: Run, references: Transcriptions, results: Transcriptions, present: bool) -> list[str]:
    known = [utterance for utterance in results if references.get(utterance) is not None]
    unknown = [utterance for utterance in results if references.get(utterance) is None]
    if not known:
        cause = f"no id is in {references.path}" if unknown else "there is no result"
        example = f", such as {unknown[0]!r}{nearest(unknown[0], references)}" if unknown else ""
        raise UserError(cause + example, path=results.path)
    for utterance in unknown:
        run.fail(utterance, UserError("has no reference", path=references.path))
    return sorted({*known} if present else {*known, *references})


def _report_missing(run: Run, results: Transcriptions, utterances: list[str]) -> None:
    if missing := [utterance for utterance in utterances if results.get(utterance) is None]:
        error = UserError(f"has no result for {counted(len(missing), 'utterance')}", path=results.path)
        run.say(f"error: {error}, whose words count as deleted; --present leaves them out")
        run.failed |= dict.fromkeys(missing, error)
