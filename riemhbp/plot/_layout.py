"""From points to the unit disk, whose points are held as complex numbers ``z``."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_choice, check_positive
from riemhbp.embedding import Embedding
from riemhbp.embedding._internal import lookup_of
from riemhbp.hierarchy import Hierarchy
from riemhbp.manifolds._internal import Geometry, is_hyperbolic, radius_scale

COLOURS = ["#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#bcbd22", "#17becf", "#393b79"]
GREY = "#8a8f98"

_PROJECTIONS = ("pca", "refit")
_RIM_RADIUS = 4.0  # a point at this radius is 96% of the way to the rim, and those beyond it crowd there
_FITTED_SHARE = 0.75  # the default shrinking brings this share of the points within that radius
_BROWSING_SHRINK = 0.5  # halved radii show a subtree at a fair angle from its top
_LARGEST_BRANCH = 0.25  # of the nodes; one colour for more than this would say little
_NO_BRANCH = -1


@dataclass(frozen=True)
class Layout:
    """An embedding as it is drawn. The arrays have an entry for each of its nodes."""

    z: np.ndarray
    size: np.ndarray  # of each node's subtree
    branch: np.ndarray  # an index into `COLOURS`, or -1 outside the coloured branches
    tops: list[int]  # the top node of each branch
    caption: str


def lay_out(embedding: Embedding, projection: str, shrink: float | None, browsing: bool) -> Layout:
    """The layout for ``disk``'s options. ``browsing`` says that it will be seen from a node, not from the origin."""
    check_choice("projection", projection, _PROJECTIONS)
    if shrink is not None:
        check_positive("shrink", shrink)
    tree = embedding.hierarchy() if len(embedding.edges) > 0 else None

    if projection == "refit":
        tangents, notes = _refitted(embedding, tree)
    else:
        tangents, notes = plane(embedding.manifold, embedding.points)
    if shrink is None:
        shrink = _default_shrink(np.abs(tangents), browsing)
    if shrink != 1:
        notes.append(f"radii × {shrink:g}")

    size = np.ones(len(embedding))
    branch = np.full(len(embedding), _NO_BRANCH)
    tops = []
    if tree is not None:
        positions = lookup_of(embedding).positions
        order = [positions[name] for name in tree.names]
        size[order], branch[order], tops_in_tree = _branches(tree)
        tops = [order[top] for top in tops_in_tree]
    return Layout(in_disk(shrink * tangents), size, branch, tops, caption=caption_of(notes))


def caption_of(notes: list[str]) -> str:
    return "; ".join(["Poincaré disk", *notes])


def plane(space: Geometry, points: Tensor) -> tuple[np.ndarray, list[str]]:
    """Each point as radius · exp(i · angle), and a note for the caption if that took a projection."""
    if not is_hyperbolic(space):
        raise InputError("The disk shows hyperbolic space, and these points are Euclidean.")
    with torch.no_grad():
        tangents = space.to_tangent(points.double()).cpu() * radius_scale(space)
    dim = tangents.shape[1]
    if dim <= 2:
        pairs = torch.nn.functional.pad(tangents, (0, 2 - dim))
        return torch.view_as_complex(pairs.contiguous()).numpy(), []
    projected = tangents.norm(dim=1) * torch.exp(1j * _principal_angles(tangents))
    return projected.numpy(), [f"PCA of directions from {dim} dimensions, radii kept"]


def in_disk(tangents: np.ndarray) -> np.ndarray:
    """z = tanh(radius / 2) · exp(i · angle), from ``plane``'s numbers."""
    return np.tanh(np.abs(tangents) / 2) * np.exp(1j * np.angle(tangents))


def recentred(z: np.ndarray, centre: np.ndarray | complex) -> np.ndarray:
    """(z - centre) / (1 - conj(centre) z), the isometry that takes ``centre`` to the origin."""
    return (z - centre) / (1 - np.conj(centre) * z)


def geodesics(start: np.ndarray, end: np.ndarray, steps: int = 24) -> np.ndarray:
    """Points along each geodesic, ``(geodesics, steps)``.

    A geodesic from the origin is a straight line. So the start is moved there, and the line is moved back.
    """
    # The steps get shorter towards the end, where the way back stretches them most.
    fractions = np.sin(np.linspace(0, np.pi / 2, steps))
    lines = recentred(end, start)[:, None] * fractions
    return recentred(lines, -start[:, None])


def _principal_angles(tangents: Tensor) -> Tensor:
    """The angle of each vector's direction in the principal plane of all the directions."""
    directions = torch.nn.functional.normalize(tangents)
    if len(directions) > 2:  # centring would put two directions opposite each other, whatever their angle
        directions = directions - directions.mean(dim=0)
    # One direction spans no plane, so it needs the full basis.
    principal_axes = torch.linalg.svd(directions, full_matrices=len(directions) < 2).Vh[:2]
    x, y = principal_axes @ directions.T
    return torch.atan2(y, x)


def _refitted(embedding: Embedding, tree: Hierarchy | None) -> tuple[np.ndarray, list[str]]:
    """``plane``'s result for a new embedding of the same edges in two dimensions."""
    from riemhbp.retrieval import embed  # no other picture needs a trainer

    if tree is None:
        raise InputError("The projection 'refit' needs edges, and this embedding has none. Use 'pca'.")
    flat = embed(tree, dim=2)
    positions = lookup_of(flat).positions
    order = [positions[name] for name in embedding.names]
    tangents, _ = plane(flat.manifold, flat.points[order])
    dim = embedding.manifold.to_tangent(embedding.points[0]).numel()
    return tangents, [f"refit: the edges of a {dim}-dimensional embedding, embedded again in 2"]


def _default_shrink(radii: np.ndarray, browsing: bool) -> float:
    usual_radius = float(np.quantile(radii, _FITTED_SHARE))
    if usual_radius <= _RIM_RADIUS:
        return 1.0
    if browsing:
        return _BROWSING_SHRINK
    return round(_RIM_RADIUS / usual_radius, 2)  # rounded for the caption


def _branches(tree: Hierarchy) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """``Layout``'s size, branch and tops, for the tree's nodes. The largest subtrees within the limit get a colour."""
    descendants, ancestors = tree.closure().T
    size = 1 + np.bincount(ancestors, minlength=len(tree))
    limit = max(1, _LARGEST_BRANCH * len(tree))
    branch = np.full(len(tree), _NO_BRANCH)
    tops: list[int] = []
    for node in np.argsort(-size, kind="stable").tolist():
        if len(tops) == len(COLOURS):
            break
        if branch[node] != _NO_BRANCH or size[node] > limit:
            continue
        members = np.append(descendants[ancestors == node], node)
        uncoloured = members[branch[members] == _NO_BRANCH]
        branch[uncoloured] = len(tops)
        tops.append(node)
    return size, branch, tops
