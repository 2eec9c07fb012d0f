"""The steps that every head with class proxies shares."""

from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from riemhbp._runtime.errors import InputError, check_count, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import check_finite, is_hyperbolic, resolve, result_dtype, squared_radius

MaxRadius = float | Literal["auto"] | None

DIM = 256  # the default dimension of the manifold
_FEATURE_NORM = 0.7  # the root mean square norm of scaled features, found by trial
CONSTANT = _FEATURE_NORM  # the appended feature then weighs as much as all the others together
_MAX_RADIUS = 1.5  # what "auto" means in hyperbolic space, found by trial
_SCALE_MOMENTUM = 0.1  # the newest batch's share in the running scale, as in torch's batch normalisation


class Head(nn.Module):
    """Maps features to points: scale them, pool them into a tangent vector b, limit its length, ``from_tangent``.

    Scaling gives the rows a root mean square norm of 0.7. Training takes that one scalar from the batch, as a constant
    to autograd. Evaluation uses its running mean, a saved buffer, so each row's point depends on that row alone.

    A subclass writes ``_pool``. It keeps each argument of its constructor as an attribute of the same name, because
    saved files are built from those. Throughout, ``x`` stands for features that are already scaled.
    """

    scale: Tensor  # the running mean of the batches' root mean square norms
    batches: Tensor  # how many batches that mean has seen

    _has_proxies: ClassVar[bool] = True  # it classifies by the distances from its points to class proxies
    _aims_freely: ClassVar[bool] = True  # it can learn to send a class in any direction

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
        self.in_features = in_features
        self.dim = dim
        self.rescale = rescale
        self.manifold = resolve(manifold, c)
        if max_radius == "auto":
            max_radius = _MAX_RADIUS if is_hyperbolic(self.manifold) else None
        if max_radius is not None:
            check_positive("max_radius", max_radius)
        self.max_radius = max_radius
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("batches", torch.zeros((), dtype=torch.long))

    def forward(self, features: Tensor) -> Tensor:
        """Points ``(..., coordinates)`` from features ``(..., in_features)``."""
        return self._points(self._scaled(features))

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, dim={self.dim}, max_radius={self.max_radius}"

    # What a subclass must write, and what it may.

    def _pool(self, x: Tensor) -> Tensor:
        """The tangent vectors b, ``(..., dim)``."""
        raise NotImplementedError

    def _weighted_penalty(self, x: Tensor) -> Tensor | float:
        """What this head adds to the loss."""
        return 0.0

    def _distances(self, x: Tensor, proxies: Tensor, distance: str) -> Tensor:
        """The ``(n, classes)`` distances from the points of ``x``, ``(n, in_features)``, to the proxies.

        A head may find them without building its points.
        """
        return self.manifold.pairwise(self._points(x), proxies, distance=distance)

    def _encode(self, x: Tensor) -> Tensor:
        """The points of ``x``, in the form that ``_between`` takes."""
        return self._points(x)

    def _between(self, left: Tensor, right: Tensor, distance: str) -> Tensor:
        """All distances between two encoded sets, ``(..., n, m)``."""
        return self.manifold.pairwise(left, right, distance=distance)

    # From scaled features to points.

    def _points(self, x: Tensor) -> Tensor:
        pooled = self._pool(x)
        wide = pooled.double()
        squared_lengths = wide.square().sum(-1, keepdim=True)
        limited = wide * self._shrinkage(squared_lengths)
        return self.manifold.from_tangent(limited.to(result_dtype(pooled)))

    def _shrinkage(self, squared_lengths: Tensor) -> Tensor:
        """The factors that bring tangent vectors b within the radius limit: min(1, max_radius / (√c |b|))."""
        if self.max_radius is None:
            return torch.ones_like(squared_lengths)
        squared_excess = squared_radius(self.manifold, squared_lengths) / self.max_radius**2
        return squared_excess.clamp_min(1).rsqrt()

    # From features to scaled features.

    def _scaled(self, features: Tensor, *, track: bool = True) -> Tensor:
        return features / self._divisor(features, track=track)

    def _divisor(self, features: Tensor, *, track: bool = True) -> Tensor | float:
        """What the features are divided by. In training, ``track`` counts this batch in the running scale."""
        self._check_features(features)
        if not self.rescale:
            return 1.0
        if not self.training or features.numel() == 0:
            return self.scale / _FEATURE_NORM
        batch_scale = self._batch_scale(features)
        if track:
            self._track(batch_scale)
        return batch_scale / _FEATURE_NORM

    def _batch_scale(self, features: Tensor) -> Tensor:
        """The rows' root mean square norm. A batch of zeros has none to divide by, so it takes the running one."""
        squared_norms = features.detach().double().square().sum(-1)
        measured = squared_norms.mean().sqrt().to(self.scale.dtype)
        return torch.where(measured > 0, measured, self.scale)

    def _track(self, batch_scale: Tensor) -> None:
        """Update the running scale. It is the plain mean of the first batches, so its start at 1 leaves no trace."""
        self.batches += 1
        share = self.batches.to(batch_scale.dtype).reciprocal().clamp_min(_SCALE_MOMENTUM)
        self.scale.lerp_(batch_scale, share)

    def _check_features(self, features: Tensor) -> None:
        expected = f"Expected features as a tensor of shape (..., {self.in_features})"
        if not isinstance(features, Tensor):
            raise InputError(f"{expected}, got {type(features).__name__}.")
        if features.ndim == 0 or features.shape[-1] != self.in_features:
            raise InputError(f"{expected}, got shape {tuple(features.shape)}.")
        if features.dtype != self.scale.dtype and not torch.is_autocast_enabled(features.device.type):
            raise InputError(f"The features are {features.dtype} but the head is {self.scale.dtype}. Cast one of them.")
        check_finite("Features", features)


def with_constant(x: Tensor, constant: float | None) -> Tensor:
    """``x`` with one more feature, which is constant. Its square then holds linear terms, which tell x from -x."""
    if constant is None:
        return x
    return nn.functional.pad(x, (0, 1), value=constant)


def constant_width(constant: float | None) -> int:
    """How many features ``with_constant`` adds."""
    if constant is None:
        return 0
    check_positive("constant", constant)
    return 1
