"""New nodes in a finished embedding."""

import graphlib
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from riemhbp._runtime.errors import InputError, check_seed, suggestion
from riemhbp.embedding import Embedding
from riemhbp.hierarchy._internal import CycleError, checked_pair, group
from riemhbp.manifolds._internal import Geometry
from riemhbp.retrieval import _scan

_CANDIDATES = 128
_RIVALS = 64  # for each parent
_FARTHEST = 28.0  # a step goes at most half of the way to this radius, so that float64 holds any chain of additions


def add(
    embedding: Embedding, pairs: Iterable[Any], *, labels: Mapping[str, str] | None = None, seed: int = 0
) -> Embedding:
    """A new embedding with more nodes. The old points stay exactly as they are.

    A new node goes outward from its parent, to where that parent is its nearest node and its other ancestors rank
    best. After many additions, or with several parents that lie far apart, embedding afresh does better.

    Args:
        embedding: It is not changed.
        pairs: (child, parent). Each child is new. A parent is an old node's name or label, or one of the new children.
        labels: Labels for the new nodes.
        seed: Fixes the result.
    """
    check_seed(seed)
    parents, count, space = _parents(embedding, pairs), len(embedding), embedding.manifold
    index = embedding._positions | {name: count + place for place, name in enumerate(parents)}
    links = [(index[child], index[parent]) for child in parents for parent in parents[child]]
    edges = np.concatenate([embedding.edges, links])
    up, step = group(edges[:, 0], edges[:, 1], len(index)), _usual_step(embedding)
    points = torch.cat([embedding.points, embedding.points.new_zeros(len(parents), embedding.points.shape[1])])
    old = np.unique([parent for _, parent in links if parent < count])
    near = _scan.neighbours(_scan.polar(space, embedding.points), min(_RIVALS, count - 1), old)[0]
    rivals = dict(zip(old.tolist(), map(set, near.tolist()), strict=True))  # the nodes that lie near each parent
    generator = torch.Generator().manual_seed(seed)
    for node in range(count, len(index)):
        mine = up.nodes[up.starts[node] : up.starts[node + 1]].tolist()
        ancestors, others = set(), set().union(*(rivals[parent] for parent in mine))
        waiting = list(mine)
        while waiting:
            if (ancestor := waiting.pop()) not in ancestors:
                ancestors.add(ancestor)
                waiting += up.nodes[up.starts[ancestor] : up.starts[ancestor + 1]].tolist()
        candidates = _candidates(space, points[mine], step, generator)
        groups = (points[sorted(nodes)] for nodes in (mine, ancestors - set(mine), others - ancestors))
        points[node] = candidates[_merit(space, candidates, *groups).argmax()]
        rivals[node] = others
        for parent in mine:
            if len(rivals[parent]) < 4 * _RIVALS:
                rivals[parent].add(node)
    new_labels = ((labels or {}).get(name, name) for name in parents)
    return Embedding(index, points, space, labels=[*embedding.labels, *new_labels], edges=edges)


def _parents(embedding: Embedding, pairs: Iterable[Any]) -> dict[str, list[str]]:
    """Each new node's parents by name, in an order that puts parents first."""
    links = sorted({link for link in map(checked_pair, pairs) if link[0] != link[1]})
    children, parents = {child for child, _ in links}, defaultdict(list)
    if not links:
        raise InputError("There is nothing to add. Give (child, parent) pairs.")
    for child, parent in links:
        if child in embedding._positions:
            raise InputError(f"{child!r} is already in the embedding. To move a node, embed the hierarchy afresh.")
        if parent not in children and parent not in embedding:
            raise InputError(
                f"The parent {parent!r} of {child!r} is an unknown node.{suggestion(parent, embedding.labels)}"
            )
        parents[child].append(parent if parent in children else embedding.names[embedding._position(parent)])
    try:
        return {
            name: sorted(set(parents[name]))
            for name in graphlib.TopologicalSorter(parents).static_order()
            if name in children
        }
    except graphlib.CycleError as error:
        raise CycleError(error.args[1][::-1]) from error


def _usual_step(embedding: Embedding) -> float:
    """Somewhat less than the usual distance from a leaf to its parent, of which a part is sideways."""
    leaves = embedding.edges[~np.isin(embedding.edges[:, 0], embedding.edges[:, 1])]
    if not len(leaves):
        raise InputError("This embedding has no edges, so there is no hierarchy to add to.")
    sample = leaves[:: 1 + len(leaves) // 1000]
    return embedding.manifold.dist(*embedding.points[torch.from_numpy(sample.T.copy())]).median().item() * 0.7


def _candidates(space: Geometry, parents: Tensor, step: float, generator: torch.Generator) -> Tensor:
    """Points beyond a parent or between several, at falling shares of ``step``, and turned by up to a cap's width."""
    tangents, root_c = space.to_tangent(parents), space.c.item() ** 0.5
    length, random = tangents.norm(dim=1).max().item(), partial(torch.rand, generator=generator, dtype=torch.float64)
    outward = normalize(random(_CANDIDATES, len(parents)) ** 8 @ normalize(tangents))
    aside = normalize(random(outward.shape) - 0.5) * math.exp(-root_c * length / 2 + 1) / 100 ** random(_CANDIDATES, 1)
    if root_c:
        step = min(step, max(0.02, _FARTHEST - root_c * length) / 2 / root_c)
    lengths = length + step / 2 ** (torch.arange(_CANDIDATES) // 32)
    return space.from_tangent(lengths[:, None] * normalize(outward + aside))


def _merit(space: Geometry, candidates: Tensor, parents: Tensor, higher: Tensor, rivals: Tensor) -> Tensor:
    """1 if a parent is nearest, plus the ancestors' average precision, less the harm to the parents' own ranking."""
    far = space.pairwise(candidates, torch.cat([parents, higher, rivals]))
    ranked = far.argsort(dim=1)
    found = (ranked < len(parents) + len(higher)).double()
    precision = (found * found.cumsum(1) / torch.arange(1, found.shape[1] + 1)).sum(1) / found.sum(1)
    displaced = (far[:, : len(parents), None] < space.pairwise(parents, higher)).sum((1, 2)) / max(1, len(higher))
    room = far[:, : len(parents)].amin(1)  # of equals, the one that crowds its parent's descendants least
    return (ranked[:, 0] < len(parents)) + precision - displaced / 2 / len(parents) + 1e-3 * room / room.max()
