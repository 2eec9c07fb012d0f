"""Tree distances between a taxonomy's classes.

    distance(a, b) = the least, over the nodes that are at or above both, of links(a, node) + links(b, node)

Separate roots count as siblings. So classes without a common ancestor are depth(a) + depth(b) + 2 apart.
``steps`` is the matrix that ``_class_paths.py`` describes, and ``depth`` holds each class's depth.
"""

import itertools
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_BETWEEN_ROOTS = 2  # up to an imagined common parent, and down again


def distance_matrix(steps: "csc_array", depth: np.ndarray) -> np.ndarray:
    """The distances between all classes, ``(classes, classes)``."""
    distances = np.full((len(depth), len(depth)), np.inf)
    for start, end in itertools.pairwise(steps.indptr):  # each node's column
        classes_below = steps.indices[start:end]
        links = steps.data[start:end] - 1
        block = np.ix_(classes_below, classes_below)
        distances[block] = np.minimum(distances[block], links[:, None] + links)
    across_roots = depth[:, None] + (depth + _BETWEEN_ROOTS)
    return np.where(np.isfinite(distances), distances, across_roots)


def pair_distances(steps: "csc_array", depth: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The distance from each class in ``first`` to the class at the same place in ``second``."""
    by_class = steps.tocsr()
    first_steps = by_class[first]
    second_steps = by_class[second]
    is_common = first_steps.astype(bool) * second_steps.astype(bool)
    through_common = ((first_steps + second_steps) * is_common).tocoo()
    links = through_common.data - 2  # each of the two entries is 1 + its links

    distances = np.full(len(first), np.inf)
    np.minimum.at(distances, through_common.row, links)
    across_roots = depth[first] + depth[second] + _BETWEEN_ROOTS
    return np.where(np.isfinite(distances), distances, across_roots)


def nearest_classes(steps: "csc_array", count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each class's ``count`` nearest others under a common ancestor, and their distances, both ``(classes, count)``.

    Where a class has too few such relatives, the remaining distances are infinite.
    """
    # Through any one ancestor, only the classes highest under it can be nearest. One of them may be the class itself.
    highest, links_down = _highest_classes(steps, count + 1)

    class_count = steps.shape[0]
    relatives = np.zeros((class_count, count), np.int64)
    distances = np.full((class_count, count), np.inf)
    by_class = steps.tocsr()
    for class_number, (start, end) in enumerate(itertools.pairwise(by_class.indptr)):
        ancestors = by_class.indices[start:end]
        links_up = by_class.data[start:end] - 1
        candidates = highest[ancestors].ravel()
        path_lengths = (links_up[:, None] + links_down[ancestors]).ravel()

        shortest_first = np.argsort(path_lengths, kind="stable")
        shortest_first = shortest_first[candidates[shortest_first] != class_number]
        # A candidate occurs once for each common ancestor, and its first occurrence has its distance.
        _, first_occurrences = np.unique(candidates[shortest_first], return_index=True)
        nearest = shortest_first[np.sort(first_occurrences)[:count]]
        relatives[class_number, : len(nearest)] = candidates[nearest]
        distances[class_number, : len(nearest)] = path_lengths[nearest]
    return relatives, distances


def _highest_classes(steps: "csc_array", count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the ``count`` classes that lie highest at or below it, and the links down to them.

    Both are ``(nodes, count)``. Where a node has too few classes, the remaining links are infinite.
    """
    entries = steps.tocoo()
    order = np.lexsort((entries.data, entries.col))  # by node, and then by steps
    rank_in_node = np.arange(len(order)) - steps.indptr[entries.col[order]]
    is_kept = rank_in_node < count
    kept = order[is_kept]
    places = (entries.col[kept], rank_in_node[is_kept])

    node_count = steps.shape[1]
    classes = np.zeros((node_count, count), np.int64)
    classes[places] = entries.row[kept]
    links = np.full((node_count, count), np.inf)
    links[places] = entries.data[kept] - 1
    return classes, links
