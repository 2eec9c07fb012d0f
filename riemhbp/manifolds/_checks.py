"""Checks on the tensors that enter and leave a manifold."""

import functools
from typing import Any

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError


def result_dtype(*tensors: Tensor) -> torch.dtype:
    """The widest type among the inputs, and at least float32: half precision cannot hold a hyperbolic point."""
    return functools.reduce(torch.promote_types, (tensor.dtype for tensor in tensors), torch.float32)


def holds(condition: Tensor, problem: str) -> bool:
    """Whether all of ``condition`` is true. A compiled graph cannot branch on that, so it asserts it when it runs."""
    if torch.compiler.is_compiling():
        torch._assert_async(condition.all(), f"{problem}. Run without torch.compile for the details.")
        return True
    return bool(condition.all())


def all_finite(x: Tensor) -> bool:
    if torch.compiler.is_compiling():
        return holds(x.isfinite(), "A feature or a coordinate is not finite")
    return bool(x.detach().sum().isfinite()) or bool(x.isfinite().all())  # the sum is quick, but can overflow


def check_finite(what: str, x: Tensor) -> None:
    if not all_finite(x):
        where = (~x.isfinite()).nonzero()[0].tolist()
        raise InputError(f"{what} must be finite, but the value at index {where} is {x[tuple(where)].item()}.")


def as_matrix(what: str, rows: Any) -> Tensor:
    """A finite array or tensor of shape ``(n, width)``, as constant float64 on the CPU."""
    matrix = torch.as_tensor(rows, dtype=torch.float64, device="cpu").detach()
    if matrix.ndim != 2 or not matrix.numel():
        raise InputError(f"{what} must have shape (n, width) and not be empty, got {tuple(matrix.shape)}.")
    check_finite(what, matrix)
    return matrix


def rounded(result: Tensor, *inputs: Tensor) -> Tensor:
    """A float64 result in the type of its inputs, or an error that says why it is not finite."""
    result = result.to(result_dtype(*inputs))
    if not all_finite(result):
        for tensor in inputs:
            check_finite("Coordinates", tensor)
        advice = "Keep the points nearer the origin" + ("" if result.dtype == torch.float64 else ", or use float64")
        raise InputError(f"The result overflows {result.dtype}. {advice}.")
    return result


def check_shapes(*tensors: Tensor, axes: int = 1, width: int = 1) -> None:
    """Require equally many coordinates, at least ``width``, and batch shapes that broadcast before ``axes`` axes."""
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise InputError(f"Expected a torch tensor, got {type(tensor).__name__}. Use torch.as_tensor.")
    shapes = [tuple(tensor.shape) for tensor in tensors]
    if any(len(shape) < axes or shape[-1] < width or shape[-1] != shapes[0][-1] for shape in shapes):
        layout = "(..., coordinates)" if axes == 1 else "(..., n, coordinates)"
        problem = f"Expected shape {layout} with one number of coordinates, at least {width}"
    elif any(len(set(sizes) - {1}) > 1 for sizes in zip(*(shape[-axes - 1 :: -1] for shape in shapes), strict=False)):
        problem = "The leading axes must broadcast"
    else:
        return
    raise InputError(f"{problem}; got {' and '.join(map(str, shapes))}.")
