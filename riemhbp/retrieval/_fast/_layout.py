"""A hierarchy renumbered for the kernels: breadth first along a spanning forest, so that siblings are adjacent.

Node numbers are unsigned, which spares numba a check for wrap-around at every use.
"""

from typing import NamedTuple

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.kernels import kernel
from riemhbp.hierarchy import Hierarchy
from riemhbp.hierarchy._internal import Rows, group, owners

MOST_ANCESTORS = 2**16 - 1


class Layout(NamedTuple):
    """Each node hangs from its deepest parent, and the roots from a virtual node that is numbered last."""

    parent: np.ndarray
    first_child: np.ndarray
    children: np.ndarray  # how many nodes hang from each
    inner_children: np.ndarray  # how many of those, which come first, are no leaves
    leaf: np.ndarray  # has no descendant at all
    several_parents: np.ndarray
    starts: np.ndarray  # each node's row in the next three
    ancestors: np.ndarray
    below: np.ndarray  # the place in the row of the ancestor that comes just before this one on the shortest way up
    hops: np.ndarray  # how many come before it on that way
    most_ancestors: int


def lay_out(tree: Hierarchy) -> tuple[Layout, np.ndarray]:
    """The layout, and the number in it of each of the hierarchy's nodes."""
    if (most := np.diff(tree._ancestors.starts).max()) > MOST_ANCESTORS:
        raise InputError(
            f"A node has {most:,} ancestors, and the fast method's limit is {MOST_ANCESTORS:,}. "
            "Check that each link names the child first."
        )
    count, level, leaf = len(tree), tree._level, np.diff(tree._children.starts) == 0
    parent = np.full(count, count)
    np.minimum.at(parent, *tree.edges[level[tree.edges[:, 0]] == level[tree.edges[:, 1]] + 1].T)
    number, by_level = np.full(count + 1, count), np.argsort(level, kind="stable")
    for span in levels(tree):
        members = by_level[span]
        number[members[np.lexsort((leaf[members], number[parent[members]]))]] = np.arange(span.start, span.stop)
    order = np.argsort(number[:-1])
    parent, leaf = number[parent[order]], leaf[order]
    children, inner_children = (np.bincount(hanging, minlength=count + 1) for hanging in (parent, parent[~leaf]))
    first_child = np.append(children[-1] + children[:-1].cumsum() - children[:-1], 0)
    ancestors, parents = _renumbered(tree._ancestors, number), _renumbered(tree._parents, number)
    arrays = (parent, first_child, children, inner_children, leaf, np.diff(parents.starts) > 1, *ancestors)
    unsigned = (array if array.dtype == bool else array.astype(np.uint32) for array in arrays)
    return Layout._make([*unsigned, *_routes(ancestors, parents), int(np.diff(ancestors.starts).max())]), number[:-1]


def _renumbered(rows: Rows, number: np.ndarray) -> Rows:
    """Each row comes out in falling order, which puts a child before its parents."""
    count = len(number) - 1
    codes = np.sort(number[owners(rows)] * count + (count - 1 - number[rows.nodes]))
    return group(codes // count, count - 1 - codes % count, count)


def levels(tree: Hierarchy) -> list[slice]:
    """The numbers of the roots, of the nodes that hang from them, and so on."""
    ends = np.bincount(tree._level).cumsum().tolist()
    return list(map(slice, [0, *ends], ends))


@kernel
def _routes(ancestors: Rows, parents: Rows) -> tuple[np.ndarray, np.ndarray]:
    """``Layout.below`` and ``Layout.hops``."""
    below, hops = np.empty(len(ancestors.nodes), np.uint16), np.empty(len(ancestors.nodes), np.uint16)
    place = np.empty(len(ancestors.starts), np.int64)
    for node in range(len(ancestors.starts) - 1):
        first, last = ancestors.starts[node], ancestors.starts[node + 1]
        for slot in range(first, last):
            place[ancestors.nodes[slot]], below[slot], hops[slot] = slot, slot - first, MOST_ANCESTORS
        for link in range(parents.starts[node], parents.starts[node + 1]):
            hops[place[parents.nodes[link]]] = 0
        for slot in range(first, last):
            ancestor = ancestors.nodes[slot]
            for link in range(parents.starts[ancestor], parents.starts[ancestor + 1]):
                above = place[parents.nodes[link]]
                if hops[slot] + 1 < hops[above]:
                    below[above], hops[above] = slot - first, hops[slot] + 1
    return below, hops
