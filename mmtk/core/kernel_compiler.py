"""Compiles a kernel to object code. Only this module and `lanes_llvm` import numba."""

import itertools
import types
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba.extending import intrinsic

import mmtk.core.lanes_llvm  # noqa: F401  (teaches numba the Lanes type)
from mmtk.core.kernel_loader import ENTRY_SYMBOL, parameter_types

# Without numba's runtime the code needs no symbol from numba, and arrays carry no reference counts.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_WORD = ir.IntType(64)


def compile_kernel(function: Callable[..., int], check_bounds: bool) -> bytes:
    body = _jitted(function, check_bounds)
    unpack = _unpacker(numba.types.Tuple([_numba_type(annotation) for annotation in parameter_types(function)]))
    entry = numba.njit(numba.int64(numba.types.voidptr), **_OPTIONS)(lambda block: body(*unpack(block)))
    signature = entry.signatures[0]
    module = llvm.parse_assembly(entry.inspect_llvm(signature))
    entry_name = entry.overloads[signature].fndesc.llvm_func_name
    module.get_function(entry_name).name = ENTRY_SYMBOL
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=3, jit=True
    )
    return bytes(machine.emit_object(module))


@cache
def _jitted(function: Any, check_bounds: bool) -> Any:
    """A compiled twin of the function, which sees compiled twins of the helpers that it calls."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        if hasattr(scope.get(name), "is_kernel_helper"):
            scope[name] = _jitted(scope[name], check_bounds)
    twin = types.FunctionType(function.__code__, scope, function.__name__)
    return numba.njit(boundscheck=check_bounds, forceinline=True, **_OPTIONS)(twin)


def _numba_type(annotation: Any) -> Any:
    if hasattr(annotation, "_fields"):
        fields = [_numba_type(field) for field in annotation.__annotations__.values()]
        return numba.types.BaseTuple.from_types(fields, annotation)
    if hasattr(annotation, "__metadata__"):
        dtype, ndim = annotation.__metadata__
        return numba.types.Array(getattr(numba.types, dtype), ndim, "C")
    return {int: numba.int64, float: numba.float64, bool: numba.boolean}[annotation]


def _unpacker(arguments_type: Any) -> Any:
    """An intrinsic that rebuilds the arguments from the words that `kernel` packed."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _rebuild(context, builder, arguments_type, _words_at(builder, builder.ptrtoint(values[0], _WORD)))

    return intrinsic(lambda typing_context, block: (arguments_type(block), generate))


def _words_at(builder: Any, address: Any) -> Iterator[Any]:
    first = builder.inttoptr(address, _WORD.as_pointer())
    return (builder.load(builder.gep(first, [_WORD(index)]), align=1) for index in itertools.count())


def _rebuild(context: Any, builder: Any, wanted: Any, words: Iterator[Any]) -> Any:
    if isinstance(wanted, numba.types.BaseTuple):
        return context.make_tuple(builder, wanted, [_rebuild(context, builder, field, words) for field in wanted])
    if wanted == numba.float64:
        return builder.bitcast(next(words), ir.DoubleType())
    if not isinstance(wanted, numba.types.Array):
        return context.cast(builder, next(words), numba.int64, wanted)
    array = context.make_array(wanted)(context, builder)
    # In numpy's PyArrayObject, the data's address, the rank and the shape's address follow Python's own header.
    fields = _words_at(builder, builder.add(next(words), _WORD(object.__basicsize__)))
    data, _, lengths = itertools.islice(fields, 3)
    address = builder.inttoptr(data, array.data.type)
    shape = list(itertools.islice(_words_at(builder, lengths), wanted.ndim))
    item_size = context.get_constant(numba.intp, wanted.dtype.bitwidth // 8)
    strides = [item_size]
    for length in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], length))
    context.populate_array(array, data=address, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
    return array._getvalue()
