"""Master label files as HTK searches them: by patterns for whole file names, in order, with duplicates allowed."""

import os
import re
from typing import NamedTuple, cast

from mmtk.core.errors import UserError, excerpt
from mmtk.core.transcription import Transcription
from mmtk.core.wildcards import is_wild, matcher
from mmtk.formats.labels import is_mlf, read_entries
from mmtk.formats.text import split_fields

_PLAINLY_QUOTED = re.compile(r'"[^"\\]*"')
_REDIRECTION = re.compile(r"(.*\S)\s*([-=]>)\s*(.+)")


class Folder(NamedTuple):
    path: str
    whole: bool  # whether the folders in a file's name are looked for in it too


class MlfEntry(NamedTuple):
    pattern: str
    content: Transcription | Folder


def parse_entries(text: str, path: str) -> list[MlfEntry]:
    if not is_mlf(text):
        raise UserError(f"an MLF starts with #!MLF!#, not with {excerpt(text.strip()[:80])}", path=path, line=1)
    entries: list[MlfEntry] = []

    def open_entry(line: str, _: int) -> Transcription | None:
        if ">" in line and (found := _REDIRECTION.fullmatch(line)):
            entries.append(MlfEntry(_name(found[1]), Folder(_name(found[3]), found[2] == "=>")))
            return None
        transcription: Transcription = [[]]
        entries.append(MlfEntry(_name(line), transcription))
        return transcription

    read_entries(text, path, open_entry)
    return entries


def _name(text: str) -> str:
    return text[1:-1] if _PLAINLY_QUOTED.fullmatch(text) else " ".join(split_fields(text))


class MlfIndex:
    def __init__(self, entries: list[MlfEntry]) -> None:
        self.entries = entries
        self._plain: dict[str, int] = {}
        self._general: list[int] = []
        for index, (pattern, content) in enumerate(entries):
            tail = pattern.removeprefix("*/")
            if isinstance(content, Folder) or is_wild(tail) or (tail != pattern and "/" in tail):
                self._general.append(index)
            else:
                self._plain.setdefault(pattern, index)

    def find(self, name: str) -> Transcription | str | None:
        """The labels, or the file that an entry says they are in."""
        *folders, base = name.split("/")
        nowhere = len(self.entries)
        first = min(self._plain.get(name, nowhere), self._plain.get(f"*/{base}", nowhere))
        if first < nowhere and not (self._general and self._general[0] < first):
            return cast("Transcription", self.entries[first].content)
        for index in (*(index for index in self._general if index < first), *[first] * (first < nowhere)):
            pattern, content = self.entries[index]
            if index != first and not matcher((pattern, pattern.removeprefix("*/")))(name):
                continue
            if not isinstance(content, Folder):
                return content
            for depth in range(1 + len(folders) * content.whole):
                if os.path.isfile(path := os.path.join(content.path, *folders[len(folders) - depth :], base)):
                    return path
        return None
