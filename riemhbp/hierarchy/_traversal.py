"""Walks over a directed graph that is held as rows: node i's neighbours are ``nodes[starts[i]:starts[i + 1]]``."""

from typing import NamedTuple

import numba
import numpy as np


class Rows(NamedTuple):
    starts: np.ndarray
    nodes: np.ndarray


def group(owners: np.ndarray, members: np.ndarray, count: int) -> Rows:
    """Each owner's members, in the order in which they came."""
    starts = np.concatenate([[0], np.bincount(owners, minlength=count).cumsum()])
    return Rows(starts, members[np.argsort(owners, kind="stable")].astype(np.int32))


def owners(rows: Rows) -> np.ndarray:
    """The row of each entry of ``rows.nodes``."""
    return np.repeat(np.arange(len(rows.starts) - 1, dtype=np.int32), np.diff(rows.starts))


@numba.njit(cache=True)
def path_lengths(before: Rows, after: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The shortest and the longest path to each node from one with nothing before it. -1 on and after a cycle."""
    waiting = np.diff(before.starts)
    shortest, longest = np.full(len(waiting), -1), np.full(len(waiting), -1)
    ready = list(np.flatnonzero(waiting == 0))
    while ready:
        node = ready.pop()
        earlier = before.nodes[before.starts[node] : before.starts[node + 1]]
        shortest[node] = shortest[earlier].min() + 1 if len(earlier) else 0
        longest[node] = longest[earlier].max() + 1 if len(earlier) else 0
        for later in after.nodes[after.starts[node] : after.starts[node + 1]]:
            waiting[later] -= 1
            if waiting[later] == 0:
                ready.append(np.int64(later))
    return shortest, longest


@numba.njit(cache=True)
def close(parents: Rows, level: np.ndarray, order: np.ndarray, limit: int) -> tuple[Rows, np.ndarray]:
    """Each node's sorted ancestors, and which entries of ``parents`` a longer path implies.

    ``order`` sorts the nodes by ``level``, the longest path from a root. Past ``limit`` pairs the rows are empty.
    """
    count = len(level)
    begin, size = np.zeros(count, np.int64), np.zeros(count, np.int64)
    seen_by, implied = np.full(count, -1), np.zeros(len(parents.nodes), np.bool_)
    found, end = np.empty(2 * count, np.int32), 0
    for node in order:
        if end + count > len(found):
            found = np.concatenate((found, found))
        begin[node], first = end, parents.starts[node]
        mine = parents.nodes[first : parents.starts[node + 1]]
        for slot in np.argsort(-level[mine]):  # deepest first, so a parent that was seen brings nothing new
            parent = mine[slot]
            implied[first + slot] = seen_by[parent] == node
            if not implied[first + slot]:
                found[end], end = parent, end + 1
                for ancestor in found[begin[parent] : begin[parent] + size[parent]]:
                    if seen_by[ancestor] != node:
                        seen_by[ancestor], found[end], end = node, ancestor, end + 1
        size[node] = end - begin[node]
        if end > limit:
            return Rows(np.zeros(count + 1, np.int64), found[:0]), implied
    starts, ancestors = np.zeros(count + 1, np.int64), np.empty(end, np.int32)
    for node in range(count):
        starts[node + 1] = starts[node] + size[node]
        ancestors[starts[node] : starts[node + 1]] = np.sort(found[begin[node] : begin[node] + size[node]])
    return Rows(starts, ancestors), implied
