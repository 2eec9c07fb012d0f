"""k-means under the squared Lorentzian distance."""

from dataclasses import dataclass

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_count, check_seed
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import Geometry, resolve

_MAX_ITERATIONS = 300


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

    In Euclidean space it is ordinary k-means.

    Args:
        points: ``(n, coordinates)``, on ``manifold``.
        k: The number of clusters, at most n. With fewer than k distinct points, some clusters stay empty.
        manifold: A manifold, or its name for c = 1.
        restarts: Independent runs, of which the one with the least inertia is returned.
        seed: Seeds the starts.
    """
    space = resolve(manifold)
    space._check(points, axes=2)
    check_count("k", k)
    check_count("restarts", restarts)
    check_seed(seed)
    if points.ndim != 2 or len(points) < k:
        raise InputError(f"Expected points of shape (n, coordinates) with n >= k = {k}, got {tuple(points.shape)}.")
    generator = torch.Generator(points.device).manual_seed(seed)
    runs = (_lloyd(space, points, _spread_start(space, points, k, generator)) for _ in range(restarts))
    return min(runs, key=lambda run: run.inertia)


def _spread_start(space: Geometry, points: Tensor, k: int, generator: torch.Generator) -> Tensor:
    chosen: list[Tensor] = []
    cost = points.new_ones(len(points))
    for _ in range(k):
        pick = points[torch.multinomial(cost if cost.any() else cost + 1, 1, generator=generator)]
        new = space.pairwise(points, pick, distance="squared_lorentzian").squeeze(1)
        cost = torch.minimum(cost, new) if chosen else new
        chosen.append(pick)
    return torch.cat(chosen)


def _lloyd(space: Geometry, points: Tensor, centroids: Tensor) -> Clustering:
    def assign() -> tuple[Tensor, Tensor]:
        nearest = space.pairwise(points, centroids, distance="squared_lorentzian").min(1)
        return nearest.values, nearest.indices

    cost, labels = assign()
    for _ in range(_MAX_ITERATIONS):
        for cluster in range(len(centroids)):
            members = points[labels == cluster]
            if len(members):
                centroids[cluster] = space.centroid(members)
            else:  # an emptied cluster takes over the worst-served point
                centroids[cluster] = points[cost.argmax()]
                cost[cost.argmax()] = 0
        previous, (cost, labels) = labels, assign()
        if torch.equal(previous, labels):
            break
    return Clustering(labels, centroids, cost.double().sum().item())
