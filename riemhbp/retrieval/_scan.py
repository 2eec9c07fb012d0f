"""Exact scans of queries against every node, in float64 and in blocks that stay in the cache."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from riemhbp._runtime.kernels import inline, kernel
from riemhbp.hierarchy._internal import Rows
from riemhbp.manifolds._internal import Geometry

_BLOCK = 256


class Polar(NamedTuple):
    """Points in a form where D(q, v) = |a_q - a_v|² n_q n_v + (g_q - g_v)² k_q k_v, so that nothing cancels."""

    a: np.ndarray  # (axes, nodes), with zeros up to an even number of axes
    n: np.ndarray
    g: np.ndarray
    k: np.ndarray


def polar(manifold: Geometry, points: Tensor) -> Polar:
    spatial, root_c = manifold._spatial(points).numpy(), manifold.c.item() ** 0.5
    axes, norm = np.pad(spatial.T, ((0, spatial.shape[1] % 2), (0, 0))), np.linalg.norm(spatial, axis=1)
    if root_c == 0:
        return Polar(axes.copy(), np.ones_like(norm), np.zeros_like(norm), np.zeros_like(norm))
    radius = np.arcsinh(root_c * norm)
    return Polar((axes / np.where(norm > 0, norm, 1)).copy(), norm, np.expm1(radius) / root_c, np.exp(-radius))


@inline
def _distances(points: Polar, query: int, first: int, size: int, out: np.ndarray) -> None:
    """D from a query to ``size`` nodes from ``first`` on. Equal points give equal values, however they are batched."""
    a, start = points.a, np.uint64(first)  # an unsigned index needs no check for wrap-around, so the loops vectorise
    for i in range(np.uint64(size)):
        out[i] = 0
    for axis in range(0, len(a), 2):
        x, y = a[axis, query], a[axis + 1, query]
        for i in range(np.uint64(size)):
            out[i] += (a[axis, start + i] - x) ** 2 + (a[axis + 1, start + i] - y) ** 2
    n, g, k = points.n[query], points.g[query], points.k[query]
    for i in range(np.uint64(size)):
        out[i] = out[i] * points.n[start + i] * n + (points.g[start + i] - g) ** 2 * points.k[start + i] * k


@inline
def _any_within(values: np.ndarray, size: int, bound: float) -> bool:
    count = 0
    for i in range(np.uint64(size)):
        count += values[i] <= bound
    return count > 0


@inline
def _first_not_below(values: np.ndarray, low: int, high: int, target: float) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < target else (low, middle)
    return low


@inline
def _holds(rows: Rows, row: int, node: int) -> bool:
    slot = _first_not_below(rows.nodes, rows.starts[row], rows.starts[row + 1], node)
    return slot < rows.starts[row + 1] and rows.nodes[slot] == node


@kernel
def _row_distances(points: Polar, rows: Rows, queries: np.ndarray, width: int) -> np.ndarray:
    """D from each query to the nodes of its row, padded with infinity."""
    found, one = np.full((len(queries), width), np.inf), np.empty(1)
    for i, query in enumerate(queries):
        for slot in range(rows.starts[query], rows.starts[query + 1]):
            _distances(points, query, rows.nodes[slot], 1, one)
            found[i, slot - rows.starts[query]] = one[0]
    return found


@kernel
def _intruders(
    points: Polar, ancestors: Rows, parents: Rows, queries: np.ndarray, wanted: np.ndarray, to_parent: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many non-ancestors come just before each ancestor, and whether a stranger comes before the parents."""
    intruders, beaten, block = np.zeros(wanted.shape), np.zeros(len(queries)), np.empty(_BLOCK)
    for first in range(0, len(points.n), _BLOCK):
        size = min(_BLOCK, len(points.n) - first)
        for i, query in enumerate(queries):
            count = ancestors.starts[query + 1] - ancestors.starts[query]
            _distances(points, query, first, size, block)
            for offset in range(size * _any_within(block, size, wanted[i, count - 1])):
                node, distance = first + offset, block[offset]
                if distance > wanted[i, count - 1] or node == query:
                    continue
                if not _holds(ancestors, query, node):
                    intruders[i, _first_not_below(wanted[i], 0, count, distance)] += 1
                if distance <= to_parent[i] and not (_holds(parents, query, node) or _holds(ancestors, node, query)):
                    beaten[i] = 1
    return intruders, beaten


def ranks(points: Polar, ancestors: Rows, parents: Rows, queries: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each query: the sum of its ancestors' ranks, its average precision, and whether a parent is nearest."""
    counts = ancestors.starts[queries + 1] - ancestors.starts[queries]
    wanted = np.sort(_row_distances(points, ancestors, queries, counts.max()))
    to_parent = _row_distances(points, parents, queries, counts.max()).min(1)
    intruders, beaten = _intruders(points, ancestors, parents, queries, wanted, to_parent)
    before, found = intruders.cumsum(1), np.arange(1, counts.max() + 1)
    real = found <= counts[:, None]
    return (before + 1).sum(1, where=real), (found / (found + before)).sum(1, where=real) / counts, beaten == 0


@kernel
def neighbours(points: Polar, k: int, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each query's ``k`` nearest other nodes and D to them, nearest first. Past the last node, D is infinite."""
    nodes, distances = np.zeros((len(queries), k), np.int64), np.full((len(queries), k), np.inf)
    block = np.empty(_BLOCK)
    for first in range(0, len(points.n), _BLOCK):
        size = min(_BLOCK, len(points.n) - first)
        for i, query in enumerate(queries):
            _distances(points, query, first, size, block)
            for offset in range(size * _any_within(block, size, distances[i, -1])):
                if block[offset] < distances[i, -1] and first + offset != query:
                    slot = k - 1
                    while slot and distances[i, slot - 1] > block[offset]:
                        nodes[i, slot], distances[i, slot] = nodes[i, slot - 1], distances[i, slot - 1]
                        slot -= 1
                    nodes[i, slot], distances[i, slot] = first + offset, block[offset]
    return nodes, distances
