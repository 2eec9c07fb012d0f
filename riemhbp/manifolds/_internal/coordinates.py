"""Points in forms that are the same on every manifold, whichever way it stores them."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from riemhbp.manifolds._geometry import Geometry
from riemhbp.manifolds._internal.curvature import is_hyperbolic, radius_scale


def check_points(space: Geometry, *points: Tensor, axes: int = 1) -> None:
    """Require tensors with one number of coordinates, whose shapes broadcast before their last ``axes`` axes."""
    space._check(*points, axes=axes)


def spatial(space: Geometry, x: Tensor) -> Tensor:
    """The float64 spatial coordinates of points on the hyperboloid. In Euclidean space, the points themselves."""
    return space._spatial(x)


def from_spatial(space: Geometry, s: Tensor, like: Tensor) -> Tensor:
    """The inverse of ``spatial``: points from float64 spatial coordinates, in the dtype of ``like``."""
    return space._point(s, like)


def radius(space: Geometry, x: Tensor) -> Tensor:
    """√c times each point's distance from the origin. In Euclidean space, that distance."""
    return space.to_tangent(x).norm(dim=-1) * radius_scale(space)


class Polar(NamedTuple):
    """Points in a form whose squared Lorentzian distance is a sum of non-negative terms, so that nothing cancels:

        D(q, v) = |direction_q - direction_v|² norm_q norm_v + (growth_q - growth_v)² decay_q decay_v

    In Euclidean space, ``direction`` holds the points, ``norm`` is 1 and the second term is 0.
    """

    direction: np.ndarray  # (axes, nodes), padded with zeros to an even number of axes, which kernels take in pairs
    norm: np.ndarray  # of the spatial coordinates
    growth: np.ndarray  # (exp(radius) - 1) / √c
    decay: np.ndarray  # exp(-radius)


def polar(space: Geometry, points: Tensor) -> Polar:
    """The polar form of points ``(nodes, coordinates)`` that lie on the CPU."""
    rows = spatial(space, points).numpy()
    padding = rows.shape[1] % 2
    axes = np.pad(rows.T, ((0, padding), (0, 0)))
    norm = np.linalg.norm(rows, axis=1)
    if not is_hyperbolic(space):
        return Polar(np.ascontiguousarray(axes), np.ones_like(norm), np.zeros_like(norm), np.zeros_like(norm))
    root_c = radius_scale(space)
    radii = np.arcsinh(root_c * norm)
    direction = axes / np.where(norm > 0, norm, 1)
    return Polar(np.ascontiguousarray(direction), norm, np.expm1(radii) / root_c, np.exp(-radii))
