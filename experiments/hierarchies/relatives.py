"""Which nodes a ranking leaves out."""

import numpy as np


def unrelated(closure: np.ndarray, node: int, node_count: int) -> np.ndarray:
    """A mask of the nodes that are not ``node``, one of its ancestors or one of its descendants.

    ``closure`` holds every pair of a node and an ancestor, as ``Hierarchy.closure`` gives them.
    """
    descendants, ancestors = closure.T
    mask = np.ones(node_count, bool)
    mask[node] = False
    mask[ancestors[descendants == node]] = False
    mask[descendants[ancestors == node]] = False
    return mask
