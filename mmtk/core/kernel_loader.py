"""Finds a kernel's object code in the cache, or has it compiled, and links it into this process."""

import ctypes
import hashlib
import importlib.util
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from mmtk.core.partials import partial_file
from mmtk.core.resources import cache_folder

ENTRY_SYMBOL = "mmtk_entry"
# numba's convention for compiled functions: a status, with the result and any exception returned through pointers.
_ENTRY_TYPE = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)
_TOOLCHAIN_MODULES = ("kernel.py", "kernel_compiler.py", "lanes.py", "lanes_llvm.py")
_DIGEST_SIZE = hashlib.sha256().digest_size
# Linked code is unloaded when its library object is freed.
_libraries: list[object] = []


def parameter_types(function: Callable[..., Any]) -> list[Any]:
    return [annotation for name, annotation in function.__annotations__.items() if name != "return"]


def load_kernel(function: Callable[..., int]) -> Callable[..., int]:
    check_bounds = bool(os.environ.get("MMTK_CHECK_BOUNDS"))
    identity = _toolchain_identity() + _identity(function, set()) + bytes([check_bounds])
    path = cache_folder() / f"{function.__name__}-{hashlib.sha256(identity).hexdigest()[:24]}.kernel"
    code = _read_cached(path)
    if code is None:
        from mmtk.core.kernel_compiler import compile_kernel

        if sys.stderr.isatty():
            print(f"mmtk: compiling {function.__name__} for this processor (first use only)", file=sys.stderr)
        code = compile_kernel(function, check_bounds)
        _write_cached(path, code)
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process().export_symbol(ENTRY_SYMBOL)
    library = builder.link(_linker(), f"kernel{len(_libraries)}")
    _libraries.append(library)
    return _ENTRY_TYPE(library[ENTRY_SYMBOL])


@cache
def _linker() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.create_lljit_compiler()


@cache
def _toolchain_identity() -> bytes:
    numba = importlib.util.find_spec("numba")
    numba_version = Path(numba.origin).with_name("_version.py").read_bytes() if numba and numba.origin else b""
    host = (llvmlite.__version__, llvm.get_process_triple(), llvm.get_host_cpu_name())
    sources = [Path(__file__).with_name(name).read_bytes() for name in _TOOLCHAIN_MODULES]
    return b"".join([numba_version, repr(host).encode(), llvm.get_host_cpu_features().flatten().encode(), *sources])


def _identity(function: Any, seen: set[Any]) -> bytes:
    """All that the compiled code depends on: source files, constants and argument layouts, callees' included."""
    if function in seen:
        return b""
    seen.add(function)
    parts = [_source_digest(function.__code__.co_filename), repr(_layout(parameter_types(function))).encode()]
    for name in function.__code__.co_names:
        value = function.__globals__.get(name)
        if hasattr(value, "is_kernel_helper"):
            parts.append(_identity(value, seen))
        elif isinstance(value, int | float):
            parts.append(repr(value).encode())
    return b"".join(parts)


@cache
def _source_digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _layout(annotations: Any) -> list[Any]:
    return [
        (a._fields, _layout(a.__annotations__.values())) if hasattr(a, "_fields") else getattr(a, "__metadata__", a)
        for a in annotations
    ]


def _read_cached(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, code = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
    return code if hashlib.sha256(code).digest() == digest else None


def _write_cached(path: Path, code: bytes) -> None:
    """Processes that race to fill the cache each rename a whole file into place."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with partial_file(str(path)) as (partial, descriptor):
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(hashlib.sha256(code).digest() + code)
            os.replace(partial, path)
    except OSError as error:
        _warn_once(f"cannot keep compiled code in {path.parent} ({error.strerror}), so every start is slow")


@cache
def _warn_once(problem: str) -> None:
    print(f"mmtk: warning: {problem}; set MMTK_CACHE to a folder that you can write to", file=sys.stderr)
