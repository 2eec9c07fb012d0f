"""The Poincaré ball."""

from typing import Any

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._arithmetic import dot
from riemhbp.manifolds._ball_points import ball_point, checked_gap
from riemhbp.manifolds._checks import result_dtype, rounded
from riemhbp.manifolds._hyperbolic import Hyperbolic


class PoincareBall(Hyperbolic, geoopt.PoincareBall):
    """The open ball of radius 1 / √c, with curvature -c.

    It holds points up to radius 16.5 in float32 and 35 in float64, and raises an error beyond.

    Args:
        c: Minus the curvature, above 0.
        learnable: Make log c a parameter. Train it with ``nn.make_optimizer``, which carries learned points along.
    """

    _key = "poincare"

    def _spatial(self, x: Tensor) -> Tensor:
        return self._to_frame(x, x)

    def _point(self, s: Tensor, *inputs: Tensor) -> Tensor:
        return ball_point(s, self.c, *inputs)

    def _squared(self, x: Tensor, y: Tensor) -> Tensor:
        """D = 4 |x - y|² / ((1 - c|x|²) (1 - c|y|²))."""
        delta = x.double() - y.double()
        return 4 * dot(delta, delta) / (checked_gap(x, self.c) * checked_gap(y, self.c))

    def _to_frame(self, x: Tensor, u: Tensor) -> Tensor:
        return u.double() * (2 / checked_gap(x, self.c))

    def _from_frame(self, x: Tensor, w: Tensor) -> Tensor:
        return w * (checked_gap(x, self.c) / 2)

    def to_ball(self, x: Tensor) -> Tensor:
        return self.projx(x)

    def from_ball(self, p: Tensor) -> Tensor:
        return self.projx(p)

    def egrad2rgrad(self, x: Tensor, u: Tensor, *, dim: int = -1) -> Tensor:
        """The Riemannian gradient, u ((1 - c|x|²) / 2)²."""

        def rescale(x: Tensor, u: Tensor) -> Tensor:
            return rounded(u * (checked_gap(x, self.c) / 2).square(), x, u)

        return self._along(rescale, x, u, dim=dim)

    def projx(self, x: Tensor, *, dim: int = -1) -> Tensor:
        """``x`` itself. A point outside the ball has no nearest point inside, so it is an error."""
        self._along(lambda x: checked_gap(x, self.c), x, dim=dim)
        return x.to(result_dtype(x))

    def random_normal(
        self, *size: Any, mean: float | Tensor = 0, std: float | Tensor = 1, dtype: Any = None, device: Any = None
    ) -> Tensor:
        noise = torch.randn(*size, dtype=dtype, device=device or self.c.device)
        return geoopt.ManifoldTensor(self.expmap0(noise * std / noise.shape[-1] ** 0.5 + mean), manifold=self)

    random = random_normal

    def _check_point_on_manifold(
        self, x: Tensor, *, atol: float = 1e-5, rtol: float = 1e-5, dim: int = -1
    ) -> tuple[bool, str | None]:
        try:
            self.projx(x, dim=dim)
        except InputError as error:
            return False, str(error)
        return True, None
