"""Where a taxonomy puts the classes."""

import warnings
from collections.abc import Container

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from riemhbp.hierarchy import Taxonomy
from riemhbp.manifolds._geometry import Geometry
from riemhbp.retrieval import embed

_WIDEST = 256  # more dimensions would add nothing to the taxonomy's layout


def anchors(taxonomy: Taxonomy, space: Geometry, dim: int, length: float, seed: int) -> Tensor:
    """A tangent vector for each class. Leaves keep their directions in the embedded taxonomy, at one length."""
    with warnings.catch_warnings(action="ignore"):  # about retrieval, which is not asked of it
        embedding = embed(taxonomy.tree, dim=min(dim, _WIDEST), seed=seed, threads=1)
    directions = pad(normalize(embedding.manifold.to_tangent(embedding.points)), (0, max(0, dim - _WIDEST)))
    return space.to_tangent(with_centroids(taxonomy, space, space.from_tangent(length * directions)))[taxonomy._nodes]


def with_centroids(taxonomy: Taxonomy, space: Geometry, points: Tensor, fixed: Container[int] = ()) -> Tensor:
    """The nodes' ``points``, with each inner one that is not ``fixed`` at its children's centroid."""
    points, (starts, children), used = points.clone(), taxonomy.tree._children, np.diff(taxonomy._steps.indptr) > 0
    for node in np.argsort(-taxonomy.tree._level).tolist():
        below = [child for child in children[starts[node] : starts[node + 1]].tolist() if used[child]]
        if below and node not in fixed:
            points[node] = space.centroid(points[torch.tensor(below)])
    return points
