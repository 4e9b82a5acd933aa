"""Writes many tracks into one Kaldi archive."""

from collections.abc import Iterable

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError


def write_archive(outputs: Outputs, path: str, entries: Iterable[tuple[str, bytes]]) -> list[str]:
    """`entries` are ids with their bytes, which begin with the id. Gives the lines of the archive's index."""
    index, size = [], 0
    with outputs.open(path) as archive:
        for utterance, entry in entries:
            index.append(f"{utterance} {path}:{size + entry.index(b' ') + 1}\n")
            size += archive.write(entry)
        if not index:
            raise UserError("no input gave a track")
    return index
