"""A hierarchy from the distances between classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy import Hierarchy

_NAMES_SHOWN = 10  # in an error


def class_tree(distances: np.ndarray, classes: Iterable[Any]) -> Hierarchy:
    """A binary tree by average linkage of a square matrix. The groups are numbered in the order in which they form."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    names = [str(name) for name in classes]
    count = len(distances)
    if len(names) != count or len(set(names)) != count or count < 2:
        raise InputError(
            f"Expected a distinct name for each of {count} classes, at least two; got {names[:_NAMES_SHOWN]}."
        )
    prefix = _group_prefix(names)
    merges = linkage(squareform(distances, checks=False), "average")
    merged_pairs = merges[:, :2].astype(int)
    links = []
    for number, (first, second) in enumerate(merged_pairs, start=1):
        group = f"{prefix}{number}"
        links.append((names[first], group))
        links.append((names[second], group))
        names.append(group)  # scipy numbers each new group after the classes and the earlier groups
    return Hierarchy(links)


def _group_prefix(names: list[str]) -> str:
    """A start for the groups' names that no class's name has."""
    prefix = "group "
    while any(name.startswith(prefix) for name in names):
        prefix = "_" + prefix
    return prefix
