"""Keeps arrays for later: in memory while there is room, and then in files that go when nothing refers to them."""

import glob
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.partials import is_locked, locked

_SUFFIX = ".rows"
Nested = TypeVar("Nested")


class _File:
    """There is one for each path in a process, however often it travels to a cluster's workers and back."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return _file, (self.path,)


_files: weakref.WeakValueDictionary[str, _File] = weakref.WeakValueDictionary()
# A worker reads and writes the files, but only the process that made their folder removes them.
_own_folders: set[str] = set()


def _file(path: str) -> _File:
    new = _File(path)
    found = _files.setdefault(path, new)
    if found is new and os.path.dirname(path) in _own_folders:
        weakref.finalize(new, _remove, path)
    return found


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)


@dataclass(frozen=True, slots=True)
class Stored:
    """An array in a file. It has a length and slices of rows, and `np.asarray` reads it."""

    file: _File
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "Stored":
        first, end, _ = rows.indices(len(self))
        offset = self.offset + first * math.prod(self.shape[1:]) * self.dtype.itemsize
        return replace(self, offset=offset, shape=(max(0, end - first), *self.shape[1:]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        # Read, not mapped: mapped pages would count against a job's limit of memory.
        array = np.empty(self.shape, self.dtype)
        with open(self.file.path, "rb") as stream:
            stream.seek(self.offset)
            if stream.readinto(array.data) != array.nbytes:
                raise UserError("was cut short while in use", path=self.file.path, remedy="run the command again")
        return array


Rows = np.ndarray | Stored
Keep = Callable[[np.ndarray], Rows]


class Scratch:
    """Without a folder, everything stays in memory. What it has been given must not be changed."""

    def __init__(self, folder: str | None = None, room: float = math.inf) -> None:
        self._folder, self._room, self._counting = folder, room, threading.RLock()

    @contextmanager
    def keeping(self) -> Iterator[Keep]:
        """The arrays of one block share a file, and can be read once the block has ended."""
        with ExitStack() as stack:
            opened: list[Any] = []

            def keep(array: np.ndarray) -> Rows:
                if self._folder is None or not array.size:
                    return array
                if self._reserve(array.nbytes):
                    own = array if array.base is None else array.copy()
                    weakref.finalize(own, self._reserve, -own.nbytes).atexit = False
                    return own
                if not opened:
                    opened.extend(stack.enter_context(self._new_file(self._folder)))
                file, stream = opened
                stored = Stored(file, stream.tell(), array.shape, array.dtype)
                stream.write(np.ascontiguousarray(array).data)
                return stored

            yield keep

    def keep(self, value: Nested) -> Nested:
        """An array, or named tuples with arrays in them, for `fetch`."""
        with self.keeping() as keep:
            return _each_array(keep, value)

    def _reserve(self, size: int) -> bool:
        with self._counting:
            fits = size <= self._room
            self._room -= size * fits
        return fits

    @contextmanager
    def _new_file(self, folder: str) -> Iterator[tuple[_File, Any]]:
        # A new name each time, so that a task that is run again cannot spoil its first result.
        file = _file(os.path.join(folder, os.urandom(12).hex() + _SUFFIX))
        try:
            os.makedirs(folder, exist_ok=True)
            with open(file.path, "xb") as stream:
                yield file, stream
        except OSError as error:
            error.filename = error.filename or folder
            raise


def fetch(value: Nested) -> Nested:
    return _each_array(np.asarray, value)


def _each_array(function: Callable[[Any], Any], value: Nested) -> Nested:
    if isinstance(value, np.ndarray | Stored):
        return function(value)
    if hasattr(value, "_make"):
        return value._make(_each_array(function, field) for field in cast(tuple[Any, ...], value))
    return value


@contextmanager
def scratch_in(folder: str, room: int) -> Iterator[Scratch]:
    """`room` is in bytes. The last run to leave the folder removes it, with what a killed run left there."""
    folder = os.path.abspath(folder)

    def clear() -> None:
        if is_locked(folder):
            return
        for path in glob.glob(os.path.join(glob.escape(folder), "[0-9a-f]" * 24 + _SUFFIX)):
            _remove(path)
        with suppress(OSError):
            os.rmdir(folder)

    clear()
    _own_folders.add(folder)
    with ExitStack() as stack:
        stack.callback(clear)
        # Most runs never write to it, so it is no error yet if it cannot be made.
        with suppress(OSError):
            os.makedirs(folder, exist_ok=True)
            stack.enter_context(locked(folder, shared=True))
        yield Scratch(folder, room)
