"""Classes as nodes of a hierarchy, and the decisions that this allows."""

import itertools
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from riemhbp._runtime.errors import InputError, check_count, check_positive
from riemhbp.hierarchy._hierarchy import Hierarchy, check_hierarchy
from riemhbp.hierarchy._lookup import Lookup

_MOST_DENSE = 20_000  # classes


class Taxonomy:
    """Turns any classifier's probabilities, ``(n, classes)``, into answers that know the hierarchy.

    Args:
        hierarchy: It may hold more than the classes.
        classes: Each class's node, by name or label, in the order of the probabilities. Inner nodes are allowed.

    Attributes:
        tree: The classes and their ancestors.
        classes: As given.
    """

    def __init__(self, hierarchy: Hierarchy, classes: Iterable[Any]) -> None:
        check_hierarchy(hierarchy)
        self.classes, find = tuple(classes), Lookup(hierarchy.names, hierarchy.labels)
        nodes = [find(label, "The label {!r} is not in the hierarchy.") for label in self.classes]
        if len(set(nodes)) < max(2, len(nodes)):
            raise InputError(
                f"Expected at least two classes, each on its own node; got {len(nodes)} on {len(set(nodes))}."
            )
        ways = [_ways_up(hierarchy, node) for node in nodes]
        kept = np.isin(hierarchy.edges[:, 0], [node for way in ways for node in way])
        self.tree = Hierarchy(**hierarchy._plain(kept | _one_child_of(hierarchy, nodes, kept)))
        place = Lookup(self.tree.names, self.tree.labels).positions
        self._nodes = np.array([place[hierarchy.names[node]] for node in nodes])
        entries = [
            (1 + hops, row, place[hierarchy.names[node]]) for row, way in enumerate(ways) for node, hops in way.items()
        ]
        values, *where = np.transpose(entries)
        self._steps = csc_array(
            (values, tuple(where)), (len(nodes), len(self.tree))
        )  # 1 + the links from class up to node

    @cached_property
    def distances(self) -> np.ndarray:
        """Between classes: the shortest path through a common ancestor. Separate roots count as siblings."""
        if len(self.classes) > _MOST_DENSE:
            raise InputError(
                f"A matrix of tree distances holds up to {_MOST_DENSE:,} classes, not {len(self.classes):,}."
            )
        up = self.tree.depth[self._nodes] + 1
        found, steps = (up[:, None] + up).astype(float), self._steps
        joined = np.full_like(found, np.inf)
        for first, last in zip(steps.indptr[:-1], steps.indptr[1:], strict=True):
            block, hops = np.ix_(*[steps.indices[first:last]] * 2), steps.data[first:last] - 1
            joined[block] = np.minimum(joined[block], hops[:, None] + hops)
        return np.where(joined < np.inf, joined, found)

    def node_probabilities(self, probabilities: Any) -> np.ndarray:
        """For each of ``tree``'s nodes, the sum over the distinct classes at or below it."""
        return self._checked(probabilities) @ self._steps.astype(bool).astype(float)

    def nearest(self, probabilities: Any) -> np.ndarray:
        """The class with the least expected tree distance to the truth."""
        return np.array(self.classes)[(self._checked(probabilities) @ self.distances).argmin(1)]

    def deepest(self, probabilities: Any, threshold: float = 0.9) -> np.ndarray:
        """The deepest node whose probability reaches ``threshold``, or ``None`` if not even a root does."""
        check_positive("threshold", threshold)
        if threshold > 1:
            raise InputError(f"threshold is a probability, so at most 1; got {threshold}.")
        nodes = self.node_probabilities(probabilities)
        passing = nodes >= threshold - 1e-6  # a root's sum may round to just below 1
        best = np.where(passing, 2 * self.tree._level + nodes, -1).argmax(1)
        return np.where(passing.any(1), self._answers[best], np.array(None))

    def at_depth(self, probabilities: Any, depth: int) -> np.ndarray:
        """The likeliest node at ``depth``, where roots have depth 0. A class that lies higher competes as itself."""
        check_count("depth", depth, 0)
        nodes = np.where(self.tree.depth == depth, self.node_probabilities(probabilities), -1)
        higher = self.tree.depth[self._nodes] < depth
        nodes[:, self._nodes[higher]] = self._checked(probabilities)[:, higher]
        return self._answers[nodes.argmax(1)]

    def _between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """``distances[first, second]``, without that matrix."""
        left, right = (self._steps.tocsr()[classes] for classes in (first, second))
        shared = ((left + right) * left.astype(bool) * right.astype(bool)).tocoo()
        found = np.full(len(first), np.inf)
        np.minimum.at(found, shared.row, shared.data - 2)
        depth = self.tree.depth[self._nodes]
        return np.where(found < np.inf, found, depth[first] + depth[second] + 2)

    def _relatives(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Each class's nearest others under a common ancestor, and their distances; infinite for want of any."""
        steps, shape = self._steps.tocoo(), (len(self.tree), count + 1)
        order = np.lexsort((steps.data, steps.col))
        place = np.arange(len(order)) - self._steps.indptr[steps.col[order]]
        order, place = order[place <= count], place[place <= count]
        below, hops = np.zeros(shape, np.int64), np.full(shape, np.inf)  # the classes that lie highest under each node
        below[steps.col[order], place], hops[steps.col[order], place] = steps.row[order], steps.data[order] - 1
        which, far = np.zeros((len(self.classes), count), np.int64), np.full((len(self.classes), count), np.inf)
        rows = steps.tocsr()
        for row, (first, last) in enumerate(itertools.pairwise(rows.indptr)):
            others = below[rows.indices[first:last]].ravel()
            ways = (hops[rows.indices[first:last]] + rows.data[first:last, None] - 1).ravel()
            ranked = np.argsort(ways, kind="stable")
            ranked = ranked[others[ranked] != row]
            best = ranked[np.sort(np.unique(others[ranked], return_index=True)[1])[:count]]
            which[row, : len(best)], far[row, : len(best)] = others[best], ways[best]
        return which, far

    @cached_property
    def _answers(self) -> np.ndarray:
        """A class as it was given. Any other node by its label, unless that could mean another too."""
        find = Lookup(self.tree.names, self.tree.labels)
        clear = (label not in find.positions and len(find._labelled[label]) == 1 for label in self.tree.labels)
        answers = np.where(list(clear), np.array(self.tree.labels, object), np.array(self.tree.names, object))
        answers[self._nodes] = self.classes
        return answers

    def _checked(self, probabilities: Any) -> np.ndarray:
        rows = np.asarray(probabilities.detach().cpu() if hasattr(probabilities, "detach") else probabilities, float)
        if rows.ndim != 2 or rows.shape[1] != len(self.classes):
            raise InputError(f"Expected probabilities of shape (n, {len(self.classes)}), got {rows.shape}.")
        if not ((rows >= 0).all() and np.allclose(rows.sum(1), 1, atol=1e-3)):
            raise InputError("Each row of probabilities must be non-negative and sum to 1. Apply a softmax to logits.")
        return rows


def class_nodes(taxonomy: Taxonomy) -> np.ndarray:
    """Each class's position in ``taxonomy.tree.names``."""
    return taxonomy._nodes


def used_nodes(taxonomy: Taxonomy) -> np.ndarray:
    """For each node of ``taxonomy.tree``, whether it is a class or lies above one."""
    return np.diff(taxonomy._steps.indptr) > 0


def class_distances(taxonomy: Taxonomy, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """``taxonomy.distances[first, second]``, without building that matrix."""
    return taxonomy._between(first, second)


def nearest_relatives(taxonomy: Taxonomy, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each class's ``count`` nearest other classes under a common ancestor, and their tree distances."""
    return taxonomy._relatives(count)


def _ways_up(tree: Hierarchy, start: int) -> dict[int, int]:
    """The node and its ancestors, each with the fewest links up to it."""
    hops, queue, (starts, parents) = {start: 0}, [start], tree._parents
    for node in queue:
        for parent in parents[starts[node] : starts[node + 1]].tolist():
            if parent not in hops:
                hops[parent] = hops[node] + 1
                queue.append(parent)
    return hops


def _one_child_of(tree: Hierarchy, nodes: list[int], kept: np.ndarray) -> np.ndarray:
    """A class that is a root with no class below it needs some edge, to stay in the tree."""
    chosen = np.zeros_like(kept)
    for node in set(nodes).difference(tree.edges[kept].flatten().tolist()):
        chosen[(tree.edges[:, 1] == node).argmax()] = True
    return chosen
