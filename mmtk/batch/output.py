"""Writes results so that a crash leaves no half file and no input is overwritten."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import BinaryIO

from mmtk.batch.guard import InputGuard
from mmtk.core.errors import UserError, excerpt
from mmtk.core.partials import partial_file, partial_folder, write_unnamed_first

_LONGEST_NAME = 255


class Outputs(InputGuard):
    def __init__(self) -> None:
        super().__init__()
        self._made_folders: set[str] = set()

    def check(self, path: str) -> os.stat_result | None:
        """Refuses a path that is one of the inputs, or is write-protected. Tells what is there now, if anything."""
        try:
            found = os.stat(path)
        except FileNotFoundError:
            return None
        if (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)) and self.is_input(path, found):
            raise UserError("is an input, and would be overwritten", path=path, remedy="write the result elsewhere")
        if stat.S_ISREG(found.st_mode) and not os.access(path, os.W_OK):
            raise UserError("is write-protected", path=path, remedy="remove it, or write the result elsewhere")
        return found

    def check_ahead(self, outputs: Iterable[tuple[str, bool | None]]) -> None:
        """To call before long work. Each path comes with whether it is a folder, or None if it may be either."""
        are_folders: dict[str, bool] = {}
        for path, is_folder in outputs:
            if os.path.exists(path) and is_folder not in (None, os.path.isdir(path)):
                cause = "is not a folder" if is_folder else "is a folder"
                raise UserError(cause, path=path, remedy="give the result another name")
            if not os.path.isdir(path) and (found := self.check(path)) and _is_stream(path, found):
                continue
            if (folder := os.path.realpath(path)) in are_folders and not (is_folder and are_folders[folder]):
                raise UserError("is named for two results", path=path, remedy="give each its own name")
            are_folders[folder] = bool(is_folder)
            while not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            if not os.access(folder, os.W_OK | os.X_OK):
                raise UserError(f"cannot be written, as {folder} is read-only", path=path, remedy="write elsewhere")

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        """The file takes its name when the block ends well. "-" is standard output."""
        with _naming_errors("standard output" if path == "-" else path):
            if path == "-":
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
                return
            found = self.check(path)
            if found and _is_stream(path, found):
                with open(path, "ab") as stream:
                    yield stream
                return
            target = os.path.realpath(path) if found and os.path.islink(path) else path
            self.make_folder(os.path.dirname(target))
            with partial_file(target) as (partial, descriptor):
                # NFS tells of a full disk on closing, and the first descriptor holds the lock until the renaming.
                with open(os.dup(descriptor), "wb", buffering=1 << 13) as stream:
                    yield stream
                # It may have been read in the meantime.
                if found and self.check(path):
                    os.fchmod(descriptor, stat.S_IMODE(found.st_mode))
                os.replace(partial, target)

    def write(self, path: str, content: bytes | str | Iterable[str]) -> None:
        if isinstance(content, bytes) and path != "-" and write_unnamed_first(path, content):
            return
        with self.open(path) as stream:
            for piece in [content] if isinstance(content, bytes | str) else content:
                stream.write(piece if isinstance(piece, bytes) else encode(piece))

    def write_new_folder(self, path: str, contents: Mapping[str, bytes], durable: bool = False) -> None:
        """It appears whole or not at all; if `durable`, even when the power fails."""
        self.make_folder(parent := os.path.dirname(path))
        with _naming_errors(parent), partial_folder(path) as partial:
            for name, content in contents.items():
                with open(os.path.join(partial, name), "wb") as stream:
                    stream.write(content)
                    if durable:
                        stream.flush()
                        os.fsync(stream.fileno())
            os.rename(partial, path)

    def remove(self, path: str) -> None:
        if self.check(path):
            with suppress(FileNotFoundError):
                os.unlink(path)

    def make_folder(self, folder: str) -> None:
        if folder and folder not in self._made_folders:
            try:
                os.makedirs(folder, exist_ok=True)
            except FileExistsError:
                raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), folder) from None
            self._made_folders.add(folder)


def encode(text: str) -> bytes:
    """UTF-8. A file name that is not valid UTF-8 keeps its bytes."""
    return text.encode(errors="surrogateescape")


def path_in(folder: str, utterance: str, suffix: str) -> str:
    """The only way from an id, a speaker or a label to a file's name."""
    name = utterance + suffix
    if "/" in name or "\0" in name or name in ("", ".", "..") or len(encode(name)) > _LONGEST_NAME:
        raise UserError(f"the id {excerpt(utterance)} cannot name a file", remedy="give it another id")
    return os.path.join(folder, name)


def _is_stream(path: str, found: os.stat_result) -> bool:
    return not stat.S_ISREG(found.st_mode) or path.startswith(("/dev/std", "/dev/fd/", "/proc/"))


@contextmanager
def _naming_errors(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename is None or ".partial" in str(error.filename):
            error.filename = path
        raise
