"""Hidden files and folders that are filled first, and take their real names afterwards.

Each is locked while it is in use. Its name follows from the real one, so the next run finds and removes what a killed
process left behind.
"""

import fcntl
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

# Four bytes for each of these characters still fit in a file name.
_NAME_LENGTH = 56
_in_use: dict[str, int] = {}
_changing = threading.RLock()


@contextmanager
def partial_file(target: str) -> Iterator[tuple[str, int]]:
    """The path and the descriptor of a new file beside `target`. It is removed, unless the block renames it."""
    yield from _partial(target, lambda path: os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))


@contextmanager
def partial_folder(target: str) -> Iterator[str]:
    """Like `partial_file`."""

    def make(path: str) -> int:
        os.mkdir(path)
        try:
            return os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            # Another process took it for abandoned.
            return make(path)

    for path, _ in _partial(target, make):
        yield path


def write_unnamed_first(target: str, content: bytes) -> bool:
    """Makes a new file in a third of the time, as only Linux's local file systems can. Tells whether it did."""
    if not hasattr(os, "O_TMPFILE") or os.access(target, os.F_OK):
        return False
    try:
        descriptor = os.open(target[: target.rfind("/") + 1] or ".", os.O_TMPFILE | os.O_WRONLY, 0o666)
        try:
            if is_whole := os.write(descriptor, content) == len(content):
                # Only with a folder's descriptor does Python follow the link, and an absolute path ignores which.
                os.link(f"/proc/self/fd/{descriptor}", target, src_dir_fd=descriptor)
            return is_whole
        finally:
            os.close(descriptor)
    except OSError:
        return False


def _partial(target: str, make: Callable[[str], int]) -> Iterator[tuple[str, int]]:
    folder, slash, name = target.rpartition("/")
    paths = (f"{folder}{slash}.{name[:_NAME_LENGTH]}.{number}.partial" for number in count())
    with _changing:
        path = next(paths)
        while (descriptor := _claim(path, make)) is None:
            path = next(paths)
    try:
        # Two copies may have run at once.
        if os.access(second := next(paths), os.F_OK):
            _remove_if_abandoned(second)
        yield path, descriptor
    finally:
        with _changing:
            _remove_own(path, descriptor)
            if _in_use.get(path) == descriptor:
                del _in_use[path]
            os.close(descriptor)


def _claim(path: str, make: Callable[[str], int]) -> int | None:
    while True:
        earlier = _in_use.setdefault(path, -1)
        try:
            descriptor = make(path)
        except FileExistsError:
            if earlier >= 0 or not _remove_if_abandoned(path):
                return None
            continue
        # Some cluster file systems have no locks. Nothing is then taken for abandoned.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if os.fstat(descriptor).st_nlink:
            _in_use[path] = descriptor
            return descriptor
        os.close(descriptor)


def _remove_if_abandoned(path: str) -> bool:
    with suppress(OSError):
        # NFS locks a file only if it is open for writing.
        descriptor = os.open(path, os.O_NOFOLLOW | os.O_NONBLOCK | (os.O_RDONLY if os.path.isdir(path) else os.O_RDWR))
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove_own(path, descriptor)
        finally:
            os.close(descriptor)
    return not os.path.lexists(path)


def _remove_own(path: str, descriptor: int) -> None:
    """Once ours has been renamed, the path may be another process's."""
    if not os.access(path, os.F_OK):
        return
    with suppress(OSError):
        if not os.path.samestat(found := os.lstat(path), os.fstat(descriptor)):
            return
        if stat.S_ISDIR(found.st_mode):
            import shutil

            shutil.rmtree(path)
        else:
            os.unlink(path)


def abandon_all() -> None:
    """For a process that is about to die. No other thread can start a file afterwards."""
    _changing.acquire()
    for path, descriptor in _in_use.items():
        if descriptor >= 0:
            _remove_own(path, descriptor)
        _remove_if_abandoned(path)


@contextmanager
def locked(folder: str, shared: bool = False, before_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Keeps other processes that ask for the folder waiting, where the file system can."""
    descriptor, kind = os.open(folder, os.O_RDONLY), fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        with suppress(OSError):
            try:
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                before_waiting()
                fcntl.flock(descriptor, kind)
        yield
    finally:
        os.close(descriptor)
