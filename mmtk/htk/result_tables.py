"""HResults' two layouts, which scripts parse."""

import os
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from mmtk.core.wildcards import masked
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.htk.command import Command
from mmtk.scoring.edits import Pair
from mmtk.scoring.errors import Counts, total

_MOST_NAMED_FILES = 5
_NIST_RULE, _NIST_DOUBLE_RULE = f"    |{'-' * 61}|", f"    |{'=' * 61}|"
_NIST_COLUMNS = "|  Corr    Sub    Del    Ins    Err"


class Scored(NamedTuple):
    name: str
    reference: str
    pairs: list[Pair]
    counts: Counts


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def _row(c: Counts, width: int = 3) -> str:
    counts = f"H={c.hits:4}, D={c.deletions:3}, S={c.substitutions:3}, I={c.insertions:3}, N={c.words:{width}}"
    return f"{_percent(c.hits, c.words):6.2f}({_percent(c.hits - c.insertions, c.words):6.2f})  [{counts}]"


def _nist_figures(c: Counts) -> str:
    parts = (c.hits, c.substitutions, c.deletions, c.insertions, c.errors)
    return "".join(f" {_percent(part, c.words):6.2f}" for part in parts)


def _right(files: list[Scored]) -> int:
    return sum(not file.counts.errors for file in files)


def _alignment(file: Scored) -> list[str]:
    widths = [max(len(said or ""), len(heard or "")) for said, heard in file.pairs]
    said, heard = ("".join(f"{p[side] or '':{w}} " for p, w in zip(file.pairs, widths, strict=True)) for side in (0, 1))
    names = f"{os.path.basename(file.reference)} vs {os.path.basename(file.name)}"
    return [f"Aligned transcription: {names}", f" LAB: {said}", f" REC: {heard}"] if file.counts.errors else []


def _sources(command: Command) -> list[tuple[str, str]]:
    lists = {"Ref": command.texts("I") or [command.text("L")], "Rec": command.arguments[1 : 1 + _MOST_NAMED_FILES]}
    return [("" if index else title, path) for title, paths in lists.items() for index, path in enumerate(paths)]


def _speakers(command: Command, files: list[Scored]) -> list[tuple[str, list[Scored]]]:
    found = defaultdict(list)
    for file in files if command.has("k") else []:
        found[masked(command.text("k"), file.name)].append(file)
    return sorted(found.items())


def plain_layout(command: Command, files: list[Scored]) -> list[str]:
    speakers = _speakers(command, files)
    width = 78 if speakers else 67

    def bar(title: str, filler: str = "-") -> str:
        return (filler * ((width - len(title) - 3) // 2) + f" {title} ").ljust(width, filler)

    head = [bar("HTK Results Analysis", "="), f"  Date: {time.ctime()}"]
    head += [f"  {title:3} : {path}" for title, path in _sources(command)]
    lines = [f"{'-' * 24} Sentence Scores {'-' * 26}", *head, bar("File Results")] if command.has("f") else []
    for file in files:
        lines += [f"{os.path.basename(file.name)}:  {_row(file.counts)}"] if command.has("f") else []
        lines += _alignment(file) if command.has("t") else []
    lines += head * (not command.has("f"))
    if speakers:
        lines += [bar("Speaker Results"), "spkr: %Corr( %Acc )  [ Hits, Dels, Subs, Ins, #Words] %S.Corr [ #Sent ]"]
        lines.append("-" * width)
    for speaker, own in speakers:
        row = _row(total(file.counts for file in own), 4)
        lines.append(f"{speaker}: {row} {_percent(_right(own), len(own)):6.2f} [N={len(own):3}]")
    c, right = total(file.counts for file in files), _right(files)
    sentences = f"{_percent(right, len(files)):.2f} [H={right}, S={len(files) - right}, N={len(files)}]"
    words = f"[H={c.hits}, D={c.deletions}, S={c.substitutions}, I={c.insertions}, N={c.words}]"
    lines += [bar("Overall Results"), f"{command.text('a', 'SENT')}: %Correct={sentences}"]
    shares = f"%Corr={_percent(c.hits, c.words):.2f}, Acc={_percent(c.hits - c.insertions, c.words):.2f}"
    lines.append(f"{command.text('b', 'WORD')}: {shares} {words}")
    lines += [bar("Confusion Matrix"), *_confusions(command, files)] if command.has("p") else []
    return [*lines, "=" * width]


def nist_layout(command: Command, files: list[Scored]) -> list[str]:
    def fitted(text: str, width: int) -> str:
        return text if len(text) <= width else ">" + text[1 - width :]

    def summary(title: str, own: list[Scored]) -> str:
        figures, wrong = _nist_figures(total(file.counts for file in own)), _percent(len(own) - _right(own), len(own))
        return f"    | {fitted(title, 7):>7} | {len(own):4}  |{figures} {wrong:6.2f} |"

    lines = [line for file in files for line in _alignment(file)] if command.has("t") else []
    lines += [f"    ,{'-' * 61}.", f"    | {'HTK Results Analysis at ' + time.ctime():60}|"]
    lines += [f"    | {title:3}: {fitted(path, 54):55}|" for title, path in _sources(command)]
    if command.has("f"):
        lines += [_NIST_RULE, f"    |      FILE       {_NIST_COLUMNS}         |"]
        for file in files:
            name = fitted(os.path.basename(file.name), 15)
            lines += [_NIST_RULE, f"    | {name:>15} |{_nist_figures(file.counts)}        |"]
    if speakers := _speakers(command, files):
        lines += [_NIST_RULE, f"    |    SPKR | # Snt {_NIST_COLUMNS}  S. Err |"]
        lines += [*(line for speaker in speakers for line in (_NIST_RULE, summary(*speaker))), _NIST_DOUBLE_RULE]
    else:
        lines += [_NIST_DOUBLE_RULE, f"    |           # Snt {_NIST_COLUMNS}  S. Err |", _NIST_RULE]
    lines += [summary("Sum/Avg", files), f"    `{'-' * 61}'"]
    return lines + (_confusions(command, files) if command.has("p") else [])


def _confusions(command: Command, files: list[Scored]) -> list[str]:
    cells, words = Counter(pair for file in files for pair in file.pairs), sum(file.counts.words for file in files)
    said, heard = ({pair[side] for pair in cells} for side in (0, 1))
    listed = [name.upper() if command.has("c") else name for name in LiteralDictionary(command.arguments[0])]
    names = list(dict.fromkeys([*listed, *sorted(filter(None, said | heard))]))
    columns, height = [name for name in names if name in heard], min(max(map(len, names), default=1), 5)
    lines = ["     " + "".join(f"  {name[row : row + 1]:1} " for name in columns) for row in range(height)]
    lines[-1] += " Del [ %c / %e]"
    for name in (name for name in names if name in said):
        row = [cells[name, column] for column in columns]
        wrong = sum(row) - cells[name, name]
        shares = f" [{_percent(cells[name, name], sum(row)):4.1f}/{_percent(wrong, words):3.1f}]" * bool(wrong)
        lines.append(f"{name[:4]:>4}{''.join(f'{cell:4}' for cell in row)}{cells[name, None]:5}{shares}")
    return [*lines, "Ins " + "".join(f"{cells[None, column]:4}" for column in columns)]
