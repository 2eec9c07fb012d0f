"""A forest or DAG of named nodes."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy import _traversal
from riemhbp.hierarchy._closure import Closure, closure, distinct
from riemhbp.hierarchy._names import checked_labels, checked_pair
from riemhbp.hierarchy._traversal import Rows, group, owners, row

MAX_PAIRS = 50_000_000  # every (node, ancestor) pair is kept in memory, and training visits them all

# A message shows a cycle whole up to this many names, and otherwise only its two ends.
_LONGEST_CYCLE_SHOWN = 12
_SHOWN_AT_START = 8
_SHOWN_AT_END = 2


class CycleError(InputError):
    """``path`` runs from a node up through its ancestors and back to it."""

    def __init__(self, path: list[str]) -> None:
        shown = path
        if len(path) > _LONGEST_CYCLE_SHOWN:
            left_out = len(path) - _SHOWN_AT_START - _SHOWN_AT_END
            shown = [*path[:_SHOWN_AT_START], f"({left_out} more)", *path[-_SHOWN_AT_END:]]
        super().__init__(f"{path[0]!r} is its own ancestor ({' -> '.join(shown)}). Remove one of these links.")
        self.path = path


class Hierarchy:
    """A forest or DAG. Its arrays are read-only, and refer to nodes by their position in ``names``.

    Args:
        pairs: (child, parent) names, direct or transitively closed. Closed pairs are reduced to the direct ones; any
            others are kept as stated. Repeats and self-pairs are dropped. Whole numbers become their text.
        labels: A readable label for some or all names. Labels may repeat.

    Attributes:
        names: The linked nodes, sorted, so that the order of ``pairs`` changes nothing.
        labels: Each node's label, by default its name.
        edges: The direct (child, parent) links, ``(edges, 2)``.
        roots: The names of the nodes without a parent.
        depth: Each node's shortest path from a root.
        normalized_rank: depth / (depth + longest path down to a leaf): 0 for a root and 1 for a leaf.

    Raises:
        InputError: On a cycle, or past 50 million (node, ancestor) pairs.
    """

    def __init__(self, pairs: Iterable[Any], *, labels: Mapping[Any, str] | None = None) -> None:
        label_of = checked_labels(labels)
        self.names, edges = _numbered(pairs)
        self.labels = self.names
        if label_of:
            self.labels = tuple(label_of.get(name, name) for name in self.names)

        self._set_edges(edges)
        self._level = self._checked_levels()
        self._ancestors, implied = self._checked_closure()
        is_closed = len(edges) == len(self._ancestors.nodes)
        if is_closed:
            self._set_edges(edges[~implied])  # this changes no longest path, and so no level

        self.depth = _traversal.depths(self.edges, self._level)
        height = _traversal.heights(self.edges, self._level)
        self.normalized_rank = self.depth / (self.depth + height)
        self.roots = tuple(self.names[node] for node in np.flatnonzero(self.depth == 0))
        for array in (self.edges, self.depth, self.normalized_rank):
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"Hierarchy({len(self)} nodes, {len(self.edges)} edges, {len(self.roots)} roots)"

    def closure(self) -> np.ndarray:
        """Every (node, ancestor) pair, ``(pairs, 2)``."""
        return np.stack([owners(self._ancestors), self._ancestors.nodes], 1).astype(np.int64)

    def to_newick(self) -> str:
        """The tree in Newick, by name. It must have one root, and no node with several parents."""
        if len(self.roots) > 1 or len(self.edges) != len(self) - 1:
            raise InputError(
                "Newick holds one tree, but this hierarchy has several roots or a node with several parents."
            )
        subtrees: dict[int, str] = {}
        deepest_first = np.argsort(-self._level).tolist()
        for node in deepest_first:
            escaped = self.names[node].replace("'", "''")
            children = [subtrees.pop(child) for child in row(self._children, node)]
            if children:
                subtrees[node] = f"({','.join(children)})'{escaped}'"
            else:
                subtrees[node] = f"'{escaped}'"
        root = deepest_first[-1]
        return f"{subtrees[root]};"

    def _set_edges(self, edges: np.ndarray) -> None:
        children, parents = edges.T
        self.edges = edges
        self._parents = group(children, parents, len(self))
        self._children = group(parents, children, len(self))

    def _checked_levels(self) -> np.ndarray:
        level = _traversal.levels(self._parents, self._children)
        if (level == _traversal.ON_OR_BELOW_CYCLE).any():
            cycle = _traversal.find_cycle(self._parents, level)
            raise CycleError([self.names[node] for node in cycle])
        return level

    def _checked_closure(self) -> Closure:
        # A node has at least as many ancestors as its level, so a long chain is refused without any being listed.
        if self._level.sum() <= MAX_PAIRS:
            found = closure(self.edges, self._level, MAX_PAIRS)
            if found is not None:
                return found
        raise InputError(
            f"This hierarchy, {self._level.max():,} links deep, has more (node, ancestor) pairs than the limit of "
            f"{MAX_PAIRS:,}. Embed a part of it, or merge its long chains."
        )


def _numbered(pairs: Iterable[Any]) -> tuple[tuple[str, ...], np.ndarray]:
    """The sorted names, and the distinct (child, parent) edges between their positions, sorted too."""
    if isinstance(pairs, str | os.PathLike):
        raise InputError(f"Expected (child, parent) pairs, got {pairs!r}. For a file, use read_hierarchy.")
    child_names = []
    parent_names = []
    for pair in pairs:
        child, parent = checked_pair(pair)
        if child != parent:
            child_names.append(child)
            parent_names.append(parent)
    if not child_names:
        raise InputError("A hierarchy needs at least one link between two different nodes, got none.")

    # A dictionary keeps the names in the order in which they came. That is often nearly sorted, which speeds the sort.
    names = tuple(sorted(dict.fromkeys(itertools.chain(child_names, parent_names))))
    position_of = {name: position for position, name in enumerate(names)}
    children = np.fromiter(map(position_of.__getitem__, child_names), np.int64, len(child_names))
    parents = np.fromiter(map(position_of.__getitem__, parent_names), np.int64, len(parent_names))

    # With one integer for each edge, one sort orders the edges and finds the repeats.
    keys = distinct(children * len(names) + parents)
    return names, np.stack(np.divmod(keys, len(names)), 1)


class Structure(NamedTuple):
    """A hierarchy's links, with each node given by its position in ``names``."""

    parents: Rows
    children: Rows
    ancestors: Rows  # each row is sorted
    level: np.ndarray  # each node's longest path from a root


def structure(tree: Hierarchy) -> Structure:
    """The arrays for walking through ``tree``. They are not copies, and must not be changed."""
    return Structure(tree._parents, tree._children, tree._ancestors, tree._level)


def constructor_arguments(tree: Hierarchy, chosen_edges: np.ndarray | None = None) -> dict[str, Any]:
    """Plain data from which ``Hierarchy(**arguments)`` builds ``tree`` again, or the part that a mask chooses."""
    edges = tree.edges if chosen_edges is None else tree.edges[chosen_edges]
    pairs = [(tree.names[child], tree.names[parent]) for child, parent in edges.tolist()]
    labels = {}
    for node in distinct(edges.ravel()).tolist():
        if tree.labels[node] != tree.names[node]:
            labels[tree.names[node]] = tree.labels[node]
    return {"pairs": pairs, "labels": labels}


def check_hierarchy(value: object) -> None:
    if not isinstance(value, Hierarchy):
        raise InputError(f"Expected a Hierarchy, got {type(value).__name__}. Use rh.Hierarchy or rh.read_hierarchy.")
