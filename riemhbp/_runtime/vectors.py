"""A row of float32 as one SIMD value, for numba kernels.

numba vectorises long loops, but a point has some ten coordinates. Here a row is a single LLVM vector, which compiles
to the widest registers that the processor has. The row's width is part of its array's dtype, so that it is known at
compile time.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_LANES = 8
_ALIGNMENT = 64


def zero_rows(shape: tuple[int, ...], dim: int) -> np.ndarray:
    """Rows of at least ``dim`` zeros that start on cache lines. ``rows["x"]`` is their plain float32 view."""
    dtype = np.dtype([("x", np.float32, -(-dim // _LANES) * _LANES)])
    size = int(np.prod(shape)) * dtype.itemsize
    raw = np.zeros(size + _ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % _ALIGNMENT :][:size].view(dtype).reshape(shape)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Vector({width})")
        self.width = width


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = ir.VectorType(ir.FloatType(), signature.args[0].dtype.size // 4)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [arguments[1]])


@intrinsic
def load(_: Any, rows: Any, index: Any) -> Any:
    """``rows[index]`` of a contiguous array from ``zero_rows``. The index is not checked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return Vector(rows.dtype.size // 4)(rows, types.intp), generate


@intrinsic
def store(_: Any, rows: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(rows, types.intp, value), generate


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments)
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), product.type])
        add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{a.width}f32")
        return builder.call(add, [ir.FloatType()(-0.0), product], fastmath=("reassoc",))

    return types.float32(a, b), generate


def _define(operation: Any, instruction: str) -> None:
    """Define ``vector (operation) vector`` and ``vector (operation) number``."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            left, right = arguments
            if not isinstance(b, Vector):
                first = builder.insert_element(left.type(None), right, ir.IntType(32)(0))
                right = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), a.width)(None))
            return getattr(builder, instruction)(left, right, flags=("contract",))

        return a(a, b if isinstance(b, Vector) else types.float32), generate

    overload(operation, strict=False)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Vector) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
