"""Finds a corpus on disk, or downloads it."""

import os
import shutil
import sys
import urllib.request
from http.client import HTTPException
from pathlib import Path
from tarfile import TarError

from mmtk.core.errors import UserError
from mmtk.core.partials import locked, partial_folder
from mmtk.core.resources import cache_folder
from mmtk.core.suffixes import AUDIO

_TIMEOUT_SECONDS = 60


def locate(corpora: str, name: str, address: str | None = None, source: str = "") -> Path:
    """`corpora` holds a folder of this name, or is that folder. If it is empty, the corpus is downloaded once."""
    if corpora:
        if not os.path.isdir(corpora):
            raise UserError("there is no such folder", path=corpora)
        return Path(corpora, name) if Path(corpora, name).is_dir() else Path(corpora)
    if address is None:
        raise UserError(f"{name} has no public download", remedy=f"get it from {source} and give --corpora DIR")
    folder = cache_folder() / "corpora" / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(str(folder.parent), before_waiting=lambda: print("waiting for another download", file=sys.stderr)):
            if not folder.is_dir():
                _download(address, folder)
    return folder


def _download(address: str, folder: Path) -> None:
    print(f"downloading {address} to {folder}", file=sys.stderr)
    with partial_folder(str(folder)) as scratch:
        archive, unpacked = Path(scratch, address.rpartition("/")[2]), Path(scratch, "unpacked")
        try:
            with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as reply, archive.open("wb") as stream:
                shutil.copyfileobj(reply, stream)
            # The filter keeps a tar file's members inside the folder; zip files are treated so anyway.
            shutil.unpack_archive(archive, unpacked, filter=None if archive.suffix == ".zip" else "data")
        except (OSError, EOFError, HTTPException, TarError) as error:
            remedy = "fetch and unpack it yourself, and give --corpora DIR (or try --sample)"
            raise UserError(f"cannot download {address} ({error})", remedy=remedy) from error
        unpacked.rename(folder)


def find_file(root: Path, name: str) -> Path:
    """Publishers and users nest a corpus at different depths."""
    found = sorted(root.rglob(name), key=lambda path: (len(path.parts), path))
    if not found:
        raise UserError(f"holds no {name}", path=str(root), remedy="give the corpus's folder with --corpora")
    return found[0]


def audio_files(root: Path) -> list[Path]:
    return sorted(p for p in root.rglob("*") if p.suffix.lower() in AUDIO and not p.name.startswith("."))
