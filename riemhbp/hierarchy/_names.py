"""Checks on the names and labels that a user gives to nodes."""

import numbers
from collections.abc import Mapping
from typing import Any

from riemhbp._runtime.errors import InputError


def as_name(value: object) -> str:
    """A node's name: text as it is, or a whole number as its text."""
    if isinstance(value, str) and value:
        return str(value)
    if isinstance(value, numbers.Integral):
        return str(value)
    raise InputError(f"A node's name must be non-empty text or a whole number, got {value!r}.")


def checked_pair(pair: Any) -> tuple[str, str]:
    """The names in a (child, parent) pair."""
    if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) != 2:
        raise InputError(f"Expected a (child, parent) pair, got {pair!r}.")
    child, parent = pair
    return as_name(child), as_name(parent)


def checked_labels(labels: Mapping[Any, Any] | None) -> dict[str, str]:
    """Labels by their nodes' names. As in a pair, a whole number stands for its text."""
    if labels is None:
        return {}
    if not hasattr(labels, "items"):
        raise InputError(f"labels must be a dictionary from names to labels, got {type(labels).__name__}.")
    by_name: dict[str, str] = {}
    for key, value in labels.items():
        name = as_name(key)
        label = str(value)
        if by_name.setdefault(name, label) != label:
            raise InputError(f"The node {name!r} is given two labels, {by_name[name]!r} and {label!r}.")
    return by_name
