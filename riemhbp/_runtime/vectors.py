"""A row of float32 as one SIMD value, for numba kernels.

numba vectorises long loops, but a point has some ten coordinates. Here a row is a single LLVM vector, which compiles
to the widest registers that the processor has. The row's width is part of its array's dtype, so that it is known at
compile time. A kernel is therefore compiled once for each width.

In a kernel, ``load`` and ``store`` move a vector from and to an array that ``zero_rows`` made. Vectors have ``dot``,
and ``+``, ``-`` and ``*`` with another vector or with a number on the right. Only ``_row_pointer`` computes an address.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_LANES = 8  # the float32 values in a 256-bit register
_WIDEST_UNEVEN = 128  # LLVM is slow on wider vectors unless they are a power of two: 1,000 takes minutes, 1,024 seconds
_FLOAT_BYTES = 4
_CACHE_LINE_BYTES = 64


def padded_width(dim: int) -> int:
    """``dim``, rounded up to whole registers or, if it is large, to a power of two."""
    if dim > _WIDEST_UNEVEN:
        return 2 ** math.ceil(math.log2(dim))
    return (dim + _LANES - 1) // _LANES * _LANES


def zero_rows(shape: tuple[int, ...], dim: int) -> np.ndarray:
    """An array whose items are rows of at least ``dim`` zeros. It starts on a cache line.

    ``rows["x"]`` is the plain float32 view, of shape ``(*shape, padded_width(dim))``.
    """
    row = np.dtype([("x", np.float32, padded_width(dim))])
    return aligned_zeros(math.prod(shape), row).reshape(shape)


def aligned_zeros(length: int, dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, and share no line with any other array.

    numpy puts small arrays side by side, whichever thread asks. Two threads that write to one line stall each other.
    """
    size = length * np.dtype(dtype).itemsize
    margin = 2 * _CACHE_LINE_BYTES  # processors fetch lines in pairs
    memory = np.zeros(size + 3 * margin, np.uint8)
    to_boundary = -memory.ctypes.data % margin
    start = to_boundary + margin
    return memory[start : start + size].view(dtype)


class Vector(types.Type):
    """numba's type for a loaded row."""

    def __init__(self, width: int) -> None:
        super().__init__(f"Vector({width})")
        self.width = width


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


# An intrinsic runs at compile time. It gets its arguments' types, and returns a signature and a code generator.


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    """``rows[index]``. A negative index does not count from the end."""
    vector = _row_type(rows, index)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _row_pointer(context, builder, rows, arguments[0], arguments[1], vector)
        return builder.load(pointer, align=_FLOAT_BYTES)

    return vector(rows, types.intp), generate


@intrinsic
def store(_: Any, rows: Any, index: Any, value: Any) -> Any:
    """``rows[index] = value``. A negative index does not count from the end."""
    vector = _row_type(rows, index)
    if value != vector:
        raise TypingError(f"Cannot store {value} in a row of width {vector.width}.")
    if not rows.mutable:
        raise TypingError("Cannot store in a read-only array.")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _row_pointer(context, builder, rows, arguments[0], arguments[1], vector)
        builder.store(arguments[2], pointer, align=_FLOAT_BYTES)

    return types.void(rows, types.intp, vector), generate


def _row_type(rows: Any, index: Any) -> Vector:
    """The type of ``rows[index]``. Anything but a whole number into one axis of rows is refused at compile time."""
    if not isinstance(rows, types.Array) or not _is_row(rows.dtype):
        raise TypingError(f"Expected an array from zero_rows, got {rows}.")
    if rows.ndim != 1:
        raise TypingError(f"Expected rows along one axis, got {rows.ndim} axes. Index the others first.")
    if not isinstance(index, types.Integer):
        raise TypingError(f"Expected a whole number as the index, got {index}.")
    return Vector(rows.dtype.size // _FLOAT_BYTES)


def _is_row(item: Any) -> bool:
    """Whether an array's item consists of the float32 values ``x`` and nothing else."""
    if not isinstance(item, types.Record) or list(item.fields) != ["x"]:
        return False
    return item.typeof("x") == types.NestedArray(types.float32, (item.size // _FLOAT_BYTES,))


def _row_pointer(context: Any, builder: Any, rows_type: Any, rows: Any, index: Any, vector: Vector) -> Any:
    """The address of ``rows[index]``, found and bounds-checked as numba does for any array.

    The pointer becomes a vector's only afterwards. LLVM rounds a vector's size up to a power of two, so stepping by
    vectors would miss the rows of any other width.
    """
    array = context.make_array(rows_type)(context, builder, rows)
    item = cgutils.get_item_pointer(context, builder, rows_type, array, [index], boundscheck=context.enable_boundscheck)
    return builder.bitcast(item, context.get_value_type(vector).as_pointer())


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """Σ_i left_i right_i, added in whichever order is fastest on this processor."""
    if not isinstance(left, Vector) or left != right:
        raise TypingError(f"Expected two vectors of one width, got {left} and {right}.")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        products = builder.fmul(*arguments)
        sum_type = ir.FunctionType(ir.FloatType(), [ir.FloatType(), products.type])
        add_up = cgutils.get_or_insert_function(builder.module, sum_type, f"llvm.vector.reduce.fadd.v{left.width}f32")
        nothing = ir.FloatType()(-0.0)  # the one float whose addition changes no other, so that LLVM leaves it out
        return builder.call(add_up, [nothing, products], fastmath=("reassoc",))

    return types.float32(left, right), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    """Define ``vector (operation) vector`` and ``vector (operation) number`` by an LLVM instruction."""

    @type_callable(operation)
    def declare(context: Any) -> Callable[[Any, Any], Vector | None]:
        def result_type(left: Any, right: Any) -> Vector | None:
            if isinstance(left, Vector) and (right == left or isinstance(right, types.Integer | types.Float)):
                return left
            return None

        return result_type

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Number)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        if not isinstance(signature.args[1], Vector):
            number = context.cast(builder, right, signature.args[1], types.float32)
            right = _broadcast(builder, number, left.type)
        # "contract" lets LLVM fuse a multiplication and an addition.
        return getattr(builder, instruction)(left, right, flags=("contract",))


def _broadcast(builder: Any, number: Any, vector_type: Any) -> Any:
    """A vector with ``number`` in every lane."""
    lane_index = ir.IntType(32)
    in_first_lane = builder.insert_element(vector_type(None), number, lane_index(0))
    all_from_first_lane = ir.VectorType(lane_index, vector_type.count)(None)
    return builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first_lane)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
