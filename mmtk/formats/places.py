"""Finds the line of a word or an utterance again, once there is something to say about it.

Readers keep no line numbers, which would slow every sound file for the sake of the faulty ones.
"""

import os
import re
import unicodedata
from functools import cached_property, lru_cache
from itertools import pairwise

from mmtk.formats.text import read_text, unescape, utterance_id

_WORD = re.compile(r"""[^\s"()\[\]{}|;=]+""")
_HEAD = re.compile(r"""\s*"?([^\s"]+?)(?:\(\d+\))?"?(?:\s|$)""")
_ENTRY = re.compile(r"""\s*["']?(.*\.(?:lab|rec)|\*/.*?)["']?\s*""", re.IGNORECASE)


class Places:
    """Line numbers count from 1. There are none for a pipe, which cannot be read twice."""

    def __init__(self, path: str) -> None:
        self._text = unicodedata.normalize("NFC", read_text(path)) if os.path.isfile(path) else ""
        # A language model is large, and has its words at the top.
        self._unread = enumerate(re.finditer(r".*\n?", self._text), 1)
        self._words: dict[str, int] = {}

    def of_word(self, word: str) -> int | None:
        """The first line that has it."""
        while word not in self._words and (following := next(self._unread, None)):
            for field in _WORD.findall(following[1][0]):
                self._words.setdefault(unescape(field), following[0])
        return self._words.get(word)

    def of_head(self, word: str) -> int | None:
        """The first line that starts with it."""
        return self._heads.get(word)

    def of_entry(self, utterance: str) -> int | None:
        return self._entries.get(utterance) if self._entries else self.of_head(utterance)

    def in_entry(self, utterance: str, text: str) -> int | None:
        """The first line of the utterance's labels that has this word or time, or else the entry's own."""
        head = self.of_entry(utterance)
        for index in range((head or 1) - (not self._entries), len(self._lines)):
            line = unescape(self._lines[index])
            if _has_whole(line, text):
                return index + 1
            if self._entries and line.strip() == ".":
                break
        return head

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _heads(self) -> dict[str, int]:
        found = [(unescape(head[1]), n) for n, line in enumerate(self._lines, 1) if (head := _HEAD.match(line))]
        return dict(reversed(found))

    @cached_property
    def _entries(self) -> dict[str, int]:
        named = ((number, line) for number, line in enumerate(self._lines, 1) if "." in line and len(line) > 2)
        found = [(utterance_id(unescape(head[1])), n) for n, line in named if (head := _ENTRY.fullmatch(line))]
        return dict(reversed(found))


def _has_whole(line: str, text: str) -> bool:
    around = line.split(text) if text else []
    return any(not (before[-1:].isalnum() or after[:1].isalnum()) for before, after in pairwise(around))


def places_in(path: str) -> Places:
    return _places(os.path.abspath(path))


_places = lru_cache(8)(Places)
