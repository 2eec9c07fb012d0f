"""A hierarchy from the distances between classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy import Hierarchy


def class_tree(distances: np.ndarray, classes: Iterable[Any]) -> Hierarchy:
    """Average linkage. The groups are numbered in the order in which they form."""
    names, prefix = [str(name) for name in classes], "group "
    if len(set(names)) != len(names) or len(names) != len(distances) or len(names) < 2:
        raise InputError(
            f"Expected a distinct name for each of {len(distances)} classes, at least two; got {names[:10]}."
        )
    while any(name.startswith(prefix) for name in names):
        prefix = "_" + prefix
    merges = linkage(squareform(distances, checks=False), "average")[:, :2].astype(int)
    names += [f"{prefix}{step + 1}" for step in range(len(merges))]
    return Hierarchy(
        (names[member], names[len(distances) + step]) for step, pair in enumerate(merges) for member in pair
    )
