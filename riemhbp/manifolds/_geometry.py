"""What all three manifolds offer, written once over the hyperboloid's spatial coordinates."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_choice
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds import _pairwise, _sheet
from riemhbp.manifolds._arithmetic import dot
from riemhbp.manifolds._ball_points import ball_point, checked_gap
from riemhbp.manifolds._checks import check_finite, check_shapes, result_dtype, rounded

DISTANCES = ("geodesic", "squared_lorentzian")
_CACHED_NUMBERS = 2**17  # float64 numbers that the cores' caches hold
_LEAST_PARTS = 4  # for fewer, splitting a matrix costs more than it saves


class Geometry(geoopt.Manifold):
    """A space of curvature -c. Every method computes in float64 and rounds once, to the type of its input."""

    _key: ClassVar[str]  # its name in `manifold=` and in saved files
    _extra_coordinates: ClassVar[int] = 0
    learnable = False

    @property
    def c(self) -> Tensor:
        """Minus the curvature, as a float64 scalar."""
        raise NotImplementedError

    def _spatial(self, x: Tensor) -> Tensor:
        """The float64 spatial coordinates, on the hyperboloid, of stored points."""
        raise NotImplementedError

    def _point(self, s: Tensor, *inputs: Tensor) -> Tensor:
        """The stored form of spatial coordinates, in the type of ``inputs``."""
        raise NotImplementedError

    def _squared(self, x: Tensor, y: Tensor) -> Tensor:
        """The float64 squared Lorentzian distance, with a last axis of length 1."""
        raise NotImplementedError

    def _geodesic(self, squared: Tensor) -> Tensor:
        raise NotImplementedError

    def _check(self, *points: Tensor, axes: int = 1) -> None:
        check_shapes(*points, axes=axes, width=1 + self._extra_coordinates)

    def from_tangent(self, v: Tensor) -> Tensor:
        """The points at distance ``|v|`` from the origin in the directions of ``v``, which is ``(..., dim)``."""
        check_shapes(v)
        return self._point(_sheet.from_tangent(v.double(), self.c), v)

    def to_tangent(self, x: Tensor) -> Tensor:
        """The inverse of ``from_tangent``: ``(..., coordinates)`` to ``(..., dim)``."""
        self._check(x)
        return rounded(_sheet.to_tangent(self._spatial(x), self.c), x)

    def to_ball(self, x: Tensor) -> Tensor:
        """The same points in the Poincaré ball of radius 1 / √c."""
        self._check(x)
        return ball_point(self._spatial(x), self.c, x)

    def from_ball(self, p: Tensor) -> Tensor:
        """The inverse of ``to_ball``."""
        check_shapes(p)
        return self._point(2 * p.double() / checked_gap(p, self.c), p)

    def dist(self, x: Tensor, y: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """The geodesic distance d between points that broadcast. Its gradient is zero where they coincide."""
        return self._reduce(lambda x, y: self._geodesic(self._squared(x, y)), x, y, keepdim=keepdim, dim=dim)

    def squared_lorentzian(self, x: Tensor, y: Tensor, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """D = -2/c - 2<x, y> = (4/c) sinh²(√c d / 2), of Law et al. 2019. It ranks as d does, but is no metric."""
        return self._reduce(self._squared, x, y, keepdim=keepdim, dim=dim)

    def pairwise(self, x: Tensor, y: Tensor, *, distance: str = "geodesic") -> Tensor:
        """All distances between two sets, by a matrix product with the near pairs recomputed exactly.

        Args:
            x: Points, ``(..., n, coordinates)``.
            y: Points, ``(..., m, coordinates)``.
            distance: ``"geodesic"`` or ``"squared_lorentzian"``.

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
        return rounded(self._as_distance(squared, distance), x, y)

    def centroid(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        """The point with the least weighted sum of squared Lorentzian distances to ``x``, in closed form.

        It is not the geodesic Fréchet mean, which has no closed form.

        Args:
            x: Points, ``(..., n, coordinates)``.
            weights: Non-negative with a positive sum, ``(..., n)``. Equal by default.

        Returns:
            ``(..., coordinates)``.
        """
        self._check(x, axes=2)
        if x.shape[-2] == 0:
            raise InputError("A centroid needs at least one point, got none.")
        if weights is None:
            weights = x.new_ones(x.shape[-2])
        check_shapes(weights)
        if weights.shape[-1] != x.shape[-2]:
            raise InputError(f"Expected one weight for each of {x.shape[-2]} points, got shape {tuple(weights.shape)}.")
        check_shapes(weights, x[..., 0])
        check_finite("Weights", weights)
        shares = weights.double().unsqueeze(-1)
        total = shares.sum(-2, keepdim=True)
        if (shares < 0).any() or (total == 0).any():
            raise InputError("Weights must be non-negative with a positive sum.")
        return self._point(_sheet.centroid(self._spatial(x), shares / total, self.c), x)

    def _as_distance(self, squared: Tensor, distance: str) -> Tensor:
        check_choice("distance", distance, DISTANCES)
        return self._geodesic(squared) if distance == "geodesic" else squared

    def _along(self, function: Callable[..., Tensor], *tensors: Tensor, dim: int) -> Tensor:
        """Apply a function of the last axis to the axis ``dim``, as geoopt's methods allow."""
        if dim != -1:
            moved = [tensor.movedim(dim, -1) for tensor in torch.broadcast_tensors(*tensors)]
            return self._along(function, *moved, dim=-1).movedim(-1, dim)
        self._check(*tensors)
        rows = max(1, _CACHED_NUMBERS // tensors[0].shape[-1])
        if not _is_bulk(tensors, rows):
            return function(*tensors)
        parts = zip(*(tensor.split(rows) for tensor in tensors), strict=True)
        return torch.cat([function(*part) for part in parts])

    def _reduce(self, function: Callable[..., Tensor], *tensors: Tensor, keepdim: bool, dim: int) -> Tensor:
        """``_along``, for a function that gives one number for each point."""
        result = rounded(self._along(function, *tensors, dim=dim), *tensors)
        return result if keepdim else result.squeeze(dim)


def _is_bulk(tensors: tuple[Tensor, ...], rows: int) -> bool:
    """Whether these are an optimiser's large matrices, whose float64 temporaries are quicker and smaller in parts."""
    first = tensors[0]
    if torch.is_grad_enabled() or first.device.type != "cpu":
        return False
    is_large = first.ndim == 2 and len(first) > _LEAST_PARTS * rows
    return is_large and all(tensor.shape == first.shape for tensor in tensors)
