"""The schedule of the default trainer."""

from collections.abc import Callable

import numpy as np

from riemhbp._runtime.threads import share, thread_pool
from riemhbp.hierarchy import Hierarchy
from riemhbp.retrieval._fast._descent import CRAMPED, ROOMY, accumulate, step
from riemhbp.retrieval._fast._layout import lay_out, levels
from riemhbp.retrieval._fast._mining import mine
from riemhbp.retrieval._fast._start import MOST_CRAMPED, start, subtree_sizes
from riemhbp.retrieval._fast._state import make_state, spatial_coordinates

EPOCHS = 400
_MINE_EVERY = 8
_SHIFTS = 4  # leaves under one parent are most nodes and need the least work, so they take turns
_ALL_TOGETHER = 0.1  # except in this last share of the epochs
_SLOWING = 2 / 3  # over this last share, the rates fall to zero
_SEVERAL_PARENTS = 6  # how much more such a query weighs
_NODES_PER_WORKER = 2000  # with fewer, handing work to a thread costs more than it saves


def train(
    hierarchy: Hierarchy, dim: int, epochs: int, seed: int, threads: int, advance: Callable[[str], None]
) -> np.ndarray:
    """The nodes' spatial coordinates on the unit hyperboloid."""
    (tree, number), spans = lay_out(hierarchy), levels(hierarchy)
    size, workers = subtree_sizes(tree, spans), min(threads, 1 + len(hierarchy) // _NODES_PER_WORKER)
    state, tuning = make_state(*start(tree, spans, size, dim, seed), workers), CRAMPED if dim <= MOST_CRAMPED else ROOMY
    # A misplaced node takes its subtree along, so it weighs more.
    weights = (np.sqrt(size[:-1]) * np.where(tree.several_parents, _SEVERAL_PARENTS, 1)).astype(np.float32)
    everyone, plain = np.arange(len(hierarchy), dtype=np.uint32), tree.leaf & ~tree.several_parents
    shifts = [everyone[~plain | (everyone % _SHIFTS == shift)] for shift in range(_SHIFTS)]
    with thread_pool(workers) as pool:
        for epoch in range(epochs):
            turn, since = divmod(epoch, _MINE_EVERY)
            if since == 0:
                share(pool, workers, mine, tree, state, everyone[~plain], turn, state.negatives.copy())
                share(pool, workers, mine, tree, state, everyone[plain], turn, state.negatives)
            left = 1 - epoch / epochs
            active = shifts[epoch % _SHIFTS] if left > _ALL_TOGETHER else everyone
            share(pool, workers, accumulate, tree, state, tuning, active, weights)
            share(pool, workers, step, tree, state, tuning, active, min(1.0, left / _SLOWING), state.log_gap.copy())
            advance("")
    return spatial_coordinates(state, dim)[number]
