"""Where the points start: each subtree gets a share of its parent's cap in proportion to its size."""

import numpy as np

from riemhbp.retrieval._fast._layout import Layout
from riemhbp.retrieval._fast._state import NARROWEST, NARROWEST_LEAF, WIDEST

MOST_CRAMPED = 3  # up to this dimension, arcs of one circle do better than random offsets
_OFFSET = 1.6  # from the parent, in the parent's widths
_OVERLAP = 1.2  # how much wider a cap starts than its share
_CROWD = 80_000  # with more nodes, caps start narrower, or they stay entangled
_LEAF_DROP = 5.0
_VIRTUAL_WIDTH = 0.5**0.5


def start(
    tree: Layout, levels: list[slice], size: np.ndarray, dim: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each node's unit direction, its log gap, and ``State.drop``."""
    generator = np.random.default_rng(seed)
    place = (_on_arcs if dim <= MOST_CRAMPED else _in_caps)(tree, levels, size, dim, generator)
    directions, width = (array[:-1] for array in place)
    log_gap = np.clip(2 * np.log(np.maximum(width, 1e-100)), NARROWEST, WIDEST)
    room = 1 if dim <= MOST_CRAMPED else dim - 1  # the dimension of the cap that siblings share
    drop = _LEAF_DROP + 2 * np.log(tree.children[tree.parent]) / room
    log_gap[tree.leaf] = np.maximum(log_gap[tree.parent[tree.leaf]] - drop[tree.leaf], NARROWEST_LEAF)
    return directions, log_gap, drop


def subtree_sizes(tree: Layout, levels: list[slice]) -> np.ndarray:
    """The nodes that hang, at any remove, from each node and from the virtual one, itself included."""
    size = np.ones(len(tree.parent) + 1)
    for span in reversed(levels):
        np.add.at(size, tree.parent[span], size[span].copy())
    return size


def _in_caps(
    tree: Layout, levels: list[slice], size: np.ndarray, dim: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Random offsets, which in several dimensions lie well apart."""
    directions, width = np.zeros((len(size), dim)), np.full(len(size), _VIRTUAL_WIDTH)
    overlap = _OVERLAP * min(1, _CROWD / size[-1]) ** 0.15
    for span in levels:
        parent = tree.parent[span]
        centre, offset = directions[parent], generator.standard_normal((len(parent), dim))
        offset = _unit(offset - centre * (offset * centre).sum(1, keepdims=True))
        reach = np.maximum(width[parent], np.exp(NARROWEST / 2))
        directions[span] = _unit(centre + _OFFSET * reach[:, None] * offset)
        share = overlap * (size[span] / size[parent]) ** (1 / (dim - 1))
        width[span] = width[parent] * np.minimum(share, 0.9 if span.start else 1)
    return directions, width


def _on_arcs(
    tree: Layout, levels: list[slice], size: np.ndarray, dim: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """On a circle, subtrees cannot pass each other, so they start on disjoint arcs.

    Children take turns, largest first, on the two sides of their parent, so that none covers the parent itself.
    """
    angle, width = np.full(len(size), generator.uniform(0, 2 * np.pi)), np.full(len(size), np.pi)
    for span in levels:
        parent, nodes = tree.parent[span].astype(np.int64), np.arange(span.start, span.stop)
        nodes = nodes[np.lexsort((generator.random(len(nodes)), -size[span], parent))]  # `parent` is sorted already
        place = np.arange(len(nodes)) - np.searchsorted(parent, parent)
        side = 2 * parent + (place + 1) // 2 % 2
        order = np.lexsort((-place, side))
        nodes, parent, side = nodes[order], parent[order], side[order]
        filled = np.concatenate([[0], size[nodes].cumsum()])
        before, after = (filled[np.searchsorted(side, side, end)] for end in ("left", "right"))
        per_node = width[parent] / (after - before)
        width[nodes] = per_node * size[nodes] / 2
        angle[nodes] = angle[parent] + (side % 2 * 2 - 1) * (per_node * (filled[1:] - before) - width[nodes])
        if len(nodes) == 1 and not span.start:
            width[nodes] = np.pi
    aside = 0.1 * np.minimum(width, 1)[:, None] * generator.standard_normal((len(size), dim - 2))
    return _unit(np.column_stack([np.cos(angle), np.sin(angle), aside])), width


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
