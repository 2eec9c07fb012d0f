"""Möbius operations: the counterparts of adding vectors and multiplying them (Ungar; Ganea et al. 2018).

They act on points, so they mean the same on every model. Weights and matrices have the manifold's own dimension, which
on the hyperboloid is one less than the number of coordinates.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError
from riemhbp.manifolds import _sheet
from riemhbp.manifolds._checks import check_finite, check_shapes, result_dtype, rounded
from riemhbp.manifolds._methods.storage import Storage, check_factor


class Mobius(Storage):
    def antipode(self, x: Tensor, *, dim: int = -1) -> Tensor:
        """The point mirrored in the origin, which is the inverse under ``mobius_add``."""
        return self._along(lambda x: rounded(self._opposite(x), x), x, dim=dim)

    def mobius_add(self, x: Tensor, y: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """x ⊕ y: where ``y`` goes when the origin is moved to ``x`` along their geodesic. It does not commute."""
        return self._along(self._sum, x, y, dim=dim)

    def mobius_sub(self, x: Tensor, y: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """x ⊕ (-y)."""
        return self._along(lambda x, y: self._sum(x, self._opposite(y)), x, y, dim=dim)

    def _sum(self, x: Tensor, y: Tensor) -> Tensor:
        return self._point(self._relative(self._opposite(x), y), x, y)

    def mobius_coadd(self, x: Tensor, y: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """x ⊞ y = x ⊕ gyr[x, -y] y. It commutes, and lies twice as far out as the midpoint."""
        return self._along(self._cosum, x, y, dim=dim)

    def mobius_cosub(self, x: Tensor, y: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """x ⊞ (-y), which undoes an addition on the right: (x ⊕ y) ⊞ (-y) = x."""
        return self._along(lambda x, y: self._cosum(x, self._opposite(y)), x, y, dim=dim)

    def _cosum(self, x: Tensor, y: Tensor) -> Tensor:
        return self._point(_sheet.coadd(self._spatial(x), self._spatial(y), self._squared(x, y), self.c), x, y)

    def gyration(self, x: Tensor, y: Tensor, z: Tensor, *, dim: int = -1) -> Tensor:
        """gyr[x, y] z = -(x ⊕ y) ⊕ (x ⊕ (y ⊕ z)), a rotation about the origin.

        ``z`` is a point, or a tangent vector at the origin.
        """

        def rotate(x: Tensor, y: Tensor, z: Tensor) -> Tensor:
            time = z[..., : self._extra_coordinates].double()
            turned = self._transport(self._opposite(y), x, z[..., self._extra_coordinates :].double())
            return rounded(torch.cat([time.expand(*turned.shape[:-1], -1), turned], -1), x, y, z)

        return self._along(rotate, x, y, z, dim=dim)

    def mobius_scalar_mul(self, r: float | Tensor, x: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """r ⊗ x = from_tangent(r · to_tangent(x)). ``r`` is a number, or a tensor of length 1 along ``dim``."""

        def multiply(x: Tensor, r: Tensor) -> Tensor:
            check_factor("r", r, x)
            return self._point(_sheet.scale(r, self._spatial(x), self.c), x)

        return self._along(multiply, x, dim=dim, factor=self._factor("r", r, x))

    def mobius_pointwise_mul(self, w: Tensor, x: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """from_tangent(w · to_tangent(x)), with one weight for each of the manifold's dimensions."""

        def multiply(x: Tensor, w: Tensor) -> Tensor:
            s = self._spatial(x)
            check_factor("w", w, x, width=s.shape[-1])
            return self._point(_sheet.scale(w, s, self.c), x)

        return self._along(multiply, x, dim=dim, factor=self._factor("w", w, x))

    def mobius_matvec(self, m: Tensor, x: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """from_tangent(m @ to_tangent(x)), for a matrix of shape ``(..., new dimension, dimension)``."""
        check_shapes(m, axes=2)
        check_finite("The matrix", m)
        if m.ndim > 2 and dim != -1:
            raise InputError("A batch of matrices needs the points' coordinates last, with dim=-1.")

        def multiply(x: Tensor) -> Tensor:
            tangent = _sheet.to_tangent(self._spatial(x), self.c)
            if m.shape[-1] != tangent.shape[-1]:
                raise InputError(
                    f"The matrix must have a column for each of the manifold's {tangent.shape[-1]} dimensions, "
                    f"got shape {tuple(m.shape)}."
                )
            check_shapes(m, tangent.unsqueeze(-2), axes=2)
            product = (tangent.unsqueeze(-2) @ m.double().mT).squeeze(-2)
            return self._point(_sheet.from_tangent(product, self.c), m, x)

        if m.ndim > 2:  # the points must stay together, beside their matrices
            self._check(x)
            return multiply(x)
        return self._along(multiply, x, dim=dim)

    def mobius_fn_apply(
        self, fn: Callable[..., Tensor], x: Tensor, *args: Any, dim: int = -1, project: bool = True, **kwargs: Any
    ) -> Tensor:
        """from_tangent(2 fn(to_tangent(x) / 2)). The halves are the scale of the ball's ``logmap0``."""
        return self.mobius_fn_apply_chain(x, lambda tangent: fn(tangent, *args, **kwargs), dim=dim)

    def mobius_fn_apply_chain(
        self, x: Tensor, *fns: Callable[[Tensor], Tensor], project: bool = True, dim: int = -1
    ) -> Tensor:
        """``mobius_fn_apply`` of several functions in turn, which get tensors of the dtype of ``x``."""
        half = self._along(self.to_tangent, x, dim=dim) / 2
        if not fns:
            return x.to(result_dtype(x))
        for fn in fns:
            half = fn(half)
        return self.from_tangent(2 * half.movedim(dim, -1)).movedim(-1, dim)
