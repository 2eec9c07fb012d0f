"""The compiled scan behind ``evaluate``, which counts the nodes that come before each ancestor of each query.

It is exact: it computes the squared Lorentzian distance D to every node, in float64 and in the polar form. An
*intruder* is a node that is not an ancestor of the query, but is at least as near to it as one of them.
"""

from typing import NamedTuple

import numpy as np

from riemhbp._runtime.kernels import inline, kernel
from riemhbp.hierarchy._internal import Rows
from riemhbp.manifolds._internal import Polar

_BLOCK = 256  # nodes; their coordinates stay in the cache while all the queries pass over them


class Ranking(NamedTuple):
    """How each query ranks the other nodes."""

    rank_sum: np.ndarray  # over its ancestors
    average_precision: np.ndarray
    parent_nearest: np.ndarray  # whether its nearest non-descendant is a parent


def rank(points: Polar, ancestors: Rows, parents: Rows, queries: np.ndarray) -> Ranking:
    """Rank all nodes for each of the ``queries``, which must have an ancestor.

    If b_j intruders come before a query's j-th nearest ancestor, that ancestor has

        rank = 1 + b_j   and   precision = j / (j + b_j)
    """
    counts = ancestors.starts[queries + 1] - ancestors.starts[queries]
    width = counts.max()
    to_ancestors = np.sort(_row_distances(points, ancestors, queries, width), axis=1)
    to_parent = _row_distances(points, parents, queries, width).min(axis=1)
    intruders, parent_nearest = _count_intruders(points, ancestors, parents, queries, to_ancestors, to_parent)

    before = intruders.cumsum(axis=1)
    place = np.arange(1, width + 1)
    is_ancestor = place <= counts[:, None]  # the rest of a row is padding
    rank_sum = (1 + before).sum(axis=1, where=is_ancestor)
    precision_sum = (place / (place + before)).sum(axis=1, where=is_ancestor)
    return Ranking(rank_sum, precision_sum / counts, parent_nearest)


@kernel
def _row_distances(points: Polar, rows: Rows, queries: np.ndarray, width: int) -> np.ndarray:
    """D from each query to the nodes of its row, padded with infinity to ``(queries, width)``."""
    distances = np.full((len(queries), width), np.inf)
    one = np.empty(1)
    for i, query in enumerate(queries):
        start = rows.starts[query]
        for slot in range(start, rows.starts[query + 1]):
            _fill_distances(points, query, rows.nodes[slot], 1, one)
            distances[i, slot - start] = one[0]
    return distances


@kernel
def _count_intruders(
    points: Polar, ancestors: Rows, parents: Rows, queries: np.ndarray, to_ancestors: np.ndarray, to_parent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many intruders lie between each ancestor and the one before it, and ``Ranking.parent_nearest``.

    ``to_ancestors`` holds each query's D to its ancestors, sorted, and ``to_parent`` its D to its nearest parent.
    """
    intruders = np.zeros(to_ancestors.shape)
    parent_nearest = np.ones(len(queries), np.bool_)
    distances = np.empty(_BLOCK)
    for first in range(0, len(points.norm), _BLOCK):
        size = min(_BLOCK, len(points.norm) - first)
        for i, query in enumerate(queries):
            count = ancestors.starts[query + 1] - ancestors.starts[query]
            to_farthest = to_ancestors[i, count - 1]
            _fill_distances(points, query, first, size, distances)
            if not _any_within(distances, size, to_farthest):
                continue
            for offset in range(size):
                node = first + offset
                distance = distances[offset]
                if distance > to_farthest or node == query:
                    continue
                if not _row_holds(ancestors, query, node):
                    intruders[i, _first_not_below(to_ancestors[i], 0, count, distance)] += 1
                if distance <= to_parent[i]:
                    is_parent = _row_holds(parents, query, node)
                    is_descendant = _row_holds(ancestors, node, query)
                    if not is_parent and not is_descendant:
                        parent_nearest[i] = False
    return intruders, parent_nearest


@inline
def _fill_distances(points: Polar, query: int, first: int, size: int, out: np.ndarray) -> None:
    """Put D from a query to ``size`` nodes, from ``first`` on, at the start of ``out``. ``Polar`` has the formula.

    Equal points give equal values, however they are batched.
    """
    # An unsigned index needs no check for wrap-around, so these loops vectorise.
    start = np.uint64(first)
    count = np.uint64(size)
    direction = points.direction
    for i in range(count):
        out[i] = 0
    for axis in range(0, len(direction), 2):
        x = direction[axis, query]
        y = direction[axis + 1, query]
        for i in range(count):
            out[i] += (direction[axis, start + i] - x) ** 2 + (direction[axis + 1, start + i] - y) ** 2
    norm = points.norm[query]
    growth = points.growth[query]
    decay = points.decay[query]
    for i in range(count):
        angular = out[i] * points.norm[start + i] * norm
        radial = (points.growth[start + i] - growth) ** 2 * points.decay[start + i] * decay
        out[i] = angular + radial


@inline
def _any_within(values: np.ndarray, size: int, bound: float) -> bool:
    """Whether any of the first ``size`` values is at most ``bound``. Without an early exit, the loop vectorises."""
    count = 0
    for i in range(np.uint64(size)):
        if values[i] <= bound:
            count += 1
    return count > 0


@inline
def _first_not_below(values: np.ndarray, low: int, high: int, target: float) -> int:
    """By bisection, the first index in the sorted ``values[low:high]`` that holds ``target`` or more, else ``high``."""
    while low < high:
        middle = (low + high) // 2
        if values[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def _row_holds(rows: Rows, row: int, node: int) -> bool:
    """Whether ``node`` is in this row, which must be sorted."""
    end = rows.starts[row + 1]
    slot = _first_not_below(rows.nodes, rows.starts[row], end, node)
    return slot < end and rows.nodes[slot] == node
