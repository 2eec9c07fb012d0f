"""Nodes that are given by the names on their way down from a root. Both paths and levels give them so."""

from collections.abc import Iterable
from typing import NamedTuple

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading

_JOINT = " > "
_MOST_PARTS = 500  # each node on a trail is named by its whole path, so memory grows with the square of this


class Trail(NamedTuple):
    line: int
    names: list[str]  # from a root down
    id: str  # of the last node, or empty


def add_trails(reading: Reading, trails: Iterable[Trail], merge_names: bool) -> None:
    """A node's name is its id if it has one, and else its *key*.

    The key is the node's whole path or, with ``merge_names``, that path's last part. An id may come on a later line
    than the node's first mention, so the nodes are added by their keys first, and renamed at the end.
    """
    id_of_key: dict[str, str] = {}
    key_of_id: dict[str, str] = {}
    for trail in trails:
        key = _add_trail(reading, trail, merge_names)
        if not trail.id or not key:
            continue
        first_key = key_of_id.setdefault(trail.id, key)
        if first_key != key:
            raise InputError(f"{reading.at(trail.line)}: duplicate id {trail.id!r}, for {first_key!r} and {key!r}.")
        id_of_key.setdefault(key, trail.id)
    _rename_to_ids(reading, id_of_key)

    if merge_names:
        reading.how += "; one name is one node"
    else:
        reading.how += "; one name under two parents is two nodes"


def _add_trail(reading: Reading, trail: Trail, merge_names: bool) -> str:
    """Add the trail's nodes and links, and return its last node's key."""
    if len(trail.names) > _MOST_PARTS:
        raise InputError(
            f"{reading.at(trail.line)}: a path has {len(trail.names):,} parts, and the limit is {_MOST_PARTS}."
        )
    parent_key = ""
    for name in trail.names:
        key = name
        if parent_key and not merge_names:
            key = parent_key + _JOINT + name
        first_label = reading.labels.setdefault(key, name)
        if first_label != name:  # a name holds the joint
            raise InputError(f"{reading.at(trail.line)}: two different paths both read {key!r}. Rename one.")
        if parent_key:
            reading.links.setdefault((key, parent_key), trail.line)
        else:
            reading.declared.setdefault(key, trail.line)
        parent_key = key
    return parent_key


def _rename_to_ids(reading: Reading, id_of_key: dict[str, str]) -> None:
    keys_without_id = reading.labels.keys() - id_of_key.keys()
    clashes = keys_without_id.intersection(id_of_key.values())
    if clashes:
        raise InputError(f"{reading.where}: {min(clashes)!r} is one node's id and another's name. Rename one.")

    def name_of(key: str) -> str:
        return id_of_key.get(key, key)

    reading.links = {(name_of(child), name_of(parent)): line for (child, parent), line in reading.links.items()}
    reading.labels = {name_of(key): label for key, label in reading.labels.items()}
    reading.declared = {name_of(key): line for key, line in reading.declared.items()}
