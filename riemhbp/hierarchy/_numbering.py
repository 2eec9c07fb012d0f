"""From named pairs to sorted names, and edges between their positions."""

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy._closure import distinct
from riemhbp.hierarchy._names import as_name, checked_pair

_PLACES_PER_PAIR = 16  # a table of this size takes less memory than the names in a dictionary would
_Ends = tuple[tuple[str, ...], np.ndarray, np.ndarray]  # the names, and the positions of each link's child and parent


class IntegerLinks(Mapping[tuple[str, str], int]):
    """A reader's dictionary from each (child, parent) to its line, held as arrays because the names are integers."""

    def __init__(self, pairs: np.ndarray, lines: np.ndarray) -> None:
        self.pairs = pairs
        self.lines = lines

    def __len__(self) -> int:
        return len(self.pairs)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return ((str(child), str(parent)) for child, parent in self.pairs.tolist())

    def __getitem__(self, link: tuple[str, str]) -> int:
        return self._line_of[link]

    @cached_property
    def _line_of(self) -> dict[tuple[str, str], int]:
        return dict(zip(self, self.lines.tolist(), strict=True))


def numbered(pairs: Iterable[Any], nodes: Iterable[Any] | None) -> tuple[tuple[str, ...], np.ndarray]:
    """The sorted names, and the distinct (child, parent) edges between their positions, sorted too."""
    if isinstance(pairs, str | os.PathLike):
        raise InputError(f"Expected (child, parent) pairs, got {pairs!r}. For a file, use read_hierarchy.")
    if isinstance(pairs, IntegerLinks):
        pairs = pairs.pairs
    node_names = _checked_nodes(nodes)
    if not node_names and _are_small_integers(pairs):
        names, children, parents = _from_integers(np.asarray(pairs))
    else:
        names, children, parents = _from_names(pairs, node_names)
    if len(children) == 0:
        raise InputError("A hierarchy needs at least one link between two different nodes, got none.")

    # With one integer for each edge, one sort orders the edges and finds the repeats.
    keys = distinct(children * len(names) + parents)
    return names, np.stack(np.divmod(keys, len(names)), 1)


def _checked_nodes(nodes: Iterable[Any] | None) -> list[str]:
    if nodes is None:
        return []
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise InputError(f"nodes must be a list of names, got {nodes!r}.")
    return [as_name(node) for node in nodes]


def _from_names(pairs: Iterable[Any], nodes: list[str]) -> _Ends:
    child_names = []
    parent_names = []
    for pair in pairs:
        child, parent = checked_pair(pair)
        if child != parent:
            child_names.append(child)
            parent_names.append(parent)

    # A dictionary keeps the names in the order in which they came. That is often nearly sorted, which speeds the sort.
    names = tuple(sorted(dict.fromkeys(itertools.chain(child_names, parent_names, nodes))))
    position_of = {name: position for position, name in enumerate(names)}
    children = np.fromiter(map(position_of.__getitem__, child_names), np.int64, len(child_names))
    parents = np.fromiter(map(position_of.__getitem__, parent_names), np.int64, len(parent_names))
    return names, children, parents


def _are_small_integers(pairs: Iterable[Any]) -> bool:
    """Whether this is an array of pairs whose numbers can be places in a table."""
    if not isinstance(pairs, np.ndarray) or pairs.dtype.kind not in "iu" or pairs.shape[1:] != (2,):
        return False
    return bool(pairs.min(initial=0) >= 0 and pairs.max(initial=0) < _PLACES_PER_PAIR * len(pairs))


def _from_integers(pairs: np.ndarray) -> _Ends:
    """The result of ``_from_names``, by a table: a dictionary's look-ups slow down once it holds millions."""
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    numbers = distinct(pairs.ravel())
    by_text = numbers[np.argsort(numbers.astype(np.bytes_), kind="stable")]
    position_of = np.empty(int(pairs.max(initial=0)) + 1, np.int64)
    position_of[by_text] = np.arange(len(by_text))
    children, parents = position_of[pairs].T
    return tuple(map(str, by_text.tolist())), children, parents
