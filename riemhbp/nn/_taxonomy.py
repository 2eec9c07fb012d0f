"""A taxonomy's part in a classifier: where it puts the classes, and how it holds their proxies there.

Three words recur:

- A class's *anchor* is its place in the embedded taxonomy. Its proxy starts there.
- Its *relatives* are the classes that lie nearest to it in the tree.
- The *room*, from 0 to 1, says how well a head can meet the anchors' fixed layout. With less room, the anchors lie
  nearer the origin, and the proxies are held to their relatives instead, which can move with them.

The rest of ``riemhbp.nn`` imports this module only once there is a hierarchy.
"""

import warnings
from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from riemhbp._runtime.errors import InputError, check_count
from riemhbp.embedding import Embedding
from riemhbp.hierarchy import Hierarchy, Taxonomy
from riemhbp.hierarchy._internal import (
    check_hierarchy,
    class_nodes,
    constructor_arguments,
    is_unlinked,
    nearest_relatives,
    structure,
    used_nodes,
)
from riemhbp.manifolds._internal import Geometry, radius_scale, snapshot
from riemhbp.nn._heads._base import Head
from riemhbp.nn._proxies import Proxies

_WIDEST = 256  # more dimensions would add nothing to the taxonomy's layout
_EVENNESS = 0.3  # the power of the directions' singular values, found by trial: 1 keeps them, and 0 whitens them
_ANCHOR_SHARE = 0.8  # the anchors' radius with full room, as a share of the head's `max_radius`; found by trial
_NO_LIMIT = 1.5  # stands in for `max_radius` where a head has none; it is the default in hyperbolic space
_LEAST_ROOM = 0.05  # for the anchors' radius: at the origin, proxies would forget their directions
_MOST_RELATIVES = 32  # of one class, which keeps the pull's cost linear in the number of classes
_FADE = 2.0  # in links: a relative that is this much farther pulls 1/e as hard


def make_taxonomy(hierarchy: Hierarchy, classes: Iterable[Any] | None, num_classes: int) -> Taxonomy:
    """The taxonomy of these classes, or else of the hierarchy's leaves."""
    check_hierarchy(hierarchy)
    if classes is None:
        names = _leaves(hierarchy, num_classes)
        found = f"{len(names)} leaves"
    else:
        names = list(classes)
        found = str(len(names))
    if len(names) != num_classes:
        raise InputError(f"Expected classes= to name {num_classes} nodes, got {found}.")
    return Taxonomy(hierarchy, names)


def _leaves(hierarchy: Hierarchy, num_classes: int) -> list[str]:
    """The nodes without children. Those without a parent either are left out if the others make ``num_classes``."""
    is_leaf = hierarchy.normalized_rank == 1
    if is_leaf.sum() != num_classes:
        is_leaf = is_leaf | is_unlinked(hierarchy)
    return [hierarchy.names[node] for node in np.flatnonzero(is_leaf)]


def describe_taxonomy(taxonomy: Taxonomy) -> list[Any]:
    """The arguments of ``rebuild_taxonomy``, as JSON data."""
    nodes = [taxonomy.tree.names[node] for node in class_nodes(taxonomy)]
    return [constructor_arguments(taxonomy.tree), nodes, taxonomy.classes]


def rebuild_taxonomy(tree: dict[str, Any], nodes: list[str], classes: list[Any]) -> Taxonomy:
    """The classes are found by their nodes' names. They then take back the names or labels that they were given."""
    taxonomy = Taxonomy(Hierarchy(**tree), nodes)
    taxonomy.classes = tuple(classes)
    return taxonomy


def room_of(head: Head, num_classes: int) -> float:
    """min(1, dim / classes), or 0 for a head that cannot send a class in any direction."""
    if not head._aims_freely:
        return 0.0
    return min(1.0, head.dim / num_classes)


def anchors(taxonomy: Taxonomy, head: Head, seed: int) -> Tensor:
    """A tangent vector for each class, ``(classes, dim)``.

    Leaves take their directions from the embedded taxonomy, and all lie at the radius 0.8 × room × ``max_radius``.
    An inner node lies at the centroid of its children.
    """
    check_count("dim with a hierarchy", head.dim, minimum=2)  # a line has only two directions
    space = snapshot(head.manifold)
    limit = _NO_LIMIT if head.max_radius is None else head.max_radius
    room = room_of(head, len(taxonomy.classes))
    radius = limit * _ANCHOR_SHARE * max(room, _LEAST_ROOM)
    length = radius / radius_scale(space)
    with torch.device("cpu"):
        points = space.from_tangent(length * _directions(taxonomy, head.dim, seed))
    points = _with_centroids(taxonomy, space, points)
    return space.to_tangent(points)[class_nodes(taxonomy)]


def _directions(taxonomy: Taxonomy, dim: int, seed: int) -> Tensor:
    """A unit vector for each node of the taxonomy, ``(nodes, dim)``."""
    from riemhbp.retrieval import embed  # it loads numba, which a classifier that is read from a file does not need

    embedded_dim = min(dim, _WIDEST)
    with warnings.catch_warnings(action="ignore"):  # its warnings are about retrieval, which is not asked of it here
        embedding = embed(taxonomy.tree, dim=embedded_dim, seed=seed, threads=1)
    directions = normalize(embedding.manifold.to_tangent(embedding.points))
    classes = class_nodes(taxonomy)
    directions[classes] = _spread(directions[classes])
    return pad(directions, (0, dim - embedded_dim))


def _spread(directions: Tensor) -> Tensor:
    """Unit vectors that lie more evenly: the rows of U S^0.3 Vᵀ, where U S Vᵀ is the centred directions' SVD.

    In the embedding, siblings point almost the same way. At a proxy's radius nothing could tell them apart.
    """
    centred = directions - directions.mean(0)
    left, singular_values, right = torch.linalg.svd(centred, full_matrices=False)
    return normalize((left * singular_values**_EVENNESS) @ right)


def relatives(taxonomy: Taxonomy) -> tuple[Tensor, Tensor]:
    """Each class's nearest other classes, and their weights, both ``(classes, relatives)``.

    A weight is proportional to exp(-links / 2). A class's weights sum to 1, or are all 0 if it has no relative.
    """
    count = min(_MOST_RELATIVES, len(taxonomy.classes) - 1)
    classes, links = nearest_relatives(taxonomy, count)
    weights = (torch.from_numpy(links) / -_FADE).exp()
    # With torch's default eps, the tiny weights of distant relatives would not be brought up to a sum of 1.
    return torch.from_numpy(classes), normalize(weights, p=1, eps=1e-300)


def pull(
    proxies: Proxies, classes: Tensor, shares: Tensor, room: float, relatives: tuple[Tensor, Tensor] | None
) -> Tensor:
    """The taxonomy's term in the loss, as a mean over the given classes k, weighted by their ``shares``:

        room · D(p_k, a_k) + (1 - room) · Σ_j w_kj D(p_k, p_j)

    Here p are the proxies, a the anchors, w the weights of the relatives j, and D the squared Lorentzian distance.
    With full room the second term is 0, and ``relatives`` is ``None``.
    """
    assert proxies.anchors is not None
    space = proxies.manifold
    all_points = proxies._points()
    points = all_points.index_select(0, classes)
    anchor_points = space.from_tangent(proxies.anchors[classes])
    mean_share = shares.double().mean()
    shares = (shares / torch.where(mean_share > 0, mean_share, 1)).to(points)
    anchor_term = room * (shares * space.squared_lorentzian(points, anchor_points)).mean()
    if relatives is None:
        return anchor_term

    all_relatives, all_weights = relatives
    their_relatives = _rows(all_relatives, classes)
    relative_points = all_points.index_select(0, their_relatives.flatten()).unflatten(0, their_relatives.shape)
    distances = space.pairwise(points[:, None], relative_points, distance="squared_lorentzian").squeeze(1)
    weights = _rows(all_weights, classes).to(distances)
    return anchor_term + (1 - room) * (shares * (weights * distances).sum(1)).mean()


def _rows(table: Tensor, classes: Tensor) -> Tensor:
    """Some rows of a table that stays on the CPU, on the device of ``classes``."""
    if classes.is_meta:
        return table.to("meta")[classes]
    return table[classes.cpu()].to(classes.device)


def node_proxies(taxonomy: Taxonomy, proxies: Proxies) -> Embedding:
    """A point for each node of ``taxonomy.tree``: a class's proxy, or else the centroid of its children's points."""
    tree = taxonomy.tree
    classes = class_nodes(taxonomy)
    space = snapshot(proxies.manifold)
    class_points = proxies.weight.detach().double().cpu()
    points = class_points[:1].repeat(len(tree), 1)  # placeholders
    points[classes] = space.projx(class_points)  # float32 proxies lie on the manifold only to float32's precision
    points = _with_centroids(taxonomy, space, points, fixed=set(classes.tolist()))
    return Embedding(tree.names, points, space, labels=tree.labels, edges=tree.edges)


def _with_centroids(taxonomy: Taxonomy, space: Geometry, points: Tensor, fixed: Container[int] = ()) -> Tensor:
    """The nodes' ``points``, with each inner node that is not ``fixed`` moved to its children's centroid."""
    points = points.clone()
    tree = structure(taxonomy.tree)
    starts, all_children = tree.children
    is_used = used_nodes(taxonomy)
    deepest_first = np.argsort(-tree.level)
    for node in deepest_first.tolist():
        children = all_children[starts[node] : starts[node + 1]].tolist()
        used_children = [child for child in children if is_used[child]]
        if used_children and node not in fixed:
            points[node] = space.centroid(points[used_children])
    return points
