"""Knows which files a run reads, under whatever names, so that it never writes over them."""

import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

_watching: list["InputGuard"] = []


class InputGuard:
    def __init__(self) -> None:
        self._named, self._opened = _Files(), _Files()
        self._updated: set[str] = set()

    def protect(self, paths: Iterable[str]) -> None:
        """Files that the user named as inputs, even if they are yet to be read."""
        self._named.waiting += paths

    def watch(self) -> None:
        """Also protects standard input's file and all that is opened from now on: transcripts, a model's parts ..."""
        if not _watching:
            sys.addaudithook(_note_opening)
        _watching[:] = [self]
        self._named.waiting.append(0)

    def allow_update(self, paths: Iterable[str]) -> None:
        """Files that the tool reads in order to replace them. Those that `protect` was given stay protected."""
        self._updated.update(map(os.path.realpath, paths))

    def is_input(self, path: str, found: os.stat_result) -> bool:
        return found in self._named or (found in self._opened and os.path.realpath(path) not in self._updated)


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    # Python tells of every `open`, so that no reader can be forgotten. Only os.open gives no mode.
    if event == "open" and "r" in (arguments[1] or ""):
        path = arguments[0]
        if not (isinstance(path, int) or str(path).endswith(".pyc")):
            _watching[0]._opened.waiting.append(path)


class _Files:
    """Paths are looked at only when it is asked, since most outputs are new files."""

    def __init__(self) -> None:
        self.waiting: list[str | int] = []
        self._seen: set[str | int] = set()
        self._identities: set[tuple[int, int]] = set()
        self._looking = threading.Lock()

    def __contains__(self, found: os.stat_result) -> bool:
        with self._looking:
            while self.waiting:
                if (path := self.waiting.pop()) not in self._seen:
                    self._seen.add(path)
                    with suppress(OSError, ValueError):
                        own = os.stat(path)
                        self._identities.add((own.st_dev, own.st_ino))
        return (found.st_dev, found.st_ino) in self._identities
