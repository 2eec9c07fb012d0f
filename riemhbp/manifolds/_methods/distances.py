"""Distances between points, and from a point to a hyperplane."""

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_choice
from riemhbp.manifolds import _pairwise, _sheet
from riemhbp.manifolds._arithmetic import asinhc, dot
from riemhbp.manifolds._checks import result_dtype, rounded
from riemhbp.manifolds._methods.storage import Storage
from riemhbp.manifolds._transforms import holds

DISTANCES = ("geodesic", "squared_lorentzian")


class Distances(Storage):
    def dist(self, x: Tensor, y: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """The geodesic distance d between points that broadcast. Its gradient is zero where they coincide."""
        return self._reduce(lambda x, y: self._geodesic(self._squared(x, y)), x, y, keepdim=keepdim, dim=dim)

    def dist2(self, x: Tensor, y: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """d², which is smooth where the points coincide."""

        def square(x: Tensor, y: Tensor) -> Tensor:
            return _sheet.squared_geodesic(self._squared(x, y), self.c)

        return self._reduce(square, x, y, keepdim=keepdim, dim=dim)

    def dist0(self, x: Tensor, *, dim: int = -1, keepdim: bool = False) -> Tensor:
        """The distance from the origin."""

        def from_origin(x: Tensor) -> Tensor:
            return self._geodesic(self._squared(self._origin_like(x), x))

        return self._reduce(from_origin, x, keepdim=keepdim, dim=dim)

    def squared_lorentzian(self, x: Tensor, y: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """D = -2/c - 2<x, y> = (4/c) sinh²(√c d / 2), of Law et al. 2019. It ranks as d does, but is no metric."""
        return self._reduce(self._squared, x, y, keepdim=keepdim, dim=dim)

    def pairwise(self, x: Tensor, y: Tensor, *, distance: str = "geodesic", scale: float | Tensor = 1.0) -> Tensor:
        """All distances between two sets, by a matrix product with the near pairs recomputed exactly.

        Args:
            x: Points, ``(..., n, coordinates)``.
            y: Points, ``(..., m, coordinates)``.
            distance: ``"geodesic"`` or ``"squared_lorentzian"``.
            scale: Multiplies every length, so d by ``scale`` and D by its square. ``geoopt.Scaled`` sets it.

        Returns:
            ``(..., n, m)``.
        """
        self._check(x, y, axes=2)
        s = self._spatial(x)
        t = self._spatial(y)
        products = s @ t.mT

        def exact(index: tuple[Tensor, ...]) -> Tensor:
            *batch, row, column = index
            rows = x.expand(*products.shape[:-2], -1, -1)
            columns = y.expand(*products.shape[:-2], -1, -1)
            return self._squared(rows[*batch, row], columns[*batch, column]).squeeze(-1)

        squared = _pairwise.from_products(
            products, dot(s, s), dot(t, t).mT, self.c, exact, width=x.shape[-1], dtype=result_dtype(x, y)
        )
        distances = self._as_distance(squared, distance)
        if isinstance(scale, Tensor) or scale != 1:
            distances = distances * (scale if distance == "geodesic" else scale**2)
        return rounded(distances, x, y)

    def dist2plane(
        self,
        x: Tensor,
        p: Tensor,
        a: Tensor,
        *,
        dim: int = -1,
        keepdim: bool = False,
        signed: bool = False,
        scaled: bool = False,
    ) -> Tensor:
        """The distance from ``x`` to the hyperplane through ``p`` that is orthogonal to the tangent vector ``a``.

        With ``p`` moved to the origin, sinh(√c d) = √c s·n, for x's spatial coordinates s and the unit normal n.

        Args:
            signed: Make it negative on the side from which ``a`` points away.
            scaled: Multiply it by ``norm(p, a) / lambda_x(p)``, which is the plain length of ``a`` on the ball.
        """

        def to_plane(x: Tensor, p: Tensor, a: Tensor) -> Tensor:
            normal = self._to_frame(p, a)
            length = dot(normal, normal).sqrt()
            if not holds(length != 0, "A hyperplane's normal is zero"):
                raise InputError("A hyperplane's normal a must not be zero.")
            height = dot(self._relative(p, x), normal) / length
            distance = asinhc(self.c * height.square()) * height
            if not signed:
                distance = torch.abs(distance)
            if scaled:
                distance = distance * length / self._conformal_factor(p)
            return distance

        return self._reduce(to_plane, x, p, a, keepdim=keepdim, dim=dim)

    def lambda_x(self, x: Tensor, *, dim: int = -1, keepdim: bool = False) -> Tensor:
        """The ball's conformal factor at the point: 2 / (1 - c|p|²) = 1 + cosh(radius)."""
        return self._reduce(self._conformal_factor, x, keepdim=keepdim, dim=dim)

    def inner0(self, v: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """The Minkowski product of the origin and the point ``v``, which is -cosh(radius) / c."""
        return self._reduce(
            lambda v: -_sheet.cosh_radius(self._spatial(v), self.c) / self.c, v, keepdim=keepdim, dim=dim
        )

    def _conformal_factor(self, x: Tensor) -> Tensor:
        return 1 + _sheet.cosh_radius(self._spatial(x), self.c)

    def _as_distance(self, squared: Tensor, distance: str) -> Tensor:
        check_choice("distance", distance, DISTANCES)
        return self._geodesic(squared) if distance == "geodesic" else squared
