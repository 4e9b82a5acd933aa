"""Audacity's label tracks: start, end and text, parted by tabs, in seconds."""

import re

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on
from mmtk.core.transcription import Label
from mmtk.formats.text import numbered_lines
from mmtk.formats.tiers import UNNAMED, format_seconds, parse_seconds, spans_of, tidy, timed_label

_TIME = r'"?(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)"?'
# A spreadsheet may have changed the tabs to commas or semicolons.
_LINE = re.compile(rf"{_TIME} *([\t;,]) *{_TIME}(?: *\2(.*))?")
# Audacity writes decimals. A whole number of more seconds than a day has is in another unit.
_LONGEST_WHOLE_TIME = 86_400


def is_audacity(text: str) -> bool:
    found = (_LINE.fullmatch(line) for _, line in numbered_lines(text[:1000]))
    return any(line and (line[2] != "," or "." in line[1]) for line in found)


def parse_audacity(text: str, path: str) -> list[Label]:
    labels = []
    for number, line in numbered_lines(text):
        # After a backslash come the frequencies of the label before.
        if line[0] in "\\#" or not line.strip(',;"\t'):
            continue
        try:
            found = _LINE.fullmatch(line)
            if found is None:
                raise UserError(f"expected start, end and text with tabs between them, not {excerpt(line)}")
            if found[3].isdecimal() and float(found[3]) > _LONGEST_WHOLE_TIME:
                raise UserError(f"{excerpt(found[3])} is not in seconds", remedy="name a file in HTK's units ID.lab")
            name = tidy(found[4] or "")
            if (line[0] == '"' or found[2] != "\t") and len(name) > 1 and name[0] == name[-1] == '"':
                name = name[1:-1].replace('""', '"')
            labels.append(timed_label(name or UNNAMED, parse_seconds(found[1]), parse_seconds(found[3])))
        except UserError as error:
            carry_on(error.at(path, number))
    return labels


def format_audacity(labels: list[Label]) -> str:
    """A line break in a label becomes a space."""
    return "".join(
        f"{format_seconds(start)}\t{format_seconds(end)}\t{' '.join(name.splitlines())}\n"
        for start, end, name in spans_of(labels)
    )
