"""Nodes that are given by the names on their way down from a root."""

from collections.abc import Iterable
from typing import NamedTuple

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading

JOINT = " > "
_DEEPEST = 500


class Trail(NamedTuple):
    line: int
    names: list[str]
    id: str  # of the last, or empty


def add_trails(reading: Reading, trails: Iterable[Trail], merge_names: bool) -> Reading:
    """A node's name is its id if it has one, or else its whole path; with ``merge_names``, its last part."""
    ids: dict[str, str] = {}
    owners: dict[str, str] = {}
    for line, names, given_id in trails:
        if len(names) > _DEEPEST:
            raise InputError(f"{reading.at(line)}: a path has {len(names):,} parts, and the limit is {_DEEPEST}.")
        above = ""
        for name in names:
            key = above + JOINT + name if above and not merge_names else name
            if reading.labels.setdefault(key, name) != name:
                raise InputError(f"{reading.at(line)}: two different paths both read {key!r}. Rename one.")
            if above:
                reading.links.setdefault((key, above), line)
            else:
                reading.declared.setdefault(key, line)
            above = key
        if given_id and above:
            if owners.setdefault(given_id, above) != above:
                raise InputError(
                    f"{reading.at(line)}: duplicate id {given_id!r}, for {owners[given_id]!r} and {above!r}."
                )
            ids.setdefault(above, given_id)
    if clash := {name for key, name in ids.items() if name != key} & (reading.labels.keys() - ids.keys()):
        raise InputError(f"{reading.where}: {min(clash)!r} is one node's id and another's name. Rename one.")
    reading.links = {(ids.get(low, low), ids.get(high, high)): line for (low, high), line in reading.links.items()}
    reading.labels = {ids.get(key, key): label for key, label in reading.labels.items()}
    reading.declared = {ids.get(key, key): line for key, line in reading.declared.items()}
    reading.how += "; one name is one node" if merge_names else "; one name under two parents is two nodes"
    return reading
