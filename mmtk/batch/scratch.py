"""Keeps arrays for later: in memory while there is room, and then in files that go when nothing refers to them."""

import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.partials import partial_folder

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

    def __init__(self, folder: Callable[[], str] | None = None, room: float = math.inf) -> None:
        self._folder, self._room, self._changing = folder, room, threading.RLock()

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
        with self._changing:
            fits = size <= self._room
            self._room -= size * fits
        return fits

    @contextmanager
    def _new_file(self, make_folder: Callable[[], str]) -> Iterator[tuple[_File, Any]]:
        with self._changing:
            folder = make_folder()
        # A new name each time, so that a task that is run again cannot spoil its first result.
        file = _file(os.path.join(folder, os.urandom(12).hex()))
        try:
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
def scratch_beside(output: str, room: int) -> Iterator[Scratch]:
    """`room` is in bytes. The hidden folder is made when it is needed, or with no room at once, for other processes."""
    parent, name = os.path.split(output := os.path.abspath(output))
    parent = output if os.path.isdir(output) and not os.access(parent, os.W_OK) else parent

    @cache
    def folder() -> str:
        os.makedirs(parent, exist_ok=True)
        _own_folders.add(path := stack.enter_context(partial_folder(os.path.join(parent, f"{name}.scratch"))))
        return path

    with ExitStack() as stack:
        yield Scratch(folder if room else partial(str, folder()), room)
