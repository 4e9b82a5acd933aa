"""HTK label files and master label files (MLFs)."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import count, repeat

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on
from mmtk.core.transcription import Label, Transcription, Transcriptions
from mmtk.formats.text import numbered_lines, quote, read_words, split_fields, unescape, utterance_id

MLF_HEADER = "#!MLF!#\n"
LABEL_SUFFIXES = (".lab", ".rec")
_ENTRY = re.compile(r"""(?:"(.*?)"|'(.*?)'|(\S+))(?:\s*([-=]>)\s*(.+))?""")
_USUAL_ENTRY = re.compile(r'"\*/([\w-]+)\.(?:lab|rec)"', re.ASCII)
_NEXT_ENTRY = re.compile(r'"(?:\*[/\\].*|.*\.(?:lab|rec))"', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|-inf")
# Times with decimal commas, or parted as a spreadsheet parts them.
_SPREADSHEET_TIMES = re.compile(r"\d++(?:,\d++)?\s++\d++,\d++\s++\S|[\d.]++([,;])[\d.]++\1[^\d\s]|[\d,]++;[\d,]++;.")
_PLAIN_NAME = re.compile(r"""(?!["']|\.$|///$|#!MLF!#$)[^\s\\]+""")
# Below this many characters, loading a kernel takes longer than it saves.
SMALLEST_BULK = 100_000
# No label lasts under a millisecond, so a smaller time with decimals is in seconds.
_SMALLEST_DECIMAL_TIME = 10_000
_LARGEST_SCORE = 1e38


def read_labels(path: str) -> Transcriptions:
    """An MLF, a label file, an annotation file, or a folder of such files. `PATH:TIER` chooses a tier."""
    if path.lower().endswith(".mlf") and not os.path.isdir(path):
        return parse_mlf(read_words(path), path)
    from mmtk.formats.label_files import read_any_labels

    return read_any_labels(path, transcripts=False)


def is_mlf(text: str) -> bool:
    return text[:4096].lstrip().upper().startswith(MLF_HEADER.strip())


def parse_mlf(text: str, path: str) -> Transcriptions:
    number, first = next(numbered_lines(text[:4096]), (1, ""))
    if first.upper() != MLF_HEADER.strip():
        cause = (
            f"an MLF starts with #!MLF!#, not with {excerpt(first)}" if first else "there are no labels: it is empty"
        )
        fault = UserError(cause, path=path, line=number, remedy="put #!MLF!# alone on the first line" if first else "")
        if not _NEXT_ENTRY.fullmatch(first):
            raise fault
        carry_on(fault)
    entries: list[tuple[str, Transcription, int]] = []
    read_entries(text, path, lambda line, number: _open_entry(line, number, entries))
    return Transcriptions(_by_id(entries, path), path)


def read_entries(text: str, path: str, open_entry: Callable[[str, int], Transcription | None]) -> None:
    """`open_entry` gets each heading with its line number, and gives what is to hold its labels, if any follow."""
    entry: Transcription | None = None
    for number, line, labels in _lines(text):
        if labels and entry:
            entry[-1] += labels
        try:
            if line == ".":
                entry = None
            elif line and entry is not None and not (line[0] == '"' and _NEXT_ENTRY.fullmatch(line)):
                _add_line(entry, line)
            elif line and line.upper() != MLF_HEADER.strip():  # MLFs that were joined with cat have several.
                entry = open_entry(line, number)
        except UserError as error:
            carry_on(error.at(path, number))
            # The labels under a bad heading are not headings too.
            entry = entry or [[]]


def _lines(text: str) -> Iterable[tuple[int, str, Sequence[Label]]]:
    """Numbered lines, each with the labels before it that have been read in bulk."""
    if len(text) >= SMALLEST_BULK:
        from mmtk.formats.plain_labels import split_off_plain_labels

        if found := split_off_plain_labels(text):
            return found
    return zip(count(1), map(str.strip, text.split("\n")), repeat(()))


def parse_label_file(text: str, path: str) -> Transcription:
    transcription: Transcription = [[]]
    for number, line in numbered_lines(text):
        try:
            _add_line(transcription, line)
        except UserError as error:
            carry_on(error.at(path, number))
    return transcription


def _open_entry(line: str, number: int, entries: list[tuple[str, Transcription, int]]) -> Transcription | None:
    if usual := _USUAL_ENTRY.fullmatch(line):
        entries.append((usual[1], [[]], number))
        return entries[-1][1]
    found = _ENTRY.fullmatch(line)
    if found is None:
        raise UserError(f'expected a file pattern such as "*/ID.lab", not {excerpt(line)}')
    pattern = found[1] or found[2] or found[3] or ""
    # Here a backslash before a letter parts Windows folders, and escapes nothing.
    utterance = utterance_id(unescape(re.sub(r"""\\\\|\\(?![0-3][0-7][0-7]|["'])""", "/", pattern)))
    if found[4]:
        listed = _read_folder(split_fields(found[5])[0], utterance, recursive=found[4] == "=>")
        entries += [(key, transcription, number) for key, transcription in listed.items()]
        return None
    entries.append((utterance, [[]], number))
    return entries[-1][1]


def _by_id(entries: list[tuple[str, Transcription, int]], path: str) -> dict[str, Transcription]:
    by_id: dict[str, Transcription] = {}
    for utterance, transcription, number in entries:
        if by_id.setdefault(utterance, transcription) != transcription:
            cause = f"a second, different entry for {utterance!r}"
            carry_on(UserError(cause, path=path, line=number, remedy="keep one"))
    return by_id


def _read_folder(folder: str, pattern: str, recursive: bool) -> dict[str, Transcription]:
    places = os.walk(folder) if recursive else [(folder, [], os.listdir(folder))]
    paths = sorted(os.path.join(place, name) for place, _, names in places for name in names)
    wanted = [p for p in paths if p.lower().endswith(LABEL_SUFFIXES) and fnmatchcase(utterance_id(p), pattern)]
    return _by_id([(utterance_id(p), parse_label_file(read_words(p), p), 0) for p in wanted], folder)


def _add_line(transcription: Transcription, line: str) -> None:
    """A line is `[start [end]] name [score] {auxiliary name [score]}`."""
    if line == "///":
        transcription.append([])
        return
    if ("," in line or ";" in line) and _SPREADSHEET_TIMES.match(line):
        raise UserError(
            f"{excerpt(line)} has commas or semicolons in its times",
            remedy="write `start end label` in units of 100 ns",
        )
    fields = split_fields(line)
    if len(fields) == 1:
        transcription[-1].append(Label(fields[0]))
        return
    start = end = None
    if line[0] not in "\"'" and _is_number(fields[0]):
        if not _is_number(fields[1]):
            start = _ticks(fields.pop(0), fields[0])
        elif len(fields) == 2:
            raise UserError(f"{excerpt(line)} has times but no label", remedy="write `start end label`")
        else:
            start, end = _ticks(fields[0], fields[1]), _ticks(fields[1], fields[1])
            if end < start:
                raise UserError(f"{excerpt(line)} ends before it starts", remedy="write `start end label`")
            del fields[:2]
    levels: list[tuple[str, float | None]] = [(fields[0], None)]
    for field in fields[1:]:
        if levels[-1][1] is None and _is_number(field):
            levels[-1] = (levels[-1][0], _score(field))
        else:
            levels.append((field, None))
    transcription[-1].append(Label(levels[0][0], start, end, levels[0][1], tuple(levels[1:])))


def _is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def _score(field: str) -> float:
    """Some programs write the least number that they have for the log of zero."""
    if (score := float(field)) > _LARGEST_SCORE:
        raise UserError(f"the score {excerpt(field)} is too large")
    return score if score > -_LARGEST_SCORE or field == "-inf" else -_LARGEST_SCORE


def _ticks(field: str, end: str) -> int:
    if field.isdecimal() and len(field) < 19:
        return int(field)
    if not 0 <= float(field) < 1e18 or not (_is_number(end) and float(end) >= _SMALLEST_DECIMAL_TIME):
        raise UserError(f"{excerpt(field)} is not a time in units of 100 ns", remedy="multiply seconds by 10000000")
    return round(float(field))


def format_entry(utterance: str, transcription: Transcription, suffix: str = "rec") -> str:
    return f"{quote(f'*/{utterance}.{suffix}', always=True)}\n{format_label_file(transcription)}.\n"


def format_mlf(entries: Iterable[tuple[str, Transcription]], suffix: str = "rec") -> str:
    return MLF_HEADER + "".join(format_entry(utterance, transcription, suffix) for utterance, transcription in entries)


def format_label_file(transcription: Transcription) -> str:
    return "///\n".join(map(_format_labels, transcription))


def _format_labels(labels: list[Label]) -> str:
    # The commonest lines are written here, without a call for each.
    lines = []
    for label in labels:
        name, start, end, score, levels = label
        if levels or end is None or start is None:
            bare = start is None and score is None and not levels
            lines.append(f"{_written_name(name, end is not None)}\n" if bare else _format_label(label))
        elif score is None:
            lines.append(f"{start} {end} {_written_name(name)}\n")
        else:
            lines.append(f"{start} {end} {_written_name(name)} {score:.6f}\n")
    return "".join(lines)


@lru_cache(1 << 16)
def _written_name(name: str, timed: bool = True) -> str:
    # Without both times before it, a number would be read as a time.
    plain = _PLAIN_NAME.fullmatch(name) and (timed or not (_is_number(name) or _SPREADSHEET_TIMES.match(name)))
    written = name if plain else quote(name, always=True)
    # Nor may it look like the head of the next entry.
    return written.replace("*", "\\052", 1).replace(".", "\\056") if _NEXT_ENTRY.fullmatch(written) else written


@lru_cache(1 << 16)
def _written_level(name: str) -> tuple[str, bool]:
    return quote(name), _is_number(name)


def _format_label(label: Label) -> str:
    name, start, end, score, levels = label
    line = _written_name(name, end is not None)
    if start is not None:
        line = f"{start} {line}" if end is None else f"{start} {end} {line}"
    for level, level_score in levels:
        written, is_numeric = _written_level(level)
        if score is not None:
            line = f"{line} {score or 0.0:.6f} {written}"
        else:
            # A score keeps a numeric name from being read as the score of the name before it.
            line = f"{line} 0.000000 {written}" if is_numeric else f"{line} {written}"
        score = level_score
    return f"{line}\n" if score is None else f"{line} {score:.6f}\n"
