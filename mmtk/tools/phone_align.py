"""Align phone strings from ink and speech by articulatory features, and measure their coherence."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, Run, counted, output_option, tool
from mmtk.tools._ink import distance_option

if TYPE_CHECKING:
    from mmtk.ink.phone_alignment import Row

_MOST_ROWS = 200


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
    from mmtk.formats.text import quote
    from mmtk.ink.articulation import phone_space
    from mmtk.ink.phone_alignment import Row, cells_of, coherence, locate, row_of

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

    def report(name: str, rows: list[Row]) -> str:
        sides = [[row for row in rows if row.phones and row.spoken == spoken] for spoken in (False, True)]
        if not all(sides) or len(rows) > _MOST_ROWS:
            raise UserError(f"needs phones from both ink and speech, in at most {_MOST_ROWS} rows")
        matrix = locate(space, *sides)[0][1]
        head = [quote(name), "coherence", f"{coherence(space, matrix, all_pairs):.3f}", *map(str, matrix.span() or ())]
        cells, width = cells_of(space, matrix), max(map(len, space.names))
        modes = ["speech" if row.spoken else "ink   " for row in matrix.rows]
        body = [f"  {mode} " + " ".join(c.ljust(width) for c in row) for mode, row in zip(modes, cells, strict=True)]
        return "".join(line.rstrip() + "\n" for line in [" ".join(head), *body])

    reports = []
    for name, rows in requests.items():
        try:
            reports.append(report(name, rows))
        except UserError as error:
            run.fail(name, error)
    if reports:
        run.outputs.write(output, reports)
    return f"aligned {run.done(len(requests), 'request')}"
