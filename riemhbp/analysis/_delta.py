"""Gromov's delta: how far a metric space is from a tree."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from riemhbp._runtime.errors import InputError, check_count, check_seed
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import as_matrix, resolve, snapshot

_SIZE = 400
_SAMPLES = 10
_LARGEST_SIZE = 2000  # the time can grow as its fourth power
_SOURCES_AT_ONCE = 32  # Dijkstra's algorithm gives the distances to all nodes, so this bounds the memory


@dataclass(frozen=True)
class Delta:
    """Gromov's four-point delta.

    Four points can be paired up in three ways, which give three sums of distances:

        d(a, b) + d(c, d),   d(a, c) + d(b, d),   d(a, d) + d(b, c)

    Their delta is (largest sum - second largest sum) / 2. A space's delta is the largest over any four of its points.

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
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    edges = np.asarray(edge_index)
    if edges.ndim != 2 or len(edges) != 2 or edges.size == 0 or edges.dtype.kind not in "iu":
        raise InputError(f"edge_index must be integers of shape (2, edges), got {edges.dtype} of shape {edges.shape}.")
    nodes, renumbered = np.unique(edges, return_inverse=True)
    sources, targets = renumbered.astype(np.int32)
    graph = coo_array((np.ones(len(sources)), (sources, targets)), shape=(len(nodes), len(nodes))).tocsr()

    def distances_among(chosen: np.ndarray) -> np.ndarray:
        rows = []
        for batch in np.array_split(chosen, math.ceil(len(chosen) / _SOURCES_AT_ONCE)):
            to_all = dijkstra(graph, directed=False, indices=batch, unweighted=True)
            rows.append(to_all[:, chosen])
        return np.vstack(rows)

    return _sampled_delta(distances_among, len(nodes), size, samples, seed)


def feature_delta(
    features: Any,
    *,
    manifold: str | geoopt.Manifold = "euclidean",
    size: int = _SIZE,
    samples: int = _SAMPLES,
    seed: int = 0,
) -> Delta:
    """The delta of the rows of ``features`` as points of ``manifold``. The other arguments are ``graph_delta``'s."""
    space = snapshot(resolve(manifold))
    points = as_matrix("features", features)

    def distances_among(chosen: np.ndarray) -> np.ndarray:
        sample = points[torch.from_numpy(chosen)]
        return space.pairwise(sample, sample).numpy()

    return _sampled_delta(distances_among, len(points), size, samples, seed)


def _sampled_delta(
    distances_among: Callable[[np.ndarray], np.ndarray], count: int, size: int, samples: int, seed: int
) -> Delta:
    """The largest delta within random sets of ``count`` points. ``distances_among`` gives a set's distance matrix."""
    check_count("size", size, 4)
    check_count("samples", samples)
    check_seed(seed)
    if size > _LARGEST_SIZE:
        raise InputError(f"size must be at most {_LARGEST_SIZE:,}, got {size:,}. Take more samples instead.")

    from riemhbp.analysis._four_points import widest

    exact = count <= size
    generator = np.random.default_rng(seed)
    delta = 0.0
    diameter = 0.0
    for _ in range(1 if exact else samples):
        distances = distances_among(generator.permutation(count)[:size])
        first, second = np.nonzero(np.triu(np.isfinite(distances), k=1))  # each connected pair, once
        lengths = distances[first, second]
        longest_first = np.argsort(-lengths)
        delta = widest(distances, first[longest_first], second[longest_first], delta)
        diameter = max(diameter, float(lengths.max(initial=0)))
    return Delta(delta, diameter, exact)
