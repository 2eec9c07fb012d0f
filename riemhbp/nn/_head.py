"""The steps that every head shares, and the head without pooling."""

from typing import Literal

import torch
from torch import Tensor, nn

from riemhbp._runtime.errors import InputError, check_count, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import check_finite, resolve

MaxRadius = float | Literal["auto"] | None

DIM = 256
CONSTANT = 0.7
_FEATURE_NORM = 0.7
_MAX_RADIUS = 1.5
_SCALE_MOMENTUM = 0.1


class Head(nn.Module):
    """Maps features to points: scale them, pool them into a tangent vector b, limit its length, ``from_tangent``.

    Scaling gives the rows a root mean square norm of 0.7. Training takes that one scalar from the batch, as a constant
    to autograd; evaluation uses its running mean, a saved buffer, so each row's point depends on that row alone.
    """

    scale: Tensor
    batches: Tensor
    _aims_freely = True  # whether it can learn to send a class in any direction

    def __init__(
        self,
        in_features: int,
        dim: int,
        *,
        manifold: str | geoopt.Manifold,
        c: float | None,
        max_radius: MaxRadius,
        rescale: bool,
    ) -> None:
        super().__init__()
        check_count("in_features", in_features)
        check_count("dim", dim)
        self.in_features, self.dim, self.rescale = in_features, dim, rescale
        self.manifold = resolve(manifold, c)
        if max_radius == "auto":
            max_radius = _MAX_RADIUS if self.manifold.c > 0 else None
        if max_radius is not None:
            check_positive("max_radius", max_radius)
        self.max_radius = max_radius
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("batches", torch.zeros((), dtype=torch.long))

    def forward(self, features: Tensor) -> Tensor:
        """Points ``(..., coordinates)`` from features ``(..., in_features)``."""
        return self._points(self._scaled(features))

    def _pool(self, x: Tensor) -> Tensor:
        """The tangent vectors b of scaled features."""
        raise NotImplementedError

    def _points(self, x: Tensor) -> Tensor:
        pooled = self._pool(x)
        wide = pooled.double()
        limited = wide * self._shrinkage(wide.square().sum(-1, keepdim=True))
        return self.manifold.from_tangent(limited.to(torch.promote_types(pooled.dtype, torch.float32)))

    def _distances(self, x: Tensor, proxies: Tensor, distance: str) -> Tensor:
        """The ``(n, classes)`` distances from the points of scaled features ``(n, in_features)``."""
        return self.manifold.pairwise(self._points(x), proxies, distance=distance)

    def _encode(self, x: Tensor) -> Tensor:
        """The points of scaled features, in the form that ``_between`` takes."""
        return self._points(x)

    def _between(self, left: Tensor, right: Tensor, distance: str) -> Tensor:
        """All distances between two encoded sets, ``(..., n, m)``."""
        return self.manifold.pairwise(left, right, distance=distance)

    def _weighted_penalty(self, x: Tensor) -> Tensor | float:
        """What this head adds to the loss, given scaled features."""
        return 0.0

    def _shrinkage(self, squares: Tensor) -> Tensor:
        """The factors that bring tangent vectors with these squared norms within ``max_radius``."""
        if self.max_radius is None:
            return torch.ones_like(squares)
        c = self.manifold.c
        return (torch.where(c > 0, c, 1) * squares / self.max_radius**2).clamp_min(1).rsqrt()

    def _scaled(self, features: Tensor, *, track: bool = True) -> Tensor:
        return features / self._divisor(features, track=track)

    def _divisor(self, features: Tensor, *, track: bool = True) -> Tensor | float:
        if not isinstance(features, Tensor) or features.ndim == 0 or features.shape[-1] != self.in_features:
            came = f"shape {tuple(features.shape)}" if isinstance(features, Tensor) else type(features).__name__
            raise InputError(f"Expected features as a tensor of shape (..., {self.in_features}), got {came}.")
        if features.dtype != self.scale.dtype and not torch.is_autocast_enabled(features.device.type):
            raise InputError(f"The features are {features.dtype} but the head is {self.scale.dtype}. Cast one of them.")
        check_finite("Features", features)
        if not self.rescale:
            return 1.0
        scale = self.scale
        if self.training and features.numel():
            measured = features.detach().double().square().sum(-1).mean().sqrt().to(scale.dtype)
            scale = torch.where(measured > 0, measured, scale)
            if track:
                self.batches += 1
                self.scale.lerp_(scale, self.batches.to(scale.dtype).reciprocal().clamp_min(_SCALE_MOMENTUM))
        return scale / _FEATURE_NORM

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, dim={self.dim}, max_radius={self.max_radius}"


def with_constant(x: Tensor, constant: float | None) -> Tensor:
    """``x`` with one more, constant, feature: its square then holds linear terms, which tell x from -x."""
    return x if constant is None else nn.functional.pad(x, (0, 1), value=constant)


def constant_width(constant: float | None) -> int:
    """How many features ``with_constant`` adds."""
    if constant is None:
        return 0
    check_positive("constant", constant)
    return 1


class LinearHead(Head):
    """b = Wx + bias: a hyperbolic head with no pooling.

    Args:
        in_features: The width of the features.
        dim: The dimension of the manifold.
        manifold: ``"poincare"``, ``"lorentz"``, ``"euclidean"`` or a manifold.
        c: Minus the curvature, for a manifold given by name. 1 by default.
        max_radius: b is shortened so that √c |b| (in Euclidean space, |b|) stays within this. ``"auto"`` is 1.5 in
            hyperbolic space and no limit in Euclidean space. ``None`` is no limit.
        rescale: Scale the features to a root mean square norm of 0.7 first.
    """

    def __init__(
        self,
        in_features: int,
        dim: int = DIM,
        *,
        manifold: str | geoopt.Manifold = "lorentz",
        c: float | None = None,
        max_radius: MaxRadius = "auto",
        rescale: bool = True,
    ) -> None:
        super().__init__(in_features, dim, manifold=manifold, c=c, max_radius=max_radius, rescale=rescale)
        self.linear = nn.Linear(in_features, dim)
        nn.init.orthogonal_(self.linear.weight)
        nn.init.zeros_(self.linear.bias)

    def _pool(self, x: Tensor) -> Tensor:
        return self.linear(x)
