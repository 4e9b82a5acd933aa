"""HDMan: merges and edits dictionaries. They need not be sorted."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from mmtk.core.dictionary import Pronunciation
from mmtk.core.phone_names import base_phone
from mmtk.formats.edit_scripts import Edit, read_edits
from mmtk.formats.literal_dictionary import LiteralDictionary, format_columns
from mmtk.formats.text import numbered_lines, quote, read_words, split_fields
from mmtk.htk.command import Command, Tool, file_name
from mmtk.htk.edit_language import SIDES, change_of, unsupported
from mmtk.labels.sequence_edits import changes_due, merged_spans, with_contexts

_FLAGS = {
    "a": "s  characters that start comment lines [#]",
    "b": "s  the phone that marks a word boundary [#]",
    "e": "s  folder of the edit scripts",
    "g": "s  the global edit script [global.ded]",
    "h": "i i  skip this many lines of that source",
    "i": "  write output symbols",
    "j": "  write probabilities",
    "l": "s  write a log",
    "m": "  merge the pronunciations of all sources",
    "n": "s  list the phones that were written",
    "o": "  write no dictionary",
    "p": "s  note in the log the phones that this list lacks",
    "t": "  tag each line with its source",
    "w": "s  take only these words",
}


class _Entry(NamedTuple):
    said: Pronunciation
    source: str


Phones = tuple[str, ...]
Step = Callable[[str, list[_Entry]], list[_Entry]]


def _each(change: Callable[[str, Phones], Iterable[str]]) -> Step:
    return lambda word, entries: [
        _Entry(Pronunciation(tuple(change(word, said.phones)), *said[1:]), source) for said, source in entries
    ]


class _Script:
    def __init__(self, path: str, boundary: str) -> None:
        self.path, self.exists = path, os.path.isfile(path)
        edits = read_edits(path) if self.exists else []
        self._contexts = {e.take(2)[0]: set(e.arguments[1:]) for e in edits if e.name == "DC"}
        self._boundary, self.raw = boundary, any(edit.name == "IR" for edit in edits)
        self._edits = [(edit, self._compile(edit)) for edit in edits if edit.name not in ("DC", "IR")]

    def renamed(self, word: str) -> str:
        for edit, _ in self._edits:
            word = _renamed(edit, word)
        return word

    def __call__(self, word: str, entries: list[_Entry]) -> list[_Entry]:
        for edit, step in self._edits:
            entries, word = step(word, entries), _renamed(edit, word)
        return entries

    def _compile(self, edit: Edit) -> Step:
        name, words = edit.name, edit.arguments
        if name in ("AS", "DD", "DP", "DS", "DW", "FW", "RS", "MP", "RP", "RW", "SP"):
            first, *rest = edit.take(2 if name in ("MP", "RP", "RW", "SP") else 1)
        match name:
            case "AS":
                return lambda word, entries: [
                    _Entry(said._replace(phones=(*said.phones, silence)), source)
                    for silence in words
                    for said, source in entries
                ]
            case "CR":
                change = change_of(edit, edit.take(4, 4)[0], words[1:], self._contexts)
                return _each(
                    lambda _, ps: (c.new if c else p for p, c in zip(ps, changes_due(ps, [change]), strict=True))
                )
            case "DD":
                return lambda w, entries: [e for e in entries if (w, *e.said.phones[: len(rest)]) != tuple(words)]
            case "DP":
                return _each(lambda _, phones: (phone for phone in phones if phone not in words))
            case "DS":
                return lambda _, entries: [e for e in entries if e.source != os.path.basename(first)] or entries
            case "DW":
                return lambda word, entries: [] if word in words else entries
            case "FW":
                return _each(lambda word, phones: (f"{word}.{p}" if word in words else p for p in phones))
            case "LC" | "RC" | "TC":
                edit.take(0, len(SIDES[name]))
                return _each(lambda _, phones: with_contexts(phones, SIDES[name], words, [self._boundary]))
            case "LP" | "UP":
                return _each(lambda _, phones: map(str.lower if name == "LP" else str.upper, phones))
            case "LW" | "UW" | "RW":
                return lambda _, entries: entries
            case "MP":
                return _each(lambda _, ps: (first if found else ps[a] for a, _, found in merged_spans(ps, rest)))
            case "RP":
                return _each(lambda _, phones: (first if phone in rest else phone for phone in phones))
            case "RS" if first == "cmu":
                return _each(lambda _, phones: (p[:-1] if p[1:][-1:] in ("0", "1", "2") else p for p in phones))
            case "SP":
                return _each(lambda _, phones: (part for p in phones for part in (rest if p == first else [p])))
        raise unsupported(edit)


def _renamed(edit: Edit, word: str) -> str:
    if edit.name == "RW" and word in edit.arguments[1:]:
        return edit.arguments[0]
    return word.lower() if edit.name == "LW" else word.upper() if edit.name == "UW" else word


class _Source:
    def __init__(self, command: Command, number: int) -> None:
        path = command.arguments[number]
        self.name = os.path.basename(path)
        self.script = _Script(file_name(path, command.text("e")) + ".ded", command.text("b", "#"))
        skipped = next((int(lines) for lines, own in command.every("h") if int(own) == number), 0)
        self.dictionary = LiteralDictionary(path, command.text("a", "#"), skipped, self.script.raw)
        self.spellings: dict[str, list[str]] = {}
        for word in self.dictionary:
            self.spellings.setdefault(self.script.renamed(word), []).append(word)
        self.used = [0, 0]

    def entries(self, word: str) -> list[_Entry]:
        found = [
            entry
            for own in self.spellings.get(word, ())
            for entry in self.script(own, [_Entry(said, self.name) for said in self.dictionary[own]])
        ]
        self.used = [self.used[0] + bool(found), self.used[1] + len(found)]
        return found


def _first_fields(path: str) -> list[str]:
    return [split_fields(line)[0] for _, line in numbered_lines(read_words(path))]


def _run(command: Command) -> None:
    target, sources = command.arguments[0], [_Source(command, number) for number in range(1, len(command.arguments))]
    script = _Script(file_name(command.text("g", "global.ded"), command.text("e")), command.text("b", "#"))
    if command.has("g") and not script.exists:
        command.warn(f"there is no script file {script.path}")
    wanted = set(_first_fields(command.text("w")) if command.has("w") else (w for s in sources for w in s.spellings))
    result: dict[str, dict[Phones, _Entry]] = {}
    missing = []
    for word in sorted(wanted):
        found = filter(None, (source.entries(word) for source in sources))
        entries = [entry for own in found for entry in own] if command.has("m") else next(found, [])
        missing += [word] * (not entries)
        for entry in script(word, entries):
            result.setdefault(script.renamed(word), {}).setdefault(entry.said.phones, entry)
    lines = [(word, *entry) for word in sorted(result) for entry in result[word].values()]
    phones = Counter(phone for _, said, _ in lines for phone in said.phones)
    if not command.has("o"):
        options, tagged = (command.has("i"), command.has("j")), command.has("t")
        command.write(target, "".join(format_columns(w, said, *options, own * tagged) for w, said, own in lines))
    if command.has("n"):
        command.write(command.text("n"), "".join(f"{quote(phone)}\n" for phone in phones))
    if command.has("l"):
        log = [
            f"WARNING: no script file {own.path}" for own in (script, *(s.script for s in sources)) if not own.exists
        ]
        log += _titled("Missing Words", missing) * bool(missing)
        rows = [(s.name, len(s.dictionary), s.used[0], s.dictionary.line_count, s.used[1]) for s in sources]
        rows.append((os.path.basename(target), len(result), len(result), len(lines), len(lines)))
        table = ["{:>12} {:9} {:10} {:10} {:10}".format(*row) for row in rows]
        log += [
            "",
            *_titled("Dictionary Usage Statistics", ["  Dictionary    TotalWords WordsUsed  TotalProns PronsUsed"]),
        ]
        log += [*table, "", *[f"{len(wanted)} words required, {len(missing)} missing", ""] * command.has("w")]
        log += _phone_counts(command, Counter(map(base_phone, phones.elements())))
        command.write(command.text("l"), "\n".join([*log, "", f"Dictionary {target} created", ""]))
    elif missing and command.has("w"):
        command.warn(f"{len(missing)} words have no pronunciation, such as {missing[0]!r}; -l lists them")
    command.note(f"Dictionary {target} created - {len(wanted)} words processed, {len(missing)} missing")


def _titled(title: str, lines: list[str], rule: int = 0) -> list[str]:
    return [title, "-" * (rule or len(title)), *lines]


def _phone_counts(command: Command, phones: Counter[str]) -> list[str]:
    def counted(names: Iterable[str]) -> list[str]:
        return [f"{index:3}. {name:5} : {phones[name]:5}" for index, name in enumerate(names, 1)]

    known = _first_fields(command.text("p")) if command.has("p") else []
    new = _titled("New Phone Usage Counts", counted(phone for phone in phones if phone not in known), 21)
    return [*_titled("Def Phone Usage Counts", counted(known), 21), *new] if known else new


TOOL = Tool("newDict srcDicts...", _FLAGS, _run, "HDMan -m -w words.list -n phones.list dict cmudict")
