"""Shows how well the phones of ink and speech agree."""

from mmtk.core.errors import UserError
from mmtk.formats.text import quote
from mmtk.ink.articulation import PhoneSpace
from mmtk.ink.phone_alignment import Row, cells_of, coherence, locate

_MOST_ROWS = 200


def format_alignment(space: PhoneSpace, name: str, rows: list[Row], all_pairs: bool) -> str:
    """A line with the coherence and the span, and then the most coherent matrix."""
    sides = [[row for row in rows if row.phones and row.spoken == spoken] for spoken in (False, True)]
    if not all(sides) or len(rows) > _MOST_ROWS:
        raise UserError(f"needs phones from both ink and speech, in at most {_MOST_ROWS} rows")
    matrix = locate(space, *sides)[0][1]
    head = [quote(name), "coherence", f"{coherence(space, matrix, all_pairs):.3f}", *map(str, matrix.span() or ())]
    cells, width = cells_of(space, matrix), max(map(len, space.names))
    modes = ["speech" if row.spoken else "ink   " for row in matrix.rows]
    body = [f"  {mode} " + " ".join(c.ljust(width) for c in row) for mode, row in zip(modes, cells, strict=True)]
    return "".join(line.rstrip() + "\n" for line in [" ".join(head), *body])
