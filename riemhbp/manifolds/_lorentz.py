"""The Lorentz hyperboloid."""

from typing import Any, Self

import torch
from torch import Tensor

from riemhbp._runtime.errors import check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds import _sheet
from riemhbp.manifolds._arithmetic import dot
from riemhbp.manifolds._checks import result_dtype, rounded
from riemhbp.manifolds._hyperbolic import Hyperbolic

_ROUNDINGS = 32  # a vector that is off the tangent space by at most so many rounding errors counts as tangent


class Lorentz(Hyperbolic, geoopt.Lorentz):
    """The upper sheet of <x, x> = -1/c, with curvature -c.

    A point has ``dim + 1`` coordinates, time first. The time coordinate is written for the caller's sake, but
    recomputed from the others whenever it is needed.

    Args:
        c: Minus the curvature, above 0. geoopt's ``k`` and Law et al.'s beta are 1/c.
        learnable: Make log c a parameter. Train it with ``nn.make_optimizer``, which carries learned points along.
    """

    _key = "lorentz"
    _extra_coordinates = 1

    @classmethod
    def from_beta(cls, beta: float) -> Self:
        """The hyperboloid <x, x> = -beta, as Law et al. write it."""
        check_positive("beta", beta)
        return cls(c=1 / beta)

    @property
    def k(self) -> Tensor:
        return 1 / self.c

    def _spatial(self, x: Tensor) -> Tensor:
        return x[..., 1:].double()

    def _point(self, s: Tensor, *inputs: Tensor) -> Tensor:
        return rounded(torch.cat([self._time(s), s], -1), *inputs)

    def _squared(self, x: Tensor, y: Tensor) -> Tensor:
        return _sheet.squared_lorentzian(self._spatial(x), self._spatial(y), self.c)

    def _to_frame(self, x: Tensor, u: Tensor) -> Tensor:
        return _sheet.to_frame(self._spatial(x), self._spatial(u), self.c)

    def _from_frame(self, x: Tensor, w: Tensor) -> Tensor:
        s = self._spatial(x)
        return torch.cat([self.c.sqrt() * dot(s, w), _sheet.from_frame(s, w, self.c)], -1)

    def _time(self, s: Tensor) -> Tensor:
        """The time coordinate, √(1/c + |s|²)."""
        return (self.k + dot(s, s)).sqrt()

    def _time_slope(self, s: Tensor) -> Tensor:
        """The derivative of the time coordinate by the spatial ones."""
        return s / self._time(s)

    def egrad2rgrad(self, x: Tensor, u: Tensor, *, dim: int = -1) -> Tensor:
        def raise_index(x: Tensor, u: Tensor) -> Tensor:
            s = self._spatial(x)
            gradient = self._spatial(u) + u[..., :1] * self._time_slope(s)
            frame = _sheet.from_frame(s, gradient, self.c)  # that map is symmetric, so it is its own transpose
            return rounded(self._from_frame(x, frame), x, u)

        return self._along(raise_index, x, u, dim=dim)

    def projx(self, x: Tensor, *, dim: int = -1) -> Tensor:
        return self._along(lambda x: self._point(self._spatial(x), x), x, dim=dim)

    def proju(self, x: Tensor, v: Tensor, *, dim: int = -1) -> Tensor:
        """The orthogonal projection. A vector that is tangent to within rounding keeps its spatial part."""

        def project(x: Tensor, v: Tensor) -> Tensor:
            s = self._spatial(x)
            u = self._spatial(v)
            slope = self._time_slope(s)
            excess = dot(slope, u) - v[..., :1]
            noise = _ROUNDINGS * torch.finfo(result_dtype(v)).eps * dot(slope.abs(), u.abs())
            # Projecting would multiply rounding noise by cosh²(radius). Its value is dropped, its gradient kept.
            excess = excess - torch.where(excess.abs() <= noise, excess, 0).detach()
            u = u + self.c * excess * self._time(s) * s
            return rounded(torch.cat([dot(slope, u), u], -1), x, v)

        return self._along(project, x, v, dim=dim)

    def expmap(self, x: Tensor, u: Tensor, *, norm_tan: bool = True, project: bool = True, dim: int = -1) -> Tensor:
        if norm_tan:
            u = self.proju(x, u, dim=dim)
        return self.retr(x, u, dim=dim)

    def random_normal(
        self, *size: Any, mean: float | Tensor = 0, std: float | Tensor = 1, dtype: Any = None, device: Any = None
    ) -> Tensor:
        noise = torch.randn(*size, dtype=dtype, device=device or self.c.device)
        return geoopt.ManifoldTensor(self.expmap0(noise * std + mean), manifold=self)

    random = random_normal

    def _check_point_on_manifold(
        self, x: Tensor, *, atol: float = 1e-5, rtol: float = 1e-5, dim: int = -1
    ) -> tuple[bool, str | None]:
        x = x.detach().movedim(dim, -1)
        stored = x[..., 0].double()
        time = self._time(self._spatial(x)).squeeze(-1)
        wrong = ~(torch.isclose(stored, time, atol=atol, rtol=rtol) & time.isfinite())
        if not wrong.any():
            return True, None
        where = wrong.nonzero()[0].tolist()
        return False, (
            f"The point at index {where} has time coordinate {stored[tuple(where)]:.9g}, "
            f"where the hyperboloid has {time[tuple(where)]:.9g}."
        )

    def _check_vector_on_tangent(
        self, x: Tensor, u: Tensor, *, atol: float = 1e-5, rtol: float = 1e-5, dim: int = -1
    ) -> tuple[bool, str | None]:
        x = x.movedim(dim, -1)
        u = u.movedim(dim, -1)
        slope = self._time_slope(self._spatial(x))
        spatial = self._spatial(u)
        excess = dot(slope, spatial) - u[..., :1]
        tolerance = atol + rtol * dot(slope.abs(), spatial.abs())
        if (excess.abs() <= tolerance).all():
            return True, None
        return False, "The Minkowski product of the point and the vector is not zero."
