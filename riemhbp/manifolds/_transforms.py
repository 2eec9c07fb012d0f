"""Reading a tensor's values, which torch's transforms allow only in some ways or not at all."""

from typing import Any

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError


def is_recording() -> bool:
    """Whether torch is recording a graph, to compile, export or trace it. A graph cannot branch on a value."""
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def is_exporting() -> bool:
    """Whether the graph must hold everything. ``torch.compile``, in contrast, can leave a step to Python."""
    return torch.compiler.is_exporting() or torch.jit.is_tracing()


def is_transformed(x: Tensor) -> bool:
    """Whether ``x`` lives inside one of ``torch.func``'s transforms, such as ``grad`` or ``vmap``."""
    return not is_recording() and torch.func.debug_unwrap(x) is not x


def anywhere(mask: Tensor) -> Tensor:
    """``mask`` in a form that can be read. Inside ``vmap``, an entry is true if it is true for any sample."""
    if is_transformed(mask):
        return _AnySample.apply(mask)
    return mask


def surely(condition: Tensor) -> bool:
    """Whether all of ``condition`` is true. Where the values cannot be read, the answer is no."""
    if condition.is_meta or is_recording():
        return False
    return not anywhere(~condition).any()


def holds(condition: Tensor, problem: str) -> bool:
    """Whether all of ``condition`` is true. If not, the caller raises an error that gives the details.

    Where it could not read those, the error is raised here, or by the graph when that runs. A meta tensor has no values
    to check, and ``torch.jit.trace`` records no check.
    """
    if torch.compiler.is_compiling():
        torch._assert_async(condition.all(), f"{problem}. Run without torch.compile or torch.export for the details.")
        return True
    if condition.is_meta or torch.jit.is_tracing():
        return True
    if not is_transformed(condition):
        return bool(condition.all())
    if not surely(condition):
        raise InputError(f"{problem}. Run without torch.func for the details.")
    return True


class _AnySample(torch.autograd.Function):
    """The identity, except that ``vmap``'s batch axis is reduced."""

    @staticmethod
    def forward(mask: Tensor) -> Tensor:
        return mask.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.mark_non_differentiable(output)

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int], mask: Tensor) -> tuple[Tensor, None]:
        (batch_axis,) = in_dims
        return anywhere(mask.any(batch_axis)), None
