"""Checks on the tensors that enter and leave a manifold."""

import functools
import itertools
from typing import Any

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError
from riemhbp.manifolds._transforms import holds, is_recording, is_transformed


def result_dtype(*tensors: Tensor) -> torch.dtype:
    """The widest type among the inputs, and at least float32: half precision cannot hold a hyperbolic point."""
    return functools.reduce(torch.promote_types, (tensor.dtype for tensor in tensors), torch.float32)


def all_finite(x: Tensor) -> bool:
    if x.is_meta or is_recording() or is_transformed(x):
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
    if all_finite(result):
        return result
    for tensor in inputs:
        check_finite("Coordinates", tensor)
    advice = "Keep the points nearer the origin"
    if result.dtype != torch.float64:
        advice += ", or use float64"
    raise InputError(f"The result overflows {result.dtype}. {advice}.")


def check_shapes(*tensors: Tensor, axes: int = 1, width: int = 1) -> None:
    """Require equally many coordinates, at least ``width``, and batch shapes that broadcast before ``axes`` axes."""
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise InputError(f"Expected a torch tensor, got {type(tensor).__name__}. Use torch.as_tensor.")
    shapes = [tuple(tensor.shape) for tensor in tensors]
    for shape in shapes:
        if len(shape) < axes or shape[-1] < width or shape[-1] != shapes[0][-1]:
            layout = "(..., coordinates)" if axes == 1 else "(..., n, coordinates)"
            raise InputError(
                f"Expected shape {layout} with one number of coordinates, at least {width}; got {_listed(shapes)}."
            )
    if not _broadcast([shape[:-axes] for shape in shapes]):
        raise InputError(f"The leading axes must broadcast; got {_listed(shapes)}.")


def _broadcast(shapes: list[tuple[int, ...]]) -> bool:
    """Whether the sizes of each axis, counted from the last, are equal wherever they are not 1."""
    for sizes in itertools.zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1):
        others = [size for size in sizes if size != 1]
        if any(size != others[0] for size in others):
            return False
    return True


def _listed(shapes: list[tuple[int, ...]]) -> str:
    return " and ".join(map(str, shapes))
