"""Align phone strings from ink and speech by articulatory features, and measure their coherence."""

import click

from mmtk.tools._common import INPUT, Run, counted, output_option, tool
from mmtk.tools._ink import distance_option
from mmtk.tools._labels import each_utterance


@tool(
    "mm-phone-align --ink 'B AY K AH M P Y UW T ER' --speech 'AY V D AH M CH Y UW ER AE N D AH DH ER'",
    "mm-phone-align --inks lts.mlf --speeches phones.mlf --speeches syllables.mlf",
    "mm-phone-align --table --ink 'P T B IY'",
)
@click.option("--ink", multiple=True, metavar="PHONES", help="One pronunciation of the label.")
@click.option("--speech", multiple=True, metavar="PHONES", help="One decoding of the utterance.")
@click.option("--inks", type=INPUT, help="An MLF with a request in each entry, and its pronunciations as alternatives.")
@click.option("--speeches", multiple=True, type=INPUT, help="MLFs of decoded phones for those entries, perhaps timed.")
@distance_option
@click.option("--all-pairs", is_flag=True, help="Count pairs of rows from one mode towards coherence too.")
@click.option("--table", is_flag=True, help="Print the distances between the given phones instead.")
@output_option
def main(
    run: Run,
    ink: list[str],
    speech: list[str],
    inks: str | None,
    speeches: list[str],
    distance: str,
    all_pairs: bool,
    table: bool,
    output: str,
) -> str:
    """Align phone strings from ink and speech by articulatory features, and measure their coherence.

    For each request it prints `id coherence C`, the start and end if the speech has times, and the most coherent
    matrix, cut to the label. # is a gap, and `_ey ey` a diphthong over two columns. Coherence runs from 0 to 1.
    """
    if bool(ink) == bool(inks) or (speech if inks else speeches) or not (speech or speeches or table):
        raise click.UsageError("give --ink and --speech, or --inks and --speeches")
    from mmtk.formats.labels import read_labels
    from mmtk.formats.results import format_row
    from mmtk.ink.alignment_report import format_alignment
    from mmtk.ink.articulation import phone_space
    from mmtk.ink.phone_alignment import Row, row_of

    requests = {"-": [Row(tuple(t.split()), spoken) for spoken, texts in ((False, ink), (True, speech)) for t in texts]}
    if inks:
        written, decoded = read_labels(inks), [read_labels(path) for path in speeches]
        requests = {
            name: [row_of(labels, False) for labels in written.by_id[name]]
            + [row_of(labels, True) for mlf in decoded for labels in mlf.get(name) or []]
            for name in written
        }
    phones = sorted({phone for rows in requests.values() for row in rows for phone in row.phones})
    space = phone_space(phones, distance)
    if table:
        lines = [["", *phones], *([p, *space.distances[space.ids[p], : len(phones)].tolist()] for p in phones)]
        run.outputs.write(output, map(format_row, lines))
        return f"compared {counted(len(phones), 'phone')}"
    found = each_utterance(run, lambda name: format_alignment(space, name, requests[name], all_pairs), requests)
    if reports := [report for _, report in found]:
        run.outputs.write(output, reports)
    return f"aligned {run.done(len(requests), 'request')}"
