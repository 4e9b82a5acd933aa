"""Kernels: numba functions that run from cached object code, so that a tool's start does not import numba.

A kernel's annotations give its signature: `int`, `float`, `bool`, an array type from `arrays`, or a NamedTuple of
those. It returns an integer, allocates nothing, and may call functions marked `@helper`. It runs without the GIL.
"""

import ctypes
import struct
import threading
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

Parameters = ParamSpec("Parameters")
Function = TypeVar("Function", bound=Callable[..., Any])
Packer = Callable[[Any], bytes]

_loading = threading.Lock()
_pack_integer = struct.Struct("q").pack


def helper(function: Function) -> Function:
    """Marks a function that is compiled into the kernels that call it."""
    function.is_kernel_helper = True  # type: ignore[attr-defined]
    return function


class Kernel(Generic[Parameters]):
    def __init__(self, function: Callable[Parameters, int]) -> None:
        self.function = function
        self._packers: list[Packer] = []
        self._entry: Callable[..., int] | None = None

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> int:
        if keywords:
            raise TypeError("kernels take their arguments by position")
        entry = self._entry or self._load()
        block = b"".join([pack(value) for pack, value in zip(self._packers, arguments, strict=True)])
        result, exception = ctypes.c_int64(), ctypes.c_void_p()
        if entry(ctypes.byref(result), ctypes.byref(exception), block):
            raise IndexError(f"kernel {self.function.__name__} failed a check")
        return result.value

    def _load(self) -> Callable[..., int]:
        from mmtk.core.kernel_loader import load_kernel, parameter_types

        with _loading:
            if self._entry is None:
                self._packers = [_packer(annotation) for annotation in parameter_types(self.function)]
                self._entry = load_kernel(self.function)
        return self._entry


def kernel(function: Callable[Parameters, int]) -> Kernel[Parameters]:
    return Kernel(function)


def _packer(annotation: Any) -> Packer:
    """Arguments cross as 8-byte words: a number as itself, an array as the address of its object."""
    if annotation in (int, bool):
        return _pack_integer
    if annotation is float:
        return struct.Struct("d").pack
    if hasattr(annotation, "_fields"):
        return _tuple_packer([_packer(field) for field in annotation.__annotations__.values()])
    dtype, ndim = np.dtype(annotation.__metadata__[0]), annotation.__metadata__[1]

    def pack_array(array: np.ndarray) -> bytes:
        if array.dtype != dtype or array.ndim != ndim or not array.flags.c_contiguous:
            raise TypeError(f"expected a contiguous {ndim}-d {dtype} array, not {array.ndim}-d {array.dtype}")
        return _pack_integer(id(array))

    return pack_array


def _tuple_packer(packers: list[Packer]) -> Packer:
    # Models and workspaces are passed again for every utterance, and packing them costs more than a short search.
    last = threading.local()

    def pack_tuple(value: tuple[Any, ...]) -> bytes:
        if getattr(last, "value", None) is not value:
            last.block = b"".join([pack(field) for pack, field in zip(packers, value, strict=True)])
            last.value = value
        return bytes(last.block)

    return pack_tuple
