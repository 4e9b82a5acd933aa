"""Lowers the operations in `lanes` to LLVM vectors, which LLVM fits to the processor's own register width."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mmtk.core import lanes

_INT = ir.IntType(32)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
# Each round of a transposition pairs rows that are this far apart, and shuffles them as x86 can in one instruction.
_TRANSPOSITION = (
    (1, (0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15)),
    (2, (0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15)),
    (4, (0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15)),
)
_TRANSPOSED_ORDER = (0, 2, 1, 3, 4, 6, 5, 7)


class LanesType(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(name=f"Lanes{width}")
        self.vector = ir.VectorType(ir.FloatType(), width)


_WIDE, _NARROW = LanesType(lanes.LANES), LanesType(lanes.NARROW)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any, wanted: LanesType) -> Any:
    if numba_type == wanted:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(wanted.vector(ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _integers(0, first))


def _integers(value: int, like: Any) -> Any:
    return ir.VectorType(_INT, like.type.count)([value] * like.type.count)


def _define(function: Any, operands: list[tuple[Any, ...]], emit: Callable[..., Any], result: Any = None) -> None:
    """Makes `function` give Lanes for each tuple of operand types. `emit` gets the operands as vectors."""

    def result_type(*given: Any) -> Any:
        widths = {own for own in (*given, result) if isinstance(own, LanesType)}
        fits = any(all(map(isinstance, given, wanted)) for wanted in operands)
        return widths.pop() if fits and len(widths) == 1 else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair, signature.return_type) for pair in pairs))

    unary = len(operands[0]) == 1
    type_callable(function)(lambda _: (lambda a: result_type(a)) if unary else (lambda a, b: result_type(a, b)))
    for wanted in operands:
        lower_builtin(function, *wanted)(lower)


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))


def _llvm_intrinsic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{value.type.count}f32")
        return builder.call(function, [value])

    return emit


def _power_of_two(builder: Any, exponent: Any) -> Any:
    bias = _integers(_EXPONENT_BIAS, exponent)
    biased = builder.add(builder.fptosi(exponent, bias.type), bias)
    return builder.bitcast(builder.shl(biased, _integers(_MANTISSA_BITS, exponent)), exponent.type)


def _binary_exponent(builder: Any, value: Any) -> Any:
    bias = _integers(_EXPONENT_BIAS, value)
    biased = builder.lshr(builder.bitcast(value, bias.type), _integers(_MANTISSA_BITS, value))
    return builder.sitofp(builder.sub(biased, bias), value.type)


_MIXED: list[tuple[Any, ...]] = [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)]
for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define(getattr(operator, _name), _MIXED, _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), _MIXED[:2], _arithmetic(_instruction))
_define(lanes.splat, [(types.Number,)], lambda builder, value: value, _WIDE)
_define(lanes.narrow_splat, [(types.Number,)], lambda builder, value: value, _NARROW)
_define(lanes.maximum, _MIXED[:2], lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(lanes.square_root, [(LanesType,)], _llvm_intrinsic("sqrt"))
_define(lanes.rounded, [(LanesType,)], _llvm_intrinsic("rint"))
_define(lanes.power_of_two, [(LanesType,)], _power_of_two)
_define(lanes.binary_exponent, [(LanesType,)], _binary_exponent)

type_callable(lanes.load)(lambda _: lambda rows, row: _WIDE)
type_callable(lanes.load_narrow)(lambda _: lambda rows, row: _NARROW)
type_callable(lanes.load_columns)(lambda _: lambda values, first, step: types.UniTuple(_NARROW, lanes.NARROW))
type_callable(lanes.store)(lambda _: lambda rows, row, value: types.none)


def _pointer(context: Any, builder: Any, array_type: Any, array_value: Any, index: Any, vector: Any) -> Any:
    """To the vector that is a matrix's row, or that starts at an element of a plain array."""
    array = context.make_array(array_type)(context, builder, array_value)
    if context.enable_boundscheck:
        length = builder.extract_value(array.shape, 0)
        for reach in (0, vector.count - 1 if array_type.ndim == 1 else 0):
            cgutils.do_boundscheck(context, builder, builder.add(index, index.type(reach)), length)
    if array_type.ndim == 1:
        return builder.bitcast(builder.gep(array.data, [index], inbounds=True), vector.as_pointer())
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [index], inbounds=True)


@lower_builtin(lanes.load, types.Array, types.Integer)
@lower_builtin(lanes.load_narrow, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    pointer = _pointer(context, builder, signature.args[0], values[0], row, signature.return_type.vector)
    return builder.load(pointer, align=4)


@lower_builtin(lanes.store, types.Array, types.Integer, LanesType)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    builder.store(values[2], _pointer(context, builder, signature.args[0], values[0], row, values[2].type), align=4)
    return context.get_dummy_value()


@lower_builtin(lanes.load_columns, types.Array, types.Integer, types.Integer)
def _load_columns(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first, step = (context.cast(builder, values[i], signature.args[i], types.intp) for i in (1, 2))
    starts = [builder.add(first, builder.mul(step, step.type(row))) for row in range(lanes.NARROW)]
    pointers = [_pointer(context, builder, signature.args[0], values[0], start, _NARROW.vector) for start in starts]
    rows = [builder.load(pointer, align=4) for pointer in pointers]
    for distance, *shuffles in _TRANSPOSITION:
        masks = [ir.VectorType(_INT, lanes.NARROW)(list(shuffle)) for shuffle in shuffles]
        rows = [
            builder.shuffle_vector(rows[row & ~distance], rows[row | distance], masks[bool(row & distance)])
            for row in range(lanes.NARROW)
        ]
    return context.make_tuple(builder, signature.return_type, [rows[row] for row in _TRANSPOSED_ORDER])
