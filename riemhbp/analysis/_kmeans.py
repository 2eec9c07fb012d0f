"""k-means under the squared Lorentzian distance."""

from dataclasses import dataclass

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_count, check_seed
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import Geometry, check_points, resolve, result_dtype

_MAX_ITERATIONS = 300  # as in scikit-learn


@dataclass(frozen=True)
class Clustering:
    """The best run of ``kmeans``.

    Attributes:
        labels: Each point's cluster, ``(n,)``.
        centroids: ``(k, coordinates)``.
        inertia: The sum of squared Lorentzian distances from the points to their centroids.
    """

    labels: Tensor
    centroids: Tensor
    inertia: float


@torch.no_grad()
def kmeans(points: Tensor, k: int, *, manifold: str | geoopt.Manifold, restarts: int = 10, seed: int = 0) -> Clustering:
    """Lloyd's algorithm with the closed-form centroid, from k-means++ starts.

    It seeks the least inertia Σ D(point, its centroid), where D is the squared Lorentzian distance. In Euclidean
    space it is ordinary k-means.

    Args:
        points: ``(n, coordinates)``, on ``manifold``.
        k: The number of clusters, at most n. With fewer than k distinct points, some clusters stay empty.
        manifold: A manifold, or its name for c = 1.
        restarts: Independent runs, of which the one with the least inertia is returned.
        seed: Seeds the starts.
    """
    space = resolve(manifold)
    check_points(space, points, axes=2)
    check_count("k", k)
    check_count("restarts", restarts)
    check_seed(seed)
    if points.ndim != 2 or len(points) < k:
        raise InputError(f"Expected points of shape (n, coordinates) with n >= k = {k}, got {tuple(points.shape)}.")
    points = points.to(result_dtype(points))  # whole numbers and half precision cannot hold a centroid

    generator = torch.Generator(points.device).manual_seed(seed)
    runs = (_lloyd(space, points, _kmeans_plus_plus(space, points, k, generator)) for _ in range(restarts))
    return min(runs, key=lambda run: run.inertia)


def _kmeans_plus_plus(space: Geometry, points: Tensor, k: int, generator: torch.Generator) -> Tensor:
    """k starting points. Each is drawn with a probability in proportion to its D to the nearest one so far."""
    uniform = points.new_ones(len(points))
    chosen = [points[torch.multinomial(uniform, 1, generator=generator)]]
    cost = torch.full_like(uniform, torch.inf)
    for _ in range(k - 1):
        to_latest = space.pairwise(points, chosen[-1], distance="squared_lorentzian").squeeze(1)
        cost = torch.minimum(cost, to_latest)
        weights = cost if cost.any() else uniform  # every point may coincide with a chosen one
        chosen.append(points[torch.multinomial(weights, 1, generator=generator)])
    return torch.cat(chosen)


def _lloyd(space: Geometry, points: Tensor, centroids: Tensor) -> Clustering:
    """Move the centroids to their clusters and assign the points again, until no point changes its cluster."""
    cost, labels = _assign(space, points, centroids)
    for _ in range(_MAX_ITERATIONS):
        for cluster in range(len(centroids)):
            members = points[labels == cluster]
            if len(members) > 0:
                centroids[cluster] = space.centroid(members)
            else:  # an emptied cluster takes over the worst-served point
                worst = cost.argmax()
                centroids[cluster] = points[worst]
                cost[worst] = 0
        previous = labels
        cost, labels = _assign(space, points, centroids)
        if torch.equal(previous, labels):
            break
    return Clustering(labels, centroids, inertia=cost.double().sum().item())


def _assign(space: Geometry, points: Tensor, centroids: Tensor) -> tuple[Tensor, Tensor]:
    """Each point's D to its nearest centroid, and that centroid's number."""
    nearest = space.pairwise(points, centroids, distance="squared_lorentzian").min(dim=1)
    return nearest.values, nearest.indices
