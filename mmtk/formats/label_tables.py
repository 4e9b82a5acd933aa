"""Small tables that go with labels: class maps, durations, clocks, and transcribers' lines of `words/intent`."""

import os
import re
from collections.abc import Iterator

from mmtk.core.clock import Clock
from mmtk.core.errors import UserError, excerpt
from mmtk.core.time import TICKS_PER_SECOND, seconds
from mmtk.core.transcription import Label, Transcriptions
from mmtk.formats.cells import has_cells, has_decimal_commas, is_missing, parse_cell, separated_cells
from mmtk.formats.labels import is_mlf, parse_mlf
from mmtk.formats.text import numbered_lines, quote, read_words, split_fields, utterance_id

_ARROW = re.compile("->|=>|→")
CLOCK_HEADING = "id\toffset (s)\tdrift (ppm)\t{quality}\n"


def _rows(path: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in numbered_lines(read_words(path)):
        fields = split_fields(line)
        if len(fields) != 2 or fields[0][-1:] in ",;":
            fields = list(filter(None, separated_cells(_ARROW.sub("\t", line.strip(",;"))))) or fields
        if not line.startswith("#") and has_cells(line):
            yield number, fields


def read_class_map(path: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, fields in _rows(path):
        if len(fields) != 2 or not all(fields):
            raise UserError(f"expected `old new`, not {excerpt(' '.join(fields))}", path=path, line=number)
        if names.setdefault(*fields) != fields[1]:
            raise UserError(f"{fields[0]!r} is mapped a second time", path=path, line=number, remedy="keep one")
    return names


def _numbers_by_id(path: str, layout: str, largest: list[float]) -> dict[str, list[float]]:
    """Lines above the first with numbers are headings."""
    table: dict[str, list[float]] = {}
    rows = list(_rows(path))
    commas = has_decimal_commas(field for _, fields in rows for field in fields)
    for number, (utterance, *fields) in rows:
        if not table and not (fields and (re.match(r"[-+.]*\d|#", fields[0]) or is_missing(fields[0]))):
            continue
        try:
            values = [parse_cell(field, "a value", commas) for field in fields[: len(largest)]]
            if len(values) < len(largest) or any(abs(v) > most for v, most in zip(values, largest, strict=True)):
                raise UserError(f"expected `{layout}`, not {excerpt(' '.join([utterance, *fields]))}")
            if table.setdefault(utterance, values) != values:
                raise UserError(f"a second line for {utterance!r}", remedy="keep one")
        except UserError as error:
            raise error.at(path, number) from None
    if not table:
        raise UserError(f"has no line `{layout}`", path=path)
    return table


def read_durations(path: str) -> dict[str, int]:
    table = _numbers_by_id(path, "id seconds", [1e6])
    if negative := [utterance for utterance, (value,) in table.items() if value < 0]:
        raise UserError(f"the duration of {negative[0]!r} is negative", path=path)
    return {utterance: round(value * TICKS_PER_SECOND) for utterance, (value,) in table.items()}


def read_clocks(path: str) -> dict[str, Clock]:
    table = _numbers_by_id(path, "id offset drift", [1e10, 5e5])
    return {name: Clock(round(offset * TICKS_PER_SECOND), ppm / 1e6) for name, (offset, ppm) in table.items()}


def format_clock(utterance: str, clock: Clock, quality: float) -> str:
    return f"{quote(utterance)}\t{seconds(clock.offset):.5f}\t{clock.drift * 1e6:.2f}\t{quality:.4f}\n"


def read_intent_words(path: str) -> Transcriptions:
    """Words with intents as auxiliary labels: from an MLF, a text of `words/intent`, or a folder of such texts."""
    if os.path.isdir(path):
        names = [name for name in sorted(os.listdir(path)) if name.lower().endswith(".txt") and name[0] != "."]
        paths = [os.path.join(path, name) for name in names]
        return Transcriptions({utterance_id(p): [_intent_words(read_words(p), p)] for p in paths}, path)
    text = read_words(path)
    if is_mlf(text):
        return parse_mlf(text, path)
    return Transcriptions({utterance_id(path): [_intent_words(text, path)]}, path)


def _intent_words(text: str, path: str) -> list[Label]:
    labels = []
    for number, line in numbered_lines(text):
        words, _, intent = line.rpartition("/")
        if not words or not intent.strip():
            raise UserError(f"expected `words/intent`, not {excerpt(line)}", path=path, line=number)
        labels += [Label(word, levels=((intent.strip(), None),)) for word in words.split()]
    return labels
