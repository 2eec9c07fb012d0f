"""Lists of nodes for each node, and the lengths of paths through a hierarchy's links.

Nothing here is compiled. Reading a hierarchy's names costs more than these walks, and loading a compiler costs more
than most hierarchies do.
"""

from typing import NamedTuple

import numpy as np

ON_OR_BELOW_CYCLE = -1  # the level of a node that has no longest path from a root
_WIDE_LEVEL = 16  # nodes; for fewer, a plain loop takes less time than the calls to numpy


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


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """``range(start, start + length)`` for each start and length, end to end."""
    places_in_result = lengths.cumsum() - lengths
    shifts = np.repeat(starts - places_in_result, lengths)
    return shifts + np.arange(len(shifts))


def levels(parents: Rows, children: Rows) -> np.ndarray:
    """Each node's longest path from a root, or ``ON_OR_BELOW_CYCLE``.

    This is Kahn's topological sort: a node joins the next level once all of its parents have one. Its time does not
    depend on the depth, because it is what finds out that a hierarchy is too deep.
    """
    parents_left = np.diff(parents.starts)
    level = np.full(len(parents_left), ON_OR_BELOW_CYCLE, np.int64)
    current_level = 0
    current_nodes = np.flatnonzero(parents_left == 0)
    while len(current_nodes) > 0:
        level[current_nodes] = current_level
        if len(current_nodes) < _WIDE_LEVEL:
            current_nodes = _release_in_turn(current_nodes, children, parents_left)
        else:
            current_nodes = _release_at_once(current_nodes, children, parents_left)
        current_level += 1
    return level


def _release_in_turn(nodes: np.ndarray, children: Rows, parents_left: np.ndarray) -> np.ndarray:
    """Count ``nodes`` off from their children's ``parents_left``, and return the children that have none left."""
    released = []
    for node in nodes.tolist():
        for child in row(children, node):
            parents_left[child] -= 1
            if parents_left[child] == 0:
                released.append(child)
    return np.array(released, np.int64)


def _release_at_once(nodes: np.ndarray, children: Rows, parents_left: np.ndarray) -> np.ndarray:
    """The same as ``_release_in_turn``, by operations on arrays."""
    starts = children.starts[nodes]
    links_down = children.nodes[ranges(starts, children.starts[nodes + 1] - starts)]
    reached, link_counts = np.unique(links_down, return_counts=True)
    parents_left[reached] -= link_counts
    return reached[parents_left[reached] == 0]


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
