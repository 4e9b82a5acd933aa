"""Prints a digest of the names, sizes and times of the files under some paths. With --names, of the names alone."""

import hashlib
import os
import signal
import sys
from collections.abc import Iterator


def files_under(path: str) -> Iterator[str]:
    """The work folder, which is the current one, may lie inside a corpus or a recipe and is no part of it."""
    for folder, subfolders, names in os.walk(path, followlinks=True):
        if folder.endswith("__pycache__") or os.path.samefile(folder, "."):
            subfolders.clear()
        else:
            yield from (os.path.join(folder, name) for name in names)


def fingerprint(paths: list[str], names_only: bool) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in [path] if os.path.isfile(path) else sorted(files_under(path)):
            found = None if names_only or not os.path.exists(file) else os.stat(file)
            digest.update(ascii((file, found and (found.st_size, found.st_mtime_ns))).encode())
    return digest.hexdigest()


if __name__ == "__main__":
    for stop in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(stop, signal.SIG_DFL)
    names_only = sys.argv[1:2] == ["--names"]
    print(fingerprint(sys.argv[1 + names_only :], names_only))
