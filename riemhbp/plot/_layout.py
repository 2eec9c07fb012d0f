"""From points to the unit disk, as complex numbers."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_choice, check_positive
from riemhbp.embedding import Embedding
from riemhbp.hierarchy import Hierarchy
from riemhbp.manifolds._internal import Geometry
from riemhbp.retrieval import embed

COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf", "#393b79"]
GREY = "#8a8f98"
_PROJECTIONS = ("pca", "refit")
_FAR = 4.0  # the radius past which points crowd the rim


@dataclass(frozen=True)
class Layout:
    z: np.ndarray
    size: np.ndarray  # of each node's subtree
    branch: np.ndarray  # an index into `COLOURS`, or -1 above the coloured branches
    tops: list[int]  # the top node of each branch
    caption: str


def plane(space: Geometry, points: Tensor) -> tuple[np.ndarray, list[str]]:
    """Tangent vectors of length *radius* as complex numbers, and the name of any projection that this took."""
    if space.c == 0:
        raise InputError("The disk shows hyperbolic space, and these points are Euclidean.")
    tangents = (space.to_tangent(points.detach().double()) * space.c.sqrt()).detach().cpu()
    if (dim := tangents.shape[1]) <= 2:
        return torch.view_as_complex(torch.nn.functional.pad(tangents, (0, 2 - dim)).contiguous()).numpy(), []
    units = torch.nn.functional.normalize(tangents)
    units = units - units.mean(0) * (len(units) > 2)
    x, y = torch.linalg.svd(units, full_matrices=len(units) < 2).Vh[:2] @ units.T
    return (tangents.norm(dim=1) * torch.atan2(y, x).mul(1j).exp()).numpy(), [
        f"PCA of directions from {dim} dimensions, radii kept"
    ]


def in_disk(tangents: np.ndarray) -> np.ndarray:
    return np.tanh(np.abs(tangents) / 2) * np.exp(1j * np.angle(tangents))


def recentred(z: np.ndarray, centre: np.ndarray | complex) -> np.ndarray:
    """The isometry that takes ``centre`` to the origin."""
    return (z - centre) / (1 - np.conj(centre) * z)


def geodesics(start: np.ndarray, end: np.ndarray, steps: int = 24) -> np.ndarray:
    """Points along each geodesic, ``(geodesics, steps)``. From the origin, a geodesic is a straight line."""
    along = np.sin(np.linspace(0, np.pi / 2, steps))
    return recentred(recentred(end, start)[:, None] * along, -start[:, None])


def lay_out(embedding: Embedding, projection: str, shrink: float | None, browsing: bool) -> Layout:
    """``browsing`` is for a view from a node. Halved radii show a subtree at a fair angle from its top."""
    tree = embedding.hierarchy() if len(embedding.edges) else None
    space, points, notes = embedding.manifold, embedding.points, []
    dim = space.to_tangent(points[0]).numel()
    check_choice("projection", projection, _PROJECTIONS)
    if projection == "refit" and (tree is None or len(tree) < len(embedding)):
        raise InputError("The projection 'refit' needs every node to have an edge. Use 'pca'.")
    order = [embedding._positions[name] for name in tree.names] if tree else []
    if tree and projection == "refit":
        flat = embed(tree, dim=2)
        space, points = flat.manifold, flat.points[np.argsort(order)]
        notes = [f"refit: the edges of a {dim}-dimensional embedding, embedded again in 2"]
    tangents, named = plane(space, points)
    if shrink is None:
        usual = float(np.quantile(np.abs(tangents), 0.75))
        shrink = 1.0 if usual <= _FAR else 0.5 if browsing else round(_FAR / usual, 2)
    check_positive("shrink", shrink)
    caption = "; ".join(["Poincaré disk", *notes, *named, *[f"radii × {shrink:g}"] * (shrink != 1)])
    size, branch = np.ones(len(embedding)), np.full(len(embedding), -1)
    tops: list[int] = []
    if tree:
        size[order], branch[order], tops = _branches(tree)
    return Layout(in_disk(shrink * tangents), size, branch, [order[top] for top in tops], caption)


def _branches(tree: Hierarchy) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Colour the largest subtrees that hold at most a quarter of the nodes."""
    pairs = tree.closure()
    size = 1 + np.bincount(pairs[:, 1], minlength=len(tree))
    branch = np.full(len(tree), -1)
    tops: list[int] = []
    for node in np.argsort(-size, kind="stable").tolist():
        if len(tops) < len(COLOURS) and branch[node] < 0 and size[node] <= max(1, len(tree) / 4):
            members = np.append(pairs[pairs[:, 1] == node, 0], node)
            branch[members[branch[members] < 0]] = len(tops)
            tops.append(node)
    return size, branch, tops
