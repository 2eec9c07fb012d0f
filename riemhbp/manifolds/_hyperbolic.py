"""What the two hyperbolic models share: their curvature."""

import math
from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._arithmetic import arc_length
from riemhbp.manifolds._geometry import Geometry

LEARNED_C = (1e-3, 1e3)  # the least and the greatest value of a learned c


class Hyperbolic(Geometry):
    """A model of hyperbolic space. A subclass says how it stores points and tangent vectors."""

    fixed_c: Tensor

    def __init__(self, c: float | Tensor = 1.0, *, learnable: bool = False) -> None:
        geoopt.Manifold.__init__(self)  # geoopt's own constructors store c in forms that overflow or turn negative
        if isinstance(c, Tensor):
            if c.numel() != 1:
                raise InputError(f"c must be one number, got a tensor of shape {tuple(c.shape)}.")
            c = c.item()
        check_positive("c (the curvature is -c)", c)
        self.learnable = learnable
        low, high = LEARNED_C
        if not learnable:
            self.register_buffer("fixed_c", torch.tensor(float(c), dtype=torch.float64))
        elif low <= c <= high:
            self.log_c = torch.nn.Parameter(torch.tensor(math.log(c), dtype=torch.float64))
        else:
            raise InputError(f"A learned c runs from {low:g} to {high:g}, got {c:g}.")

    @classmethod
    def from_beta(cls, beta: float) -> Self:
        """The space of the hyperboloid <x, x> = -beta, as Law et al. write it. Its c is 1 / beta."""
        check_positive("beta", beta)
        return cls(c=1 / beta)

    @property
    def c(self) -> Tensor:
        return self.log_c.exp() if self.learnable else self.fixed_c

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Follow a module to its device but stay in float64: rounding c would move the ball's boundary."""

        def move(tensor: Tensor) -> Tensor:
            moved = fn(tensor)
            if moved.dtype == tensor.dtype:
                return moved
            return tensor.to(moved.device)

        return super()._apply(move, recurse)

    def extra_repr(self) -> str:
        if self.learnable:
            return f"c={self.c.item():g}, learnable=True"
        return f"c={self.c.item():g}"

    def _geodesic(self, squared: Tensor) -> Tensor:
        """d = (2/√c) asinh(√(c D) / 2)."""
        return arc_length(self.c * squared) * self.c.rsqrt()
