"""Keeps what is slow to make from a large file, under a digest of that file's content."""

import hashlib
import os
import shutil
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

from mmtk import __version__
from mmtk.core.partials import partial_folder
from mmtk.core.resources import cache_folder

_SMALLEST_FILE = 1 << 20
_MOST_ENTRIES = 8
_CHECKSUM = "checksum"


def cached_arrays(
    path: str, names: Sequence[str], make: Callable[[], dict[str, np.ndarray]], settings: bytes = b""
) -> dict[str, np.ndarray]:
    """`settings` are whatever else the arrays depend on."""
    if not os.path.isfile(path) or (before := os.stat(path)).st_size < _SMALLEST_FILE:
        return make()
    content = _digest(path, before.st_ino, before.st_size, before.st_ctime_ns)
    digest = hashlib.sha256(content + repr((__version__, names)).encode() + settings)
    entry = cache_folder() / "arrays" / digest.hexdigest()[:32]
    with suppress(OSError):
        # Kernels trust these arrays, so a damaged entry is made again.
        if (entry / _CHECKSUM).read_bytes() == _checksum(entry):
            arrays = {name: np.asarray(np.load(entry / f"{name}.npy", mmap_mode="r")) for name in names}
            with suppress(OSError):
                entry.touch()
            return arrays
    arrays = make()
    # A full or read-only disk only costs time.
    with suppress(OSError):
        if os.stat(path).st_mtime_ns == before.st_mtime_ns:
            _store(entry, arrays)
    return arrays


@lru_cache(1)
def _digest(path: str, *_: int) -> bytes:
    """The other arguments tell a changed file from the one that was last read."""
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _store(entry: Path, arrays: dict[str, np.ndarray]) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    for old in [entry, *sorted(entry.parent.iterdir(), key=os.path.getmtime)[: 1 - _MOST_ENTRIES]]:
        shutil.rmtree(old, ignore_errors=True)
    with partial_folder(str(entry)) as partial:
        whole = Path(partial)
        for name, array in arrays.items():
            np.save(whole / name, array, allow_pickle=False)
        (whole / _CHECKSUM).write_bytes(_checksum(whole))
        whole.rename(entry)


def _checksum(entry: Path) -> bytes:
    checksum = 0
    for path in sorted(entry.glob("*.npy")):
        with open(path, "rb", buffering=0) as stream:
            while piece := stream.read(1 << 16):
                checksum = zlib.crc32(piece, checksum)
    return b"%08x" % checksum
