"""Lists of nodes for each node, and the lengths of paths through a hierarchy's links.

Nothing here is compiled. Reading a hierarchy's names costs more than these walks, and loading a compiler costs more
than most hierarchies do.
"""

from typing import NamedTuple

import numpy as np

ON_OR_BELOW_CYCLE = -1  # the level of a node that has no longest path from a root


class Rows(NamedTuple):
    """A list of nodes for each node, as in a CSR matrix: node i's list is ``nodes[starts[i]:starts[i + 1]]``."""

    starts: np.ndarray
    nodes: np.ndarray


def row(rows: Rows, node: int) -> list[int]:
    """One node's list."""
    return rows.nodes[rows.starts[node] : rows.starts[node + 1]].tolist()


def row_starts(lengths: np.ndarray) -> np.ndarray:
    """Where rows of these lengths start when they lie end to end, and then where the last one ends."""
    return np.concatenate([[0], lengths.cumsum()])


def group(owners: np.ndarray, members: np.ndarray, count: int) -> Rows:
    """For each of ``count`` owners, its members in the order in which they came."""
    lengths = np.bincount(owners, minlength=count)
    order = np.argsort(owners, kind="stable")
    return Rows(row_starts(lengths), members[order].astype(np.int32))


def owners(rows: Rows) -> np.ndarray:
    """The row of each entry of ``rows.nodes``."""
    lengths = np.diff(rows.starts)
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)


def levels(parents: Rows, children: Rows) -> np.ndarray:
    """Each node's longest path from a root, or ``ON_OR_BELOW_CYCLE``.

    This is Kahn's topological sort: a node joins the next level once all of its parents have one. It is a plain loop,
    whose time does not depend on the depth, because it is what finds out that a hierarchy is too deep.
    """
    starts = children.starts.tolist()
    child_nodes = children.nodes.tolist()
    parents_left = np.diff(parents.starts).tolist()
    level = [ON_OR_BELOW_CYCLE] * len(parents_left)

    current_level = 0
    current_nodes = [node for node, count in enumerate(parents_left) if count == 0]
    while current_nodes:
        next_nodes = []
        for node in current_nodes:
            level[node] = current_level
            for child in child_nodes[starts[node] : starts[node + 1]]:
                parents_left[child] -= 1
                if parents_left[child] == 0:
                    next_nodes.append(child)
        current_level += 1
        current_nodes = next_nodes
    return np.array(level, np.int64)


def find_cycle(parents: Rows, level: np.ndarray) -> list[int]:
    """A path from some node up through its ancestors and back to it.

    Each node on or below a cycle has a parent that is so too, so a walk up through such parents must repeat itself.
    """
    visited_at: dict[int, int] = {}
    node = int(np.argmax(level == ON_OR_BELOW_CYCLE))
    while node not in visited_at:
        visited_at[node] = len(visited_at)
        node = next(parent for parent in row(parents, node) if level[parent] == ON_OR_BELOW_CYCLE)
    walk = list(visited_at)
    return [*walk[visited_at[node] :], node]


def edges_by_level(edges: np.ndarray, level: np.ndarray) -> list[np.ndarray]:
    """The positions of the (child, parent) edges whose child is on level 1, on level 2, and so on."""
    child_level = level[edges[:, 0]]
    order = np.argsort(child_level, kind="stable")
    level_ends = np.bincount(child_level).cumsum()
    return np.split(order, level_ends[1:-1])


def depths(edges: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Each node's shortest path from a root: depth(child) = 1 + the least depth of its parents."""
    depth = level.copy()  # the longest path is an upper bound
    for positions in edges_by_level(edges, level):
        children, parents = edges[positions].T
        np.minimum.at(depth, children, depth[parents] + 1)
    return depth


def heights(edges: np.ndarray, level: np.ndarray) -> np.ndarray:
    """Each node's longest path down to a leaf: height(parent) = 1 + the greatest height of its children."""
    height = np.zeros_like(level)
    for positions in reversed(edges_by_level(edges, level)):
        children, parents = edges[positions].T
        np.maximum.at(height, parents, height[children] + 1)
    return height
