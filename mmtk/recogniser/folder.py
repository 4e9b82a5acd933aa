"""Model folders: a JSON manifest, plain arrays that map into memory, and text files. Nothing is pickled.

A new model appears whole in a hidden subfolder, from which its files are then moved over the old ones. Readers look
there first, so at every moment the folder holds one whole model, whatever else the user keeps in it.
"""

import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

import numpy as np

from mmtk.batch.output import Outputs, encode
from mmtk.core.errors import UserError, listing
from mmtk.core.partials import locked
from mmtk.formats.json_text import read_json

FORMAT_VERSION = 1
MANIFEST = "model.json"
_ARRIVING = ".arriving"
# Products of two stored numbers still fit a 32-bit float.
_LARGEST = 1e18


class Folder(NamedTuple):
    """Its methods raise ValueError and the like, which `open_folder` reports as damage."""

    path: str
    manifest: dict[str, Any]

    def file(self, name: str) -> str:
        return _newest(self.path, name)

    def part(self, name: str) -> "Folder":
        """With one section of the manifest."""
        return Folder(self.path, dict(self.manifest[name]))

    def number(self, name: str, low: float = -1e9, high: float = 1e9) -> float:
        value = float(self.manifest[name])
        if not low <= value <= high:
            raise ValueError(f"{name} is {value}")
        return value

    def names(self, name: str, least: int = 1) -> list[str]:
        return checked_names(self.manifest[name], name, least)

    def array(self, name: str) -> np.ndarray:
        """Of any shape, type and values: the caller must check them."""
        try:
            return np.require(np.asarray(np.lib.format.open_memmap(self.file(f"{name}.npy"), "r")), None, ["C", "A"])
        except OSError:
            raise
        except Exception as error:  # numpy reads the header with Python's parser, which has errors of its own.
            raise ValueError(f"{name}.npy is no whole array of numbers") from error

    def floats(self, name: str, shape: tuple[int, ...], low: float = -_LARGEST, high: float = _LARGEST) -> np.ndarray:
        """An array, or a list in the manifest. A size of -1 is any."""
        values = np.array(self.manifest[name], float) if name in self.manifest else self.array(name)
        return _checked(values, name, (np.float32, np.float64), shape, low, high)

    def integers(self, name: str, shape: tuple[int, ...], low: int, high: int) -> np.ndarray:
        return _checked(self.array(name), name, (np.int32, np.int64), shape, low, high).astype(np.int32)


def checked_names(listed: object, name: str, least: int = 1) -> list[str]:
    if not isinstance(listed, list) or len(listed) < least:
        raise ValueError(f"{name} is no list of {least} or more names")
    # This fails on all but texts that can be written.
    "".join(listed).encode()
    return listed


def _checked(
    values: np.ndarray, name: str, types: tuple[type, ...], shape: tuple[int, ...], low: float, high: float
) -> np.ndarray:
    fits = values.ndim == len(shape) and all(w in (-1, size) for w, size in zip(shape, values.shape, strict=True))
    if not fits or values.dtype not in types:
        raise ValueError(f"{name} has the wrong shape or type")
    if values.size and not low <= float(values.min()) <= float(values.max()) <= high:
        raise ValueError(f"{name} has a value out of range")
    return values


def _newest(path: str, name: str) -> str:
    arriving = os.path.join(path, _ARRIVING, name)
    return arriving if os.path.exists(arriving) else os.path.join(path, name)


def has_manifest(path: str) -> bool:
    return os.path.isfile(_newest(path, MANIFEST))


def read_manifest(path: str, kind: str = "hmm") -> dict[str, Any]:
    """`kind` is what the caller hopes for."""
    if not has_manifest(path):
        cause = "is not a model folder" if os.path.exists(path) else "there is no such model folder"
        ways = "make one with mm-train, import HTK's with mm-convert from-htk, or use the bundled `english`"
        raise UserError(cause, path=path, remedy=ways if kind == "hmm" else f"train a model of the kind {kind} first")
    with _explaining_damage(path):
        manifest = dict(read_json(_newest(path, MANIFEST)))
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(f"has format version {manifest['format_version']}", remedy="upgrade mmtk to read it")
        if not isinstance(manifest["kind"], str):
            raise ValueError("its kind is no name")
        return manifest


@contextmanager
def open_folder(path: str, kind: str) -> Iterator[Folder]:
    """Whatever is missing or of the wrong type while the block reads the folder is reported as damage."""
    with locked(path, shared=True) if os.path.isdir(path) else nullcontext():
        manifest = read_manifest(path, kind)
        if manifest["kind"] != kind:
            raise UserError(f"holds a model of the kind {manifest['kind']!r}, and this needs {kind!r}", path=path)
        with _explaining_damage(path):
            yield Folder(path, manifest)


@contextmanager
def _explaining_damage(path: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise error.at(path) from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError, OverflowError) as error:
        cause = f"the model is damaged ({type(error).__name__}: {error})"
        raise UserError(cause, path=path, remedy="copy it or make it again") from error


def check_destination(outputs: Outputs, path: str, kind: str) -> None:
    """To call before long work. An earlier model of this kind is replaced; nothing else is."""
    if not outputs.check(path):
        return
    remedy = "name a new folder"
    if not has_manifest(path):
        clashes = [name for name in sorted(os.listdir(path)) if name.endswith((".npy", ".txt", ".arpa"))]
        # Another copy of the tool may have put its model there just now.
        if clashes and not has_manifest(path):
            raise UserError(f"is no model, but holds {listing(clashes, 3)}", path=path, remedy=remedy)
        return
    outputs.allow_update([os.path.join(path, MANIFEST)])
    try:
        with locked(path, shared=True):
            found = read_manifest(path)["kind"]
    except UserError:
        cause = f"holds a {MANIFEST} that is damaged, newer or another program's"
        raise UserError(cause, path=path, remedy=f"remove that file, or {remedy}") from None
    if found != kind:
        raise UserError(f"holds a model of the kind {found!r}, not {kind!r}", path=path, remedy=remedy)
    outputs.check(os.path.join(path, "dictionary.txt"))


def write_folder(
    outputs: Outputs,
    path: str,
    kind: str,
    manifest: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    texts: Mapping[str, str] | None = None,
) -> None:
    check_destination(outputs, path, kind)
    contents = {f"{name}.npy": _array_bytes(array) for name, array in arrays.items()}
    contents |= {name: encode(text) for name, text in (texts or {}).items()}
    contents[MANIFEST] = manifest_bytes(kind, manifest)
    for name in contents:
        outputs.check(os.path.join(path, name))
    outputs.make_folder(path)
    with locked(path):
        _move_in(path)
        outputs.write_new_folder(os.path.join(path, _ARRIVING), contents)
        _move_in(path)


def _move_in(path: str) -> None:
    with suppress(FileNotFoundError):
        for name in sorted(os.listdir(arriving := os.path.join(path, _ARRIVING)), key=MANIFEST.__eq__):
            os.replace(os.path.join(arriving, name), os.path.join(path, name))
        os.rmdir(arriving)


def update_manifest(path: str, changes: Mapping[str, Any]) -> None:
    with locked(path):
        _move_in(path)
        manifest = {**read_manifest(path), **changes}
        Outputs().write(os.path.join(path, MANIFEST), manifest_bytes(manifest["kind"], manifest))


def manifest_bytes(kind: str, manifest: Mapping[str, Any]) -> bytes:
    whole = {"format_version": FORMAT_VERSION, "kind": kind, **manifest}
    return encode(json.dumps(whole, indent=1, ensure_ascii=False) + "\n")


def _array_bytes(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()
