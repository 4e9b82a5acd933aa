"""Kaldi archives of matrices and vectors. kaldi-io is only ever given open files, so it runs no command."""

import contextlib
import io
import os
import struct
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO

import numpy as np

from mmtk.core.errors import UserError
from mmtk.formats.text import decode

_LONGEST_KEY = 4096
_importing = threading.Lock()


@cache
def _kaldi_io() -> Any:
    """Its import expands KALDI_ROOT in a shell, rewrites PATH and warns if Kaldi is absent. None of that is wanted."""
    with _importing:
        saved = {name: os.environ.get(name) for name in ("KALDI_ROOT", "PATH")}
        os.environ["KALDI_ROOT"] = os.sep
        try:
            import kaldi_io
        finally:
            for name, value in saved.items():
                os.environ.pop(name, None)
                os.environ.update({} if value is None else {name: value})
    return kaldi_io


def index_archive(path: str) -> Iterator[tuple[str, int]]:
    """Each key, with the offset that `read_matrix` takes."""
    with open(path, "rb") as stream:
        while key := _read_key(stream, path):
            offset = stream.tell()
            try:
                _read_object(stream)
            except UserError as error:
                raise error.at(path) from error
            yield key, offset


def read_matrix(path: str, offset: int) -> np.ndarray:
    """A vector comes back as one column."""
    with open(path, "rb") as stream:
        stream.seek(offset)
        matrix = _read_object(stream)
    if len(matrix) and not matrix.size:
        raise UserError(f"the matrix at byte {offset} has rows but no columns")
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array(matrix[:, None] if matrix.ndim == 1 else matrix, np.float32, order="C")


def format_entry(key: str, matrix: np.ndarray) -> bytes:
    if len(key.split()) != 1:
        raise UserError(f"Kaldi's keys cannot hold spaces, as {key!r} does")
    stream = io.BytesIO()
    stream.mode = "wb"  # type: ignore[misc]
    _kaldi_io().write_mat(stream, np.ascontiguousarray(matrix, np.float32))
    return key.encode() + b" " + stream.getvalue()


def _read_key(stream: BinaryIO, path: str) -> str:
    start, ahead = stream.tell(), stream.read(_LONGEST_KEY)
    key, space, _ = ahead.lstrip().partition(b" ")
    if key and not space:
        raise UserError("is not a Kaldi archive, or is cut short", path=path)
    stream.seek(start + len(ahead) - len(ahead.lstrip()) + len(key) + 1)
    return decode(key, path)


def _read_object(stream: BinaryIO) -> np.ndarray:
    start, head = stream.tell(), stream.read(16)
    remaining = stream.seek(0, os.SEEK_END) - start
    stream.seek(start)
    library = _kaldi_io()
    # kaldi-io checks its input with assertions, and believes any size that a header gives.
    with (
        contextlib.suppress(AssertionError, ValueError, NameError, IndexError, struct.error),
        np.errstate(all="ignore"),
    ):
        if not head.startswith(b"\0B"):
            return _read_text(stream, head)
        if head[2:4] == b"CM":
            return _read_compressed(stream, remaining)
        if head[2:5] in (b"FM ", b"DM "):
            rows, columns = struct.unpack_from("<xixi", head, 5)
            if min(rows, columns) >= 0 and rows * columns * 4 <= remaining:
                return np.asarray(library.read_mat(stream))
        elif head[2:5] in (b"FV ", b"DV ") and 0 <= struct.unpack_from("<xi", head, 5)[0] * 4 <= remaining:
            return np.asarray(library.read_vec_flt(stream))
        elif head[2:3] == b"\4" and 0 <= struct.unpack_from("<i", head, 3)[0] * 5 <= remaining:
            return np.asarray(library.read_vec_int(stream))
    raise UserError(
        f"byte {start} does not start a whole Kaldi matrix or vector", remedy="check the file and the offset"
    )


def _read_text(stream: BinaryIO, head: bytes) -> np.ndarray:
    if head.startswith((b" [\n", b" [\r")):
        # kaldi-io's own reader has errors of several kinds, and overflows without one.
        lines = [stream.readline()]
        while b"]" not in lines[-1]:
            if not (line := stream.readline()):
                raise ValueError
            lines.append(line)
        return np.array([row for line in lines[1:] if (row := line.replace(b"]", b" ").split())], float)
    return np.array(stream.readline().strip(b"[] \r\n").split(), float)


def _read_compressed(stream: BinaryIO, remaining: int) -> np.ndarray:
    """CM2 and CM3 spread the matrix's range over 16 or 8 bits. CM has 8 bits, spread by each column's quartiles."""
    token = stream.read(5)[2:]
    if token != b"CM ":
        stream.read(1)
    low, span, rows, columns = struct.unpack("<ffii", stream.read(16))
    if min(rows, columns) < 0 or max(rows * columns, columns) > remaining:
        raise ValueError
    if token != b"CM ":
        dtype = np.dtype("<u2" if token == b"CM2" else "u1")
        codes = np.frombuffer(stream.read(rows * columns * dtype.itemsize), dtype).reshape(rows, columns)
        return np.asarray(low + span * (codes / np.iinfo(dtype).max))
    quartiles = low + span * (np.frombuffer(stream.read(8 * columns), "<u2").reshape(columns, 4) / 65535)
    by_column = np.frombuffer(stream.read(rows * columns), "u1").reshape(columns, rows)
    expanded = [np.interp(column, [0, 64, 192, 255], ends) for column, ends in zip(by_column, quartiles, strict=True)]
    return np.array(expanded).reshape(columns, rows).T
