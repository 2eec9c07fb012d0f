"""Where a taxonomy puts the classes."""

import warnings
from collections.abc import Container

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from riemhbp.hierarchy import Taxonomy
from riemhbp.manifolds._internal import Geometry
from riemhbp.retrieval import embed

_WIDEST = 256  # more dimensions would add nothing to the taxonomy's layout
_EVENNESS = 0.3  # the power of the directions' singular values: 1 keeps them, and 0 whitens them
_RELATIVES = 32
_FADE = 2.0  # in links: a relative that is this much farther pulls 1/e as hard


def anchors(taxonomy: Taxonomy, space: Geometry, dim: int, length: float, seed: int) -> Tensor:
    """A tangent vector for each class. Leaves take their directions from the embedded taxonomy, at one length."""
    with warnings.catch_warnings(action="ignore"):  # about retrieval, which is not asked of it
        embedding = embed(taxonomy.tree, dim=min(dim, _WIDEST), seed=seed, threads=1)
    directions, nodes = normalize(embedding.manifold.to_tangent(embedding.points)), taxonomy._nodes
    directions[nodes] = _spread(directions[nodes])
    points = space.from_tangent(length * pad(directions, (0, max(0, dim - _WIDEST))))
    return space.to_tangent(with_centroids(taxonomy, space, points))[nodes]


def _spread(directions: Tensor) -> Tensor:
    """In the embedding, siblings point almost the same way. At a proxy's radius nothing could tell them apart."""
    left, values, right = torch.linalg.svd(directions - directions.mean(0), full_matrices=False)
    return normalize(left * values**_EVENNESS @ right)


def relatives(taxonomy: Taxonomy) -> tuple[Tensor, Tensor]:
    """Each class's nearest other classes, and their weights, which sum to 1 if it has any."""
    which, far = map(torch.from_numpy, taxonomy._relatives(min(_RELATIVES, len(taxonomy.classes) - 1)))
    return which, normalize((far / -_FADE).exp(), p=1, eps=1e-300)


def with_centroids(taxonomy: Taxonomy, space: Geometry, points: Tensor, fixed: Container[int] = ()) -> Tensor:
    """The nodes' ``points``, with each inner one that is not ``fixed`` at its children's centroid."""
    points, (starts, children), used = points.clone(), taxonomy.tree._children, np.diff(taxonomy._steps.indptr) > 0
    for node in np.argsort(-taxonomy.tree._level).tolist():
        below = [child for child in children[starts[node] : starts[node + 1]].tolist() if used[child]]
        if below and node not in fixed:
            points[node] = space.centroid(points[torch.tensor(below)])
    return points
