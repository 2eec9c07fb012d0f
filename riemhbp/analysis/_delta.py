"""Gromov's delta: how far a metric space is from a tree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from riemhbp._runtime.errors import InputError, check_count, check_seed
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import as_matrix, resolve

_SIZE = 400
_SAMPLES = 10
_LARGEST_SIZE = 2000  # the time can grow as its fourth power


@dataclass(frozen=True)
class Delta:
    """Of the three ways to pair up four points, take the two largest sums of distances. Delta is half their
    difference, at its largest over all four points.

    Attributes:
        delta: 0 for a tree, and at most half of the diameter.
        diameter: The largest finite distance that was seen.
        exact: Whether all points were used. If not, both figures are lower bounds.
    """

    delta: float
    diameter: float
    exact: bool


def graph_delta(edge_index: Any, *, size: int = _SIZE, samples: int = _SAMPLES, seed: int = 0) -> Delta:
    """The delta of a graph's shortest paths, with edges undirected and of length 1. Components count separately.

    Args:
        edge_index: Integers, ``(2, edges)``. For a ``Hierarchy``, pass ``tree.edges.T``.
        size: Up to this many nodes, at most 2,000, the result is exact. Beyond, it is the largest over random sets of
            this many.
        samples: The number of those sets.
        seed: Seeds them.
    """
    edges = np.asarray(edge_index)
    if edges.ndim != 2 or len(edges) != 2 or not edges.size or edges.dtype.kind not in "iu":
        raise InputError(f"edge_index must be integers of shape (2, edges), got {edges.dtype} of shape {edges.shape}.")
    nodes, ends = np.unique(edges, return_inverse=True)
    graph = coo_array((np.ones(edges.shape[1]), tuple(ends.astype(np.int32))), (len(nodes),) * 2).tocsr()

    def among(chosen: np.ndarray) -> np.ndarray:
        batches = np.array_split(chosen, -(-len(chosen) // 32))
        return np.vstack(
            [dijkstra(graph, directed=False, indices=some, unweighted=True)[:, chosen] for some in batches]
        )

    return _sampled(among, len(nodes), size, samples, seed)


def feature_delta(
    features: Any,
    *,
    manifold: str | geoopt.Manifold = "euclidean",
    size: int = _SIZE,
    samples: int = _SAMPLES,
    seed: int = 0,
) -> Delta:
    """The delta of the rows of ``features`` as points of ``manifold``. The other arguments are ``graph_delta``'s."""
    space, points = resolve(manifold)._snapshot(), as_matrix("features", features)

    def among(chosen: np.ndarray) -> np.ndarray:
        some = points[torch.from_numpy(chosen)]
        return space.pairwise(some, some).numpy()

    return _sampled(among, len(points), size, samples, seed)


def _sampled(among: Callable[[np.ndarray], np.ndarray], count: int, size: int, samples: int, seed: int) -> Delta:
    check_count("size", size, 4)
    check_count("samples", samples)
    check_seed(seed)
    if size > _LARGEST_SIZE:
        raise InputError(f"size must be at most {_LARGEST_SIZE:,}, got {size:,}. Take more samples instead.")
    generator, delta, diameter = np.random.default_rng(seed), 0.0, 0.0
    for _ in range(1 if count <= size else samples):
        distances = among(generator.permutation(count)[:size])
        first, second = np.nonzero(np.triu(np.isfinite(distances), 1))
        order = np.argsort(-distances[first, second])
        delta = _widest(distances, first[order], second[order], delta)
        diameter = max(diameter, distances[first, second].max(initial=0))
    return Delta(delta, float(diameter), count <= size)


@numba.njit(cache=True)
def _widest(distances: np.ndarray, first: np.ndarray, second: np.ndarray, delta: float) -> float:
    """Pairs come longest first. One of length 2 delta or less cannot raise delta (Cohen, Coudert and Lancin 2015)."""
    lengths = np.empty(len(first))
    for i in range(len(first)):
        a, b = distances[first[i]], distances[second[i]]
        lengths[i] = a[second[i]]
        if lengths[i] <= 2 * delta:
            break
        for j in range(i):
            c, d = first[j], second[j]
            delta = max(delta, (lengths[i] + lengths[j] - max(a[c] + b[d], a[d] + b[c])) / 2)
    return delta
