"""Hard negatives in linear time.

Caps nest, so a node that intrudes on a query hangs from an ancestor of the query or from another near node. A beam
search opens those nodes only. It starts from the negatives that the query already has, so what one round misses a
later one can add.
"""

from typing import Any

import numpy as np
from numpy import float32

from riemhbp._runtime.kernels import kernel
from riemhbp._runtime.vectors import load
from riemhbp.retrieval._fast._layout import Layout
from riemhbp.retrieval._fast._state import BLOCK, NEGATIVES, State, score

_ONE = np.uint64(1)
_WINDOW = 256  # of a larger family, each round looks at this many
_REACH = float32(4)  # a node whose score is this many times the farthest ancestor's is no threat
_FAR = float32(1e9)


@kernel
def mine(
    worker: int, workers: int, tree: Layout, state: State, queries: np.ndarray, turn: int, known: np.ndarray
) -> None:
    """Refresh the queries' negatives. ``known`` holds their old ones and their parents', safe from other workers."""
    points, sharpness, virtual = state.points, state.sharpness, len(tree.parent)
    seen_by = np.full(virtual + 1, virtual, np.uint32)
    scores, beam, opened = np.empty(NEGATIVES, float32), np.empty(NEGATIVES, np.uint32), np.empty(NEGATIVES, np.bool_)

    # These are closures because numba counts references to the arrays passed to a function, at ten times the cost.
    def offer(query: int, here: Any, node: int) -> None:
        value, slot = score(points, sharpness, here, node), np.uint64(NEGATIVES - 1)
        if value < scores[slot] and seen_by[node] != query:
            seen_by[node] = query
            while slot > 0 and scores[slot - _ONE] > value:
                scores[slot], beam[slot], opened[slot] = scores[slot - _ONE], beam[slot - _ONE], opened[slot - _ONE]
                slot -= _ONE
            scores[slot], beam[slot], opened[slot] = value, node, False

    def offer_children(query: int, here: Any, owner: int, size: int) -> None:
        start: Any = np.int64(tree.first_child[owner])
        if size > _WINDOW:
            start += min((np.int64(query) + turn) % -(-np.int64(size) // _WINDOW) * _WINDOW, size - _WINDOW)
        for child in range(np.uint64(start), np.uint64(start + min(size, _WINDOW))):
            offer(query, here, child)

    for block in range(worker * BLOCK, len(queries), workers * BLOCK):
        for position in range(block, min(block + BLOCK, len(queries))):
            query = queries[position]
            here, parent, farthest = load(points, query), tree.parent[query], float32(0)
            seen_by[query] = query
            for slot in range(tree.starts[query], tree.starts[query + 1]):
                seen_by[tree.ancestors[slot]] = query
                farthest = max(farthest, score(points, sharpness, here, tree.ancestors[slot]))
            if parent == virtual:  # a root is no query, but its leaves take their negatives from it
                parent, farthest = query, _FAR
            for i in range(NEGATIVES):
                scores[i], beam[i], opened[i] = _REACH * farthest, virtual, True
            for source in (query, parent):
                for i in range(NEGATIVES):
                    offer(query, here, known[source, i])
            # Leaves are so narrow that they matter only to their parent and siblings. And a leaf under one parent lies
            # so near to it that it needs no search of its own.
            for owner in (query, parent):
                offer_children(query, here, owner, tree.children[owner])
            if not tree.leaf[query] or tree.several_parents[query]:
                offer_children(query, here, virtual, tree.inner_children[virtual])
                for slot in range(tree.starts[query], tree.starts[query + 1]):
                    if tree.ancestors[slot] != parent:
                        offer_children(query, here, tree.ancestors[slot], tree.inner_children[tree.ancestors[slot]])
                best = 0
                while best < NEGATIVES:
                    if opened[best]:
                        best += 1
                    else:
                        opened[best] = True
                        offer_children(query, here, beam[best], tree.inner_children[beam[best]])
                        best = 0
            for i in range(NEGATIVES):
                state.negatives[query, i] = beam[i]
