"""Packs functions, with all that they refer to, for the way to a cluster's workers and back. Never for files."""

import functools
import io
import pickle
import pkgutil
import threading
from typing import Any

import cloudpickle

from mmtk.batch.runner import Notes
from mmtk.core.kernel import Kernel

_CACHED = type(functools.lru_cache(print))
# What belongs to one process starts afresh in another.
_FRESH = {
    threading.local: threading.local,
    type(threading.Lock()): threading.Lock,
    type(threading.RLock()): threading.RLock,
}


class _Packer(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.notes: list[Notes[Any]] = []

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if kind in _FRESH:
            return _FRESH[kind], ()
        if kind is Kernel:
            return pkgutil.resolve_name, (f"{value.function.__module__}:{value.function.__name__}",)
        if kind is Notes:
            self.notes.append(value)
            return Notes, ()
        if kind is _CACHED and (hasattr(value.__wrapped__, "__self__") or "<locals>" in value.__qualname__):
            return _cached, (value.__wrapped__, value.cache_parameters()["maxsize"])
        return super().reducer_override(value)


def _cached(function: Any, size: int | None) -> Any:
    return functools.lru_cache(size)(function)


def pack(value: object) -> tuple[bytes, list[Notes[Any]]]:
    """Also gives the `Notes` that are part of the value. They travel empty."""
    packer = _Packer(stream := io.BytesIO())
    # The list has been filled by the time that its turn comes.
    packer.dump((value, packer.notes))
    return stream.getvalue(), packer.notes


def unpack(parcel: bytes) -> tuple[Any, list[Notes[Any]]]:
    return pickle.loads(parcel)
