"""Batches of (node, ancestor) pairs, each with its negatives."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from riemhbp._runtime.kernels import borrowing_kernel
from riemhbp.hierarchy import Hierarchy
from riemhbp.hierarchy._internal import Rows, structure


def batches(tree: Hierarchy, batch_size: int, negatives: int, generator: np.random.Generator) -> Iterator[Tensor]:
    """One epoch. Each row holds a node, one of its ancestors, and uniform draws from its non-ancestors."""
    ancestors = structure(tree).ancestors
    pairs = tree.closure()
    non_ancestor_count = len(tree) - 1 - np.diff(ancestors.starts)
    useful = np.flatnonzero(non_ancestor_count[pairs[:, 0]])  # without a non-ancestor, no rank can be wrong
    order = generator.permutation(useful)
    for first in range(0, len(order), batch_size):
        batch = pairs[order[first : first + batch_size]]
        queries = batch[:, 0].copy()
        uniform = generator.random((len(batch), negatives))
        draws = (uniform * non_ancestor_count[queries, None]).astype(np.int64)
        _skip_relatives(ancestors, queries, draws)
        yield torch.from_numpy(np.hstack([batch, draws]))


@borrowing_kernel
def _skip_relatives(ancestors: Rows, queries: np.ndarray, draws: np.ndarray) -> None:
    """Turn each draw k into the k-th node that is neither its row's query nor one of that query's ancestors.

    It goes through those relatives in rising order. Each moves the draws at or above it up by one.
    """
    for row in range(len(queries)):
        query = queries[row]
        slot = ancestors.starts[query]
        end = ancestors.starts[query + 1]
        query_is_due = True
        while query_is_due or slot < end:
            if query_is_due and (slot == end or query < ancestors.nodes[slot]):
                relative = query
                query_is_due = False
            else:
                relative = ancestors.nodes[slot]
                slot += 1
            for column in range(draws.shape[1]):
                draw = draws[row, column]
                draws[row, column] = draw + 1 if draw >= relative else draw
