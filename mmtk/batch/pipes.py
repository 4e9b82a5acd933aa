"""Inputs that are read as they arrive, and an output that holds nothing back."""

import math
import os
import queue
import signal
import stat
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from mmtk.batch.output import Outputs, encode
from mmtk.core.errors import UserError, from_os_error
from mmtk.formats.text import read_text

LONGEST_LINE = 1 << 20
_CHUNK_BYTES, _MOST_CHUNKS = 1 << 13, 512
_POLL_SECONDS = 0.02
_MOST_WARNINGS = 20
Item = TypeVar("Item")


class Pipe:
    """A thread reads ahead, so that a sender need not wait while a model loads, and the time of arrival is known.

    A `lasting` named pipe takes one writer after another.
    """

    def __init__(self, path: str, lasting: bool = False) -> None:
        self.path, self.is_file = path, path != "-" and stat.S_ISREG(os.stat(path).st_mode)
        self.is_closed, self.arrived, self.stopping = False, time.monotonic(), threading.Event()
        self._lasting = lasting and path != "-" and stat.S_ISFIFO(os.stat(path).st_mode)
        self._chunks: queue.Queue[tuple[float, bytes | UserError]] = queue.Queue(_MOST_CHUNKS)
        threading.Thread(target=self._fill, daemon=True).start()

    def chunk(self, deadline: float = math.inf) -> bytes:
        """Nothing, if the pipe is closed or the deadline passes."""
        while not self.stopping.is_set():
            left = 0 if self.is_closed else math.inf if self.is_file else deadline - time.monotonic()
            try:
                self.arrived, data = self._chunks.get(timeout=min(max(left, 0), _POLL_SECONDS))
            except queue.Empty:
                if left <= 0:
                    return b""
                continue
            if isinstance(data, UserError):
                raise data.at(self.path)
            self.is_closed = not data
            return data
        self.is_closed = True
        return b""

    def _fill(self) -> None:
        try:
            for data in self._read():
                self._chunks.put((time.monotonic(), data))
        except (OSError, UserError) as error:
            self._chunks.put((time.monotonic(), from_os_error(error) if isinstance(error, OSError) else error))

    def _read(self) -> Iterator[bytes]:
        descriptor = 0 if self.path == "-" else os.open(self.path, os.O_RDONLY)
        data = b"start"
        while data or self._lasting:
            was_open, data = bool(data), os.read(descriptor, _CHUNK_BYTES)
            if data or was_open:
                yield data
            else:
                time.sleep(_POLL_SECONDS)


class TextPipe(Pipe):
    """A regular file may be packed, or in another encoding than UTF-8."""

    def _read(self) -> Iterator[bytes]:
        if not self.is_file:
            yield from super()._read()
            return
        data = read_text(self.path).encode()
        yield from (data[first : first + _CHUNK_BYTES] for first in range(0, len(data), _CHUNK_BYTES))
        yield b""


class Lines(Generic[Item]):
    """A stream cannot be mended and run again, so a line that does not parse is reported and passed over."""

    def __init__(self, pipe: Pipe, parse: Callable[[str], Item | None], say: Callable[[str], None]) -> None:
        self.pipe, self._parse, self._say = pipe, parse, say
        self.number = self.faults = 0
        self._lines: deque[bytes] = deque()
        self._rest = b""

    def __iter__(self) -> Iterator[Item]:
        while (item := self.next()) is not None:
            yield item

    def next(self, deadline: float = math.inf) -> Item | None:
        """Nothing, if the pipe is closed or the deadline passes."""
        while self._lines or self._split(deadline):
            self.number += 1
            try:
                if (text := _text(self._lines.popleft())) and (item := self._parse(text)) is not None:
                    return item
            except UserError as error:
                self.report(error, self.number)
            if not self._lines and self._is_overdue(deadline):
                break
        return None

    def report(self, error: UserError, number: int) -> None:
        self.faults += 1
        if self.faults <= _MOST_WARNINGS:
            error.path, error.line = self.pipe.path, number
            self._say(f"warning: left out {error}")

    def _is_overdue(self, deadline: float) -> bool:
        return not self.pipe.is_file and time.monotonic() > deadline

    def _split(self, deadline: float) -> bool:
        """Whether there is a line now. Of one that is too long, only enough is kept to tell."""
        while (data := self.pipe.chunk(deadline)) and b"\n" not in data:
            self._rest += data[: max(0, LONGEST_LINE + 1 - len(self._rest))]
            if len(self._rest) > LONGEST_LINE and self._is_overdue(deadline):
                return False
        if data:
            *lines, self._rest = (self._rest + data).split(b"\n")
            self._lines += lines
        elif self.pipe.is_closed and self._rest and not self.pipe.stopping.is_set():
            self._lines, self._rest = deque([self._rest]), b""
        return bool(self._lines)


def _text(line: bytes) -> str:
    if len(line) > LONGEST_LINE:
        raise UserError(f"it is longer than {LONGEST_LINE >> 20} MiB")
    try:
        return line.decode("utf-8-sig").rstrip("\r")
    except UnicodeDecodeError:
        raise UserError("it is not UTF-8 text") from None


@contextmanager
def ending_on_interrupt(*pipes: Pipe) -> Iterator[threading.Event]:
    """A signal to stop first ends the input, so that what is under way is still written. A second one acts at once."""
    interrupted, received = threading.Event(), []

    def restore() -> None:
        for number, handler in earlier.items():
            signal.signal(number, handler)

    def end_input(number: int, _: object) -> None:
        restore()
        received.append(number)
        for event in (interrupted, *(pipe.stopping for pipe in pipes)):
            event.set()

    heeded = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, end_input) for number in heeded}
    try:
        yield interrupted
    finally:
        restore()
        if received:
            signal.raise_signal(received[0])


@contextmanager
def open_stream(outputs: Outputs, path: str) -> Iterator[Callable[[str | bytes], None]]:
    """Unlike other results, a file is written in place, so that it can be followed and outlasts a kill."""
    if path != "-":
        outputs.check(path)
        outputs.make_folder(os.path.dirname(path))
    with open(sys.stdout.fileno() if path == "-" else path, "wb", buffering=0, closefd=path != "-") as stream:

        def write(content: str | bytes) -> None:
            rest = memoryview(encode(content) if isinstance(content, str) else content)
            while rest:
                rest = rest[os.write(stream.fileno(), rest) :]

        yield write
