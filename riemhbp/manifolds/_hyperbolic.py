"""What the two hyperbolic models share: the curvature, and the methods that geoopt's optimisers call."""

import math
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds import _sheet
from riemhbp.manifolds._arithmetic import ArcLength, dot
from riemhbp.manifolds._checks import rounded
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

    def _to_frame(self, x: Tensor, u: Tensor) -> Tensor:
        """The float64 frame coordinates (see ``_sheet``) of a stored tangent vector at ``x``."""
        raise NotImplementedError

    def _from_frame(self, x: Tensor, w: Tensor) -> Tensor:
        raise NotImplementedError

    def _geodesic(self, squared: Tensor) -> Tensor:
        """d = (2/√c) asinh(√(c D) / 2)."""
        return ArcLength.apply(self.c * squared) * self.c.rsqrt()

    def _origin_like(self, x: Tensor, dim: int) -> Tensor:
        origin = self.from_tangent(x.new_zeros(x.shape[dim] - self._extra_coordinates))
        return origin.expand(x.movedim(dim, -1).shape).movedim(-1, dim)

    def origin(self, *size: Any, dtype: Any = None, device: Any = None, seed: int | None = None) -> Tensor:
        zeros = torch.zeros(*size, dtype=dtype, device=device or self.c.device)
        return geoopt.ManifoldTensor(self._origin_like(zeros, -1).clone(), manifold=self)

    def dist0(self, x: Tensor, *, dim: int = -1, keepdim: bool = False) -> Tensor:
        return self.dist(self._origin_like(x, dim), x, dim=dim, keepdim=keepdim)

    def dist2(self, x: Tensor, y: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        return self.dist(x, y, keepdim=keepdim, dim=dim).square()

    def inner(self, x: Tensor, u: Tensor, v: Tensor | None = None, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        def product(x: Tensor, *vectors: Tensor) -> Tensor:
            frames = [self._to_frame(x, vector) for vector in vectors]
            return dot(frames[0], frames[-1])

        vectors = [u] if v is None else [u, v]
        return self._reduce(product, x, *vectors, keepdim=keepdim, dim=dim)

    def retr(self, x: Tensor, u: Tensor, *, dim: int = -1) -> Tensor:
        """The exact exponential map, so that both models take the same steps."""

        def step(x: Tensor, u: Tensor) -> Tensor:
            return self._point(_sheet.expmap(self._spatial(x), self._to_frame(x, u), self.c), x, u)

        return self._along(step, x, u, dim=dim)

    def expmap(self, x: Tensor, u: Tensor, *, project: bool = True, dim: int = -1) -> Tensor:
        """The result lies on the manifold whatever ``project`` says; geoopt's own methods pass it."""
        return self.retr(x, u, dim=dim)

    def expmap0(self, u: Tensor, *, project: bool = True, dim: int = -1) -> Tensor:
        return self.retr(self._origin_like(u, dim), u, dim=dim)

    def logmap(self, x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
        def towards(x: Tensor, y: Tensor) -> Tensor:
            frame = _sheet.logmap(self._spatial(x), self._spatial(y), self.c)
            return rounded(self._from_frame(x, frame), x, y)

        return self._along(towards, x, y, dim=dim)

    def logmap0(self, y: Tensor, *, dim: int = -1) -> Tensor:
        return self.logmap(self._origin_like(y, dim), y, dim=dim)

    def transp(self, x: Tensor, y: Tensor, v: Tensor, *, dim: int = -1) -> Tensor:
        def carry(x: Tensor, y: Tensor, v: Tensor) -> Tensor:
            frame = _sheet.transport(self._spatial(x), self._spatial(y), self._to_frame(x, v), self.c)
            return rounded(self._from_frame(y, frame), x, y, v)

        return self._along(carry, x, y, v, dim=dim)
