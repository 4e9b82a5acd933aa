"""Measure how far labellings of the same recordings agree."""

from collections import defaultdict
from itertools import combinations

import click

from mmtk.core.errors import UserError
from mmtk.core.time import ticks_of
from mmtk.tools._common import INPUT, Number, Run, counted, output_option, seed_option, tool, tsv_option
from mmtk.tools._labels import durations_option, each_utterance, line_for, null_option, read_side_by_side


@tool("mm-label-agree speech.mlf gesture.mlf", "mm-label-agree --classes anna.eaf:hands ben.eaf:hands")
@click.argument("paths", metavar="FIRST SECOND [MORE]...", nargs=-1, type=INPUT)
@click.option("--step", type=Number(1e-7, 1e3), default=0.01, metavar="SECONDS", help="The length of a frame.")
@null_option
@durations_option
@click.option("--classes", is_flag=True, help="Also give the kappa of each class against the rest.")
@click.option("--confusions", is_flag=True, help="Also count the frames of each two labels.")
@click.option("--present", is_flag=True, help="Compare only the utterances that every file has.")
@tsv_option
@seed_option
@output_option
def main(
    run: Run,
    paths: list[str],
    step: float,
    null: str | None,
    durations: str | None,
    classes: bool,
    confusions: bool,
    present: bool,
    tsv: tuple[str, str] | None,
    seed: int,
    output: str,
) -> str:
    """Give the share of frames with equal labels, and Cohen's kappa, for each two files.

    Frames are pooled over the recordings, and unlabelled time counts as null. A recording runs from its first label in
    any file to its last, or with --durations from 0 to its end.
    """
    if len(paths) < 2 or (tsv and len(paths) > 2):
        raise click.UsageError("--tsv compares two files" if paths[2:] else "name at least two label files")
    from mmtk.formats.label_tables import read_durations
    from mmtk.formats.results import format_row
    from mmtk.labels import agreement
    from mmtk.labels.timeline import all_utterances, choose_null

    files, ends = read_side_by_side(paths), read_durations(durations) if durations else {}
    nothing, ticks = choose_null(null, files), ticks_of(step)
    utterances = [u for u in all_utterances(files) if not present or all(file.get(u) for file in files)]

    pooled: agreement.Frames = defaultdict(int)

    def count(utterance: str) -> agreement.Frames:
        for file in files:
            file.best(utterance)
        # Only the interval of --tsv needs the recordings apart.
        counts = defaultdict(int) if tsv else pooled
        agreement.count_frames(files, utterance, ticks, line_for(utterance, ends, durations), counts)
        return counts

    recordings = [counts for _, counts in each_utterance(run, count, utterances)]
    if not any(any(counts.values()) for counts in recordings[: None if tsv else 1]):
        raise UserError("there is no labelled frame to compare")
    lines = []
    if tsv:
        from mmtk.scoring.intervals import percentage

        apart = [agreement.between(counts, 0, 1, nothing) for counts in recordings]
        totals = [pairs.total() for pairs in apart]
        estimate = percentage(list(map(agreement.agreeing, apart)), totals, seed)
        lines.append(format_row([*tsv, "frame agreement", *estimate[:3], sum(totals)]))
    for first, second in [] if tsv else combinations(range(len(files)), 2):
        pairs = agreement.between(pooled, first, second, nothing)
        agreed, total = agreement.agreeing(pairs), pairs.total()
        lines.append(
            f"{paths[first]} and {paths[second]}: agreement {agreed / total:.2%} [{agreed} of {total} frames], "
            f"kappa {agreement.kappa(pairs):.4f}\n"
        )
        if classes:
            lines += [f"  {name}: kappa {value:.4f}\n" for name, value in agreement.class_kappas(pairs).items()]
        if confusions:
            lines += [f"  {one} / {other}: {n} frames\n" for (one, other), n in pairs.most_common()]
    run.outputs.write(output, lines)
    return f"compared {counted(len(files), 'labelling')} of {run.done(len(utterances))}"
