"""Fill the nulls and gaps of one labelling with another."""

from collections import Counter

import click

from mmtk.tools._common import INPUT, OUTPUT, Run, output_option, tool
from mmtk.tools._labels import each_utterance, null_option, read_side_by_side


@tool("mm-label-merge --null sil -o merged.mlf speech.mlf gesture.mlf")
@click.argument("first", type=INPUT)
@click.argument("second", type=INPUT)
@null_option
@click.option("--report", type=OUTPUT, help="Write the time that each class got from each file, as TSV.")
@output_option
def main(run: Run, first: str, second: str, null: str | None, report: str | None, output: str) -> str:
    """Fill the nulls and gaps of one labelling with another.

    FIRST wins wherever it has another label. Neighbours of one name are then joined. Scores are not kept.
    """
    from mmtk.core.time import seconds
    from mmtk.formats.results import format_row
    from mmtk.labels.merge import Merger
    from mmtk.labels.timeline import all_utterances, choose_null

    files = read_side_by_side([first, second])
    utterances, merge = all_utterances(files), Merger(files[0], files[1], choose_null(null, files))
    run.write_mlf(output, each_utterance(run, lambda utterance: [merge(utterance)], utterances), "lab")
    origins = [Counter(origin) for origin in merge.origins]
    whole = sum(origin.total() for origin in origins) or 1
    if report:
        rows: list[list[object]] = [["class", "first (s)", "second (s)", "first (%)", "second (%)"]]
        for name in sorted({*origins[0], *origins[1]}):
            rows.append([name, *(seconds(o[name]) for o in origins), *(100 * o[name] / whole for o in origins)])
        run.outputs.write(report, map(format_row, rows))
    lone = sum(any(file.get(utterance) is None for file in files) for utterance in utterances)
    share = f"{origins[1].total() / whole:.1%} of the time is from the second file"
    return f"merged {run.done(len(utterances))}{f' ({lone:,} in one file only)' if lone else ''}; {share}"
