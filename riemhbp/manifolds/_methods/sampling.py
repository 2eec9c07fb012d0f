"""The origin, and random points. Draws are made in tangent coordinates, so one seed serves every model."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._arithmetic import dot, sinhc
from riemhbp.manifolds._checks import check_shapes, result_dtype, rounded
from riemhbp.manifolds._methods.maps import Maps
from riemhbp.manifolds._methods.storage import check_factor
from riemhbp.manifolds._transforms import holds


class Sampling(Maps):
    def origin(self, *size: Any, dtype: Any = None, device: Any = None, seed: int | None = None) -> Tensor:
        """The origin, repeated to ``size``, which ends in the number of coordinates. geoopt passes ``seed``."""
        zeros = torch.zeros(*size, dtype=dtype, device=device or self.device)
        self._check(zeros)
        return geoopt.ManifoldTensor(self._origin_like(zeros).contiguous(), manifold=self)

    def random_normal(
        self, *size: Any, mean: float | Tensor = 0, std: float | Tensor = 1, dtype: Any = None, device: Any = None
    ) -> Tensor:
        """``expmap0`` of a normal tangent vector whose length is about ``std``, in any dimension.

        So the points lie at a distance of about 2 ``std`` on the ball, as geoopt's do, and ``std`` on the hyperboloid.

        Args:
            size: It ends in the number of coordinates.
            mean: A tangent vector at the origin.
        """
        *batch, coordinates = geoopt.utils.size2shape(*size)
        dim = coordinates - self._extra_coordinates
        noise = torch.randn(*batch, dim, dtype=dtype, device=device or self.device)
        tangent = pad(noise, (self._extra_coordinates, 0)) * std / dim**0.5 + mean
        return geoopt.ManifoldTensor(self.expmap0(tangent), manifold=self)

    random = random_normal

    def wrapped_normal(
        self, *size: Any, mean: Tensor, std: float | Tensor = 1, dtype: Any = None, device: Any = None
    ) -> Tensor:
        """Samples of Nagano et al.'s wrapped normal distribution, differentiable in ``mean`` and ``std``.

        A normal vector at the origin is transported to ``mean``, and followed from there by ``expmap``.

        Args:
            size: It ends in the manifold's dimension, or in the number of coordinates.
            mean: Points that broadcast with the samples.
            std: The standard deviation of each tangent coordinate, as a distance: one, or one for each dimension.
            dtype: By default that of ``mean``.
            device: By default that of ``mean``.
        """
        self._check(mean)
        *batch, width = geoopt.utils.size2shape(*size)
        dim = mean.shape[-1] - self._extra_coordinates
        if width not in (dim, mean.shape[-1]):
            raise InputError(f"size must end in the number of mean's coordinates, {mean.shape[-1]}, got {width}.")
        noise = torch.randn(*batch, dim, dtype=dtype or result_dtype(mean), device=device or mean.device)
        mean = mean.to(noise.device)
        check_shapes(noise[..., :1], mean[..., :1])
        deviation = self._deviation(std, dim, mean, noise)
        samples = self._point(self._exp(mean, noise.double() * deviation), noise)
        tagged = samples.as_subclass(geoopt.ManifoldTensor)  # its constructor would cut off the gradient
        tagged.manifold = self
        return tagged

    def wrapped_normal_log_prob(self, x: Tensor, *, mean: Tensor, std: float | Tensor = 1) -> Tensor:
        """The log density of ``wrapped_normal`` at ``x``, per unit of Riemannian volume.

        It is log N(v; 0, std²) - (dim - 1) log(sinh(a) / a), where v is the normal vector that leads to x, and
        a = √c |v|.
        """
        self._check(x, mean)
        v = self._log(mean, x)
        dim = v.shape[-1]
        deviation = self._deviation(std, dim, mean, x)
        if not holds(deviation > 0, "A density needs a std above 0"):
            raise InputError("A density needs a std above 0.")
        normal = -(v / deviation).square() / 2 - deviation.log() - math.log(2 * math.pi) / 2
        stretch = sinhc(self.c * dot(v, v)).squeeze(-1)
        return rounded(normal.sum(-1) - (dim - 1) * stretch.log(), x, mean)

    def _deviation(self, std: float | Tensor, dim: int, *points: Tensor) -> Tensor:
        deviation = self._factor("std", std, points[0])
        check_factor("std", deviation, *points, width=dim)
        if not holds(deviation >= 0, "std must not be negative"):
            raise InputError("std must not be negative.")
        return deviation
