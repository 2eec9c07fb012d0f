"""Flat space, the baseline."""

import torch
from torch import Tensor

from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._arithmetic import dot, root
from riemhbp.manifolds._checks import rounded
from riemhbp.manifolds._geometry import Geometry


class Euclidean(Geometry, geoopt.Euclidean):
    """The limit c = 0 of both hyperbolic models.

    ``squared_lorentzian`` is |x - y|², ``centroid`` is the weighted mean, and ``to_ball`` is x / 2.
    """

    _key = "euclidean"

    def __init__(self) -> None:
        geoopt.Euclidean.__init__(self, ndim=1)

    @property
    def c(self) -> Tensor:
        return torch.zeros((), dtype=torch.float64)

    def extra_repr(self) -> str:
        return ""

    def _spatial(self, x: Tensor) -> Tensor:
        return x.double()

    def _point(self, s: Tensor, *inputs: Tensor) -> Tensor:
        return rounded(s, *inputs)

    def _squared(self, x: Tensor, y: Tensor) -> Tensor:
        delta = x.double() - y.double()
        return dot(delta, delta)

    def _geodesic(self, squared: Tensor) -> Tensor:
        return root(squared)

    def dist0(self, x: Tensor, *, dim: int = -1, keepdim: bool = False) -> Tensor:
        """The distance from the origin, |x|."""
        return self.dist(torch.zeros_like(x), x, dim=dim, keepdim=keepdim)

    def expmap0(self, u: Tensor, *, project: bool = True, dim: int = -1) -> Tensor:
        """The exponential map at the origin, which is the identity."""
        return self._along(self.from_tangent, u, dim=dim)

    def logmap0(self, y: Tensor, *, dim: int = -1) -> Tensor:
        """The inverse of ``expmap0``."""
        return self._along(self.to_tangent, y, dim=dim)

    def component_inner(self, x: Tensor, u: Tensor, v: Tensor | None = None) -> Tensor:
        """One second moment for each point, so that RiemannianAdam steps as it does on the other two."""
        return self.inner(x, u, v, keepdim=True)
