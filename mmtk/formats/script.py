"""Script lists: one input a line, in HTK's form or in that of Kaldi's scp files."""

import os
import re
from typing import NamedTuple

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on
from mmtk.formats.text import numbered_lines, quote, split_fields, utterance_id

_RANGE = re.compile(r"(.+)\[(\d{1,15}),(\d{1,15})\]")
_KALDI_ENTRY = re.compile(r"(.+):(\d{1,18})(?:\[(?:(\d{1,15}):(\d{1,15})|:)?(?:,(\d{1,9}):(\d{1,9}))?\])?")


class Source(NamedTuple):
    """Where one utterance is. Ranges count frames, or samples of audio, and include both ends."""

    id: str
    path: str
    rows: tuple[int, int] | None = None
    columns: tuple[int, int] | None = None
    archive_offset: int | None = None


def parse_script(text: str, path: str) -> list[Source]:
    sources = []
    for number, line in numbered_lines(text):
        try:
            if not line.startswith("#") or os.path.exists(line):
                sources.append(parse_source(line))
        except UserError as error:
            carry_on(error.at(path, number))
    return sources


def parse_source(entry: str) -> Source:
    """`file`, `id=file`, `id=file[first,last]`, `id file` or `id archive:offset[first:last]`."""
    # Paths hold spaces, equals signs and brackets too, so a file that exists is taken at its word.
    if not re.search(r"""[\s="'\[]""", entry) or os.path.exists(entry):
        return Source(utterance_id(entry), entry)
    if entry.endswith("|"):
        raise UserError(f"{excerpt(entry)} is a command", remedy="mmtk runs none: save its output and list that file")
    fields = split_fields(entry)
    if len(fields) == 1 and entry[0] in "\"'":
        entry = fields[0]
        if os.path.exists(entry):
            return Source(utterance_id(entry), entry)
    name, equals, target = entry.partition("=")
    if not equals and len(fields) > 1 and "/" not in fields[0]:
        return _kaldi_source(*entry.split(None, 1))
    target = target.strip() if equals else entry
    found = None if os.path.exists(target) else _RANGE.fullmatch(target)
    target, rows = (found[1], _range(found[2], found[3])) if found else (target, None)
    return Source(_checked(utterance_id(name.strip() if equals else target)), target, rows)


def format_script_line(path: str) -> str:
    return quote(path) + "\n"


def _kaldi_source(key: str, target: str) -> Source:
    found = None if os.path.exists(target) else _KALDI_ENTRY.fullmatch(target)
    if found is None:
        return Source(_checked(key), target)
    return Source(_checked(key), found[1], _range(found[3], found[4]), _range(found[5], found[6]), int(found[2]))


def _range(first: str | None, last: str | None) -> tuple[int, int] | None:
    if first is None or last is None:
        return None
    if int(last) < int(first):
        raise UserError(f"the range from {first} to {last} ends before it starts")
    return int(first), int(last)


def _checked(utterance: str) -> str:
    if not utterance:
        raise UserError("the entry has no id before its = sign")
    return utterance
