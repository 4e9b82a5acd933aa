"""Saves the progress of triphone training in its output folder, so that it can resume."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from mmtk import __version__
from mmtk.batch.output import Outputs
from mmtk.core.context import ContextTree
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet, Mixtures, Topology, check_hmms
from mmtk.features.projection import Projection

_NAME = "mm-train.checkpoint"
_PARTS: dict[str, Any] = {"mixtures": Mixtures, "topology": Topology, "tree": ContextTree}


class Progress(NamedTuple):
    stages: int
    hmms: HmmSet
    projection: Projection | None = None  # if the stages made one


class Checkpoint:
    """What was saved counts only if it came from the same inputs."""

    def __init__(self, folder: str, inputs: Iterable[object]) -> None:
        self._path, digest = os.path.join(folder, _NAME), hashlib.sha256(__version__.encode())
        for part in inputs:
            digest.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
        self._key = np.frombuffer(digest.digest(), np.uint8)

    def load(self, start: HmmSet) -> Progress:
        faults = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, UserError)
        with suppress(*faults), np.load(self._path) as saved:
            if np.array_equal(saved["key"], self._key):
                parts = {name: kind(*(saved[f"{name}.{f}"] for f in kind._fields)) for name, kind in _PARTS.items()}
                check_hmms(hmms := start._replace(**parts))
                projection = Projection(saved["matrix"], *saved["sizes"].tolist()) if "matrix" in saved else None
                return Progress(int(saved["stages"]), hmms, projection)
        return Progress(0, start)

    def save(self, progress: Progress) -> None:
        stages, hmms, projection = progress
        arrays = {f"{name}.{f}": array for name in _PARTS for f, array in getattr(hmms, name)._asdict().items()}
        if projection:
            arrays |= {"matrix": projection.matrix, "sizes": np.array(projection[1:])}
        stream = io.BytesIO()
        np.savez(stream, allow_pickle=False, key=self._key, stages=stages, **arrays)
        Outputs().write(self._path, stream.getvalue())


def remove_checkpoint(folder: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(os.path.join(folder, _NAME))
