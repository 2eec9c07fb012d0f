"""The transitive closure: every ancestor of every node.

ancestors(child) is the union, over its parents, of the parent and ancestors(parent). So the nodes are taken level by
level from the top, a block at a time. In a block, a (child, ancestor) pair is held as one integer, its *key*:

    key = the child's number in the block * the number of nodes + the ancestor

Sorting keys sorts the pairs by child and then by ancestor, and a union of pairs is a union of integers.
"""

from typing import NamedTuple

import numpy as np

from riemhbp.hierarchy._traversal import Rows, edges_by_level, ranges, row_starts

# A block inherits about this many pairs at most, unless one node alone has more. That bounds the temporary arrays,
# and keeps them near the processor's cache. Found by trial.
_PAIRS_IN_BLOCK = 2**18

# If at least one possible key in so many occurs, marking the keys in a table is faster than sorting them.
_DENSE_KEYS = 16


class Closure(NamedTuple):
    ancestors: Rows  # each row is sorted
    implied: np.ndarray  # for each edge, whether a longer path also leads from its child to its parent


def closure(edges: np.ndarray, level: np.ndarray, most_pairs: int) -> Closure | None:
    """The closure of (child, parent) edges, or ``None`` as soon as it has more than ``most_pairs`` pairs.

    ``edges`` must be sorted by child, and ``level`` is each node's longest path from a root.
    """
    known = _KnownAncestors(len(level))
    implied = np.zeros(len(edges), bool)
    for level_positions in edges_by_level(edges, level):
        for positions in _blocks(edges, level_positions, known):
            implied[positions] = _close_block(edges[positions], level, known)
            if known.pair_count > most_pairs:
                return None
    return Closure(known.as_rows(), implied)


def distinct(values: np.ndarray) -> np.ndarray:
    """The distinct values, sorted. This is faster than ``np.unique``, which hashes them first."""
    values = np.sort(values)
    return values[_differs_from_previous(values)]


class _KnownAncestors:
    """The ancestors of the nodes that are done, in the order in which those were done."""

    def __init__(self, node_count: int) -> None:
        self.pair_count = 0
        self.lengths = np.zeros(node_count, np.int64)
        self._starts = np.zeros(node_count, np.int64)
        self._buffer = np.empty(node_count, np.int32)
        self._blocks: list[np.ndarray] = []

    def of(self, nodes: np.ndarray) -> np.ndarray:
        """The ancestors of each of ``nodes``, end to end."""
        return self._buffer[ranges(self._starts[nodes], self.lengths[nodes])]

    def add(self, nodes: np.ndarray, lengths: np.ndarray, ancestors: np.ndarray) -> None:
        """Record a block of nodes, whose ``ancestors`` lie end to end."""
        start = self.pair_count
        end = start + len(ancestors)
        if end > len(self._buffer):
            larger = np.empty(2 * end, np.int32)
            larger[:start] = self._buffer[:start]
            self._buffer = larger
        self._buffer[start:end] = ancestors
        self._starts[nodes] = start + lengths.cumsum() - lengths
        self.lengths[nodes] = lengths
        self.pair_count = end
        self._blocks.append(nodes)

    def as_rows(self) -> Rows:
        """All of them, in the order of the nodes."""
        starts = row_starts(self.lengths)
        ancestors = np.empty(self.pair_count, np.int32)
        copied = 0
        for nodes in self._blocks:
            places = ranges(starts[nodes], self.lengths[nodes])
            ancestors[places] = self._buffer[copied : copied + len(places)]
            copied += len(places)
        return Rows(starts, ancestors)


def _blocks(edges: np.ndarray, positions: np.ndarray, known: _KnownAncestors) -> list[np.ndarray]:
    """Split the positions of one level's edges into blocks, keeping each child's edges together."""
    children, parents = edges[positions].T
    pairs_so_far = known.lengths[parents].cumsum()
    if pairs_so_far[-1] <= _PAIRS_IN_BLOCK:
        return [positions]
    first_edges = np.flatnonzero(_differs_from_previous(children))
    block_numbers = pairs_so_far[first_edges] // _PAIRS_IN_BLOCK
    block_starts = first_edges[_differs_from_previous(block_numbers)]
    return np.split(positions, block_starts[1:])


def _close_block(edges: np.ndarray, level: np.ndarray, known: _KnownAncestors) -> np.ndarray:
    """Add the ancestors of the children of ``edges`` to ``known``, and return which of the edges are implied."""
    children, parents = edges.T
    node_count = len(level)
    starts_child = _differs_from_previous(children)
    nodes = children[starts_child]
    key_count = len(nodes) * node_count
    first_keys = (starts_child.cumsum() - 1) * node_count  # for each edge, its child's least possible key
    edge_keys = first_keys + parents

    def keys_through(chosen: np.ndarray) -> np.ndarray:
        """The pairs that the children inherit through the chosen edges, with repeats."""
        return np.repeat(first_keys[chosen], known.lengths[parents[chosen]]) + known.of(parents[chosen])

    # The parents on the level just above come first. Any parent that is an ancestor of one of those brings nothing
    # new. Without that short cut, pairs that are closed already would cost the square of each node's ancestors.
    skips_levels = level[parents] < level[children] - 1
    inherited = keys_through(~skips_levels)
    implied = np.zeros(len(edges), bool)
    if skips_levels.any():
        inherited = _union([inherited], key_count)
        brings_more = skips_levels & ~_is_among(edge_keys, inherited)
        inherited = _union([inherited, keys_through(brings_more)], key_count)
        implied = _is_among(edge_keys, inherited)

    keys = _union([inherited, edge_keys], key_count)
    child_keys = np.arange(len(nodes) + 1) * node_count
    lengths = np.diff(np.searchsorted(keys, child_keys))
    known.add(nodes, lengths, keys - np.repeat(child_keys[:-1], lengths))
    return implied


def _union(parts: list[np.ndarray], key_count: int) -> np.ndarray:
    """The distinct keys in ``parts``, sorted. Each key is below ``key_count``."""
    if sum(map(len, parts)) * _DENSE_KEYS < key_count:
        return distinct(np.concatenate(parts))
    occurs = np.zeros(key_count, bool)
    for keys in parts:
        occurs[keys] = True
    return np.flatnonzero(occurs)


def _is_among(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """For each key, whether it is one of ``sorted_keys``, of which there is at least one."""
    places = np.searchsorted(sorted_keys, keys)
    return sorted_keys[np.minimum(places, len(sorted_keys) - 1)] == keys


def _differs_from_previous(values: np.ndarray) -> np.ndarray:
    """True at the start of each run of equal values."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs
