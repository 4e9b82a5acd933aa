"""Model folders: a JSON manifest, plain arrays that map into memory, and text files. Nothing is pickled."""

import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np

from mmtk.batch.output import Outputs, encode
from mmtk.core.errors import UserError, listing
from mmtk.formats.json_text import read_json
from mmtk.formats.text import read_bytes

FORMAT_VERSION = 1
MANIFEST = "model.json"
_UNFINISHED = "unfinished"
# Products of two stored numbers still fit a 32-bit float.
_LARGEST = 1e18


class Folder(NamedTuple):
    """Its methods raise ValueError and the like, which `open_folder` reports as damage."""

    path: str
    manifest: dict[str, Any]

    def file(self, name: str) -> str:
        return os.path.join(self.path, name)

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


def read_manifest(path: str) -> dict[str, Any]:
    if not os.path.isfile(os.path.join(path, MANIFEST)):
        cause = "is not a model folder" if os.path.exists(path) else "there is no such model folder"
        raise UserError(cause, path=path, remedy="make one with mm-train, or import HTK's models with mm-convert")
    with _explaining_damage(path):
        manifest = dict(read_json(os.path.join(path, MANIFEST)))
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(f"has format version {manifest['format_version']}", remedy="upgrade mmtk to read it")
        if manifest["kind"] == _UNFINISHED:
            raise UserError("was not written to the end", remedy="make it again")
        return manifest


@contextmanager
def open_folder(path: str, kind: str) -> Iterator[Folder]:
    """Whatever is missing or of the wrong type while the block reads the folder is reported as damage."""
    manifest = read_manifest(path)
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


def check_destination(outputs: Outputs, path: str) -> None:
    """To call before long work. An earlier model is replaced; files of the user's own are not."""
    if outputs.check(path) and not os.path.exists(os.path.join(path, MANIFEST)):
        if clashes := [name for name in sorted(os.listdir(path)) if name.endswith((".npy", ".txt"))]:
            raise UserError(f"is no model, but holds {listing(clashes, 3)}", path=path, remedy="name a new folder")
    elif os.path.exists(manifest := os.path.join(path, MANIFEST)) and b'"format_version"' not in read_bytes(manifest):
        raise UserError(f"holds another program's {MANIFEST}", path=path, remedy="name a new folder")


def write_folder(
    outputs: Outputs,
    path: str,
    kind: str,
    manifest: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    texts: Mapping[str, str] | None = None,
) -> None:
    check_destination(outputs, path)
    head = {"format_version": FORMAT_VERSION, "kind": kind}
    contents = {MANIFEST: _manifest_bytes({**head, **manifest})}
    contents |= {f"{name}.npy": _array_bytes(array) for name, array in arrays.items()}
    contents |= {name: encode(text) for name, text in (texts or {}).items()}
    # Every file is on disk before any takes its name. The manifest does so last, and until then disowns the rest.
    with ExitStack() as staged:
        for name, content in contents.items():
            stream = staged.enter_context(outputs.open(os.path.join(path, name)))
            stream.write(content)
            stream.flush()
        outputs.write(os.path.join(path, MANIFEST), json.dumps({**head, "kind": _UNFINISHED}))


def update_manifest(path: str, changes: Mapping[str, Any]) -> None:
    Outputs().write(os.path.join(path, MANIFEST), _manifest_bytes({**read_manifest(path), **changes}))


def _manifest_bytes(manifest: Mapping[str, Any]) -> bytes:
    return encode(json.dumps(manifest, indent=1, ensure_ascii=False) + "\n")


def _array_bytes(array: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()
