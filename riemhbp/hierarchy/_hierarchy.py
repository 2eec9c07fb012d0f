"""A forest or DAG of named nodes."""

import numbers
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._traversal import Rows, close, group, owners, path_lengths

MAX_PAIRS = 50_000_000
_LONGEST_CYCLE_SHOWN = 12


class CycleError(InputError):
    """``path`` runs from a node up through its ancestors and back to it."""

    def __init__(self, path: list[str]) -> None:
        shown = path if len(path) <= _LONGEST_CYCLE_SHOWN else [*path[:8], f"({len(path) - 10} more)", *path[-2:]]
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

    def __init__(self, pairs: Iterable[Any], *, labels: Mapping[str, str] | None = None) -> None:
        if isinstance(pairs, str | os.PathLike):
            raise InputError(f"Expected (child, parent) pairs, got {pairs!r}. For a file, use read_hierarchy.")
        ends = [name for pair in map(checked_pair, pairs) if pair[0] != pair[1] for name in pair]
        if not ends:
            raise InputError("A hierarchy needs at least one link between two different nodes, got none.")
        self.names = tuple(sorted(set(ends)))
        self.labels = tuple(str(labels.get(name, name)) for name in self.names) if labels else self.names
        count, index = len(self.names), {name: position for position, name in enumerate(self.names)}
        codes = np.fromiter(map(index.__getitem__, ends), np.int64, len(ends))
        self._link(*np.divmod(np.unique(codes[::2] * count + codes[1::2]), count))
        if (self._level < 0).any():
            raise CycleError(self._cycle())
        implied = self._close()
        if len(self.edges) == len(self._ancestors.nodes):
            self._link(*self.edges[~implied].T)
        self.roots = tuple(self.names[node] for node in np.flatnonzero(self.depth == 0))
        self.normalized_rank = self.depth / (self.depth + path_lengths(self._children, self._parents)[1])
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
        if len(self.edges) != len(self) - 1 or len(self.roots) > 1:
            raise InputError(
                "Newick holds one tree, but this hierarchy has several roots or a node with several parents."
            )
        starts, children = self._children
        texts: dict[int, str] = {}
        for node in np.argsort(-self._level).tolist():
            below = ",".join(texts.pop(child) for child in children[starts[node] : starts[node + 1]].tolist())
            texts[node] = f"({below})" * bool(below) + "'{}'".format(self.names[node].replace("'", "''"))
        return f"{texts.popitem()[1]};"

    def _plain(self, chosen: Any = slice(None)) -> dict[str, Any]:
        """The arguments that build the ``chosen`` edges again."""
        edges = self.edges[chosen]
        labels = {
            self.names[node]: self.labels[node] for node in np.unique(edges) if self.names[node] != self.labels[node]
        }
        return {
            "pairs": [(self.names[child], self.names[parent]) for child, parent in edges.tolist()],
            "labels": labels,
        }

    def _link(self, children: np.ndarray, parents: np.ndarray) -> None:
        """Set the direct links, which come sorted by child."""
        self.edges = np.stack([children, parents], 1)
        self._parents, self._children = group(children, parents, len(self)), group(parents, children, len(self))
        self.depth, self._level = path_lengths(self._parents, self._children)

    def _close(self) -> np.ndarray:
        if self._level.sum() <= MAX_PAIRS:  # a node has at least as many ancestors as its level
            self._ancestors: Rows
            self._ancestors, implied = close(self._parents, self._level, np.argsort(self._level), MAX_PAIRS)
            if len(self._ancestors.nodes):
                return implied
        raise InputError(
            f"This hierarchy, {self._level.max():,} links deep, has more (node, ancestor) pairs than the limit of "
            f"{MAX_PAIRS:,}. Embed a part of it, or merge its long chains."
        )

    def _cycle(self) -> list[str]:
        starts, parents = self._parents
        path: dict[int, int] = {}
        node = int(self._level.argmin())
        while node not in path:
            path[node] = len(path)
            node = next(int(up) for up in parents[starts[node] : starts[node + 1]] if self._level[up] < 0)
        return [self.names[member] for member in [*list(path)[path[node] :], node]]


class Structure(NamedTuple):
    """A hierarchy's links, with each node given by its position in ``names``."""

    parents: Rows
    children: Rows
    ancestors: Rows  # each row is sorted
    level: np.ndarray  # each node's longest path from a root


def structure(tree: Hierarchy) -> Structure:
    return Structure(tree._parents, tree._children, tree._ancestors, tree._level)


def constructor_arguments(tree: Hierarchy) -> dict[str, Any]:
    """Plain data from which ``Hierarchy(**arguments)`` builds ``tree`` again."""
    return tree._plain()


def check_hierarchy(value: object) -> None:
    if not isinstance(value, Hierarchy):
        raise InputError(f"Expected a Hierarchy, got {type(value).__name__}. Use rh.Hierarchy or rh.read_hierarchy.")


def as_name(value: object) -> str:
    """A node's name: text as it is, or a whole number as its text."""
    if (isinstance(value, str) and value) or isinstance(value, numbers.Integral):
        return str(value)
    raise InputError(f"A node's name must be non-empty text or a whole number, got {value!r}.")


def checked_pair(pair: Any) -> tuple[str, str]:
    if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
        raise InputError(f"Expected a (child, parent) pair, got {pair!r}.")
    child, parent = pair
    return as_name(child), as_name(parent)
