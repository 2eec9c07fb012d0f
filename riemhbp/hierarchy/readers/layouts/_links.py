"""From the cells of children and parents to links. A cell may list several names, or mark that it has none."""

import re
from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading
from riemhbp.hierarchy.readers._table import LIST_JOINT, Header, is_marker
from riemhbp.hierarchy.readers.layouts._evidence import LIST_SEPARATORS, as_flag

_WHOLE_NUMBER_WITH_DECIMALS = re.compile(r"^(-?\d+)[.,]0+$")
_MARKERS_THAT_NAME_NOTHING = ("NULL", "null", "\\N", "NaN", "#N/A", "<NA>")  # whereas NA may be North America


class Entry(NamedTuple):
    """One row's child and parent. Either may be blank."""

    line: int
    child: str
    parent: str


def with_parents_as_ids(entries: list[Entry], zero_is_none: bool, keep_na: bool) -> list[Entry]:
    """In a list of nodes: databases and data frames write a missing parent in several ways, and the parent 7 as 7.0."""
    ids = {entry.child for entry in entries}

    def as_id(parent: str) -> str:
        if parent in ids:
            return parent
        whole = _WHOLE_NUMBER_WITH_DECIMALS.sub(r"\1", parent)
        if whole in ids:
            return whole
        is_none = is_marker(whole) or whole in ("-1", "#") or (whole == "0" and zero_is_none)
        return "" if is_none and not keep_na else parent

    return [Entry(line, child, as_id(parent)) for line, child, parent in entries]


def without_markers(reading: Reading, entries: list[Entry], *, has_header: bool = True) -> list[Entry]:
    """In a list of links: ``NULL`` is no parent, and nor is ``NA`` or ``-1`` if no other root lacks a row.

    The programs that write ``NA`` also write a header. Without one it stays a name, since it may be North America.
    """
    parents = {entry.parent for entry in entries} - {""}
    unlisted = parents.difference(entry.child for entry in entries)
    markers = unlisted.intersection(_MARKERS_THAT_NAME_NOTHING)
    if len(parents) > len(unlisted) and all(is_marker(parent) or parent == "-1" for parent in unlisted):
        if has_header:
            markers = unlisted
        elif not markers and unlisted:
            reading.doubts.append(
                f"{reading.where}: the root {min(unlisted)!r} is read as a name, which --keep-na confirms. "
                "If it means that there is no parent, start the file with the titles child and parent."
            )
    if not markers:
        return entries

    first = next(entry for entry in entries if entry.parent in markers)
    reading.doubts.append(
        f"{reading.at(first.line)}: the parent {first.parent!r} is taken to mean none. If it is a name, pass --keep-na."
    )
    for line, child, parent in entries:
        if child and parent in markers:
            reading.keep(child, line)
    return [Entry(line, child, "" if parent in markers else parent) for line, child, parent in entries]


def with_parents_apart(reading: Reading, entries: list[Entry], separator: str | None) -> list[Entry]:
    """One entry for each parent that a cell lists. Unless ``separator`` is given, each part must be a known id."""
    cells = {entry.parent for entry in entries} - {""}
    children = {entry.child for entry in entries}
    parts_of = {}
    for cell in cells - children:
        parts = split_list(cell, separator, _Known(children, cells))
        if parts != [cell]:
            parts_of[cell] = parts
    if not parts_of:
        return entries

    used = next((sign for sign in LIST_SEPARATORS[1:3] if any(sign in cell for cell in parts_of)), None)
    apart = []
    for line, child, cell in entries:
        if used and used in cell and cell not in parts_of and cell not in children:
            raise InputError(
                f"{reading.at(line)}: {cell!r} lists a parent that has no row. "
                f"Add its row. To take every part for a parent even so, pass --separator '{used}'."
            )
        apart += [Entry(line, child, parent) for parent in parts_of.get(cell, [cell]) or [""]]
    return apart


@dataclass
class _Known:
    """The names that may be part of a list: ids, parents that stand alone elsewhere, and any address on the web."""

    ids: set[str]
    whole_cells: set[str]

    def __contains__(self, name: object) -> bool:
        return name in self.ids or name in self.whole_cells or bool(re.fullmatch(r"https?://\S+", str(name)))


def split_list(cell: str, separator: str | None, known: Container[str]) -> list[str]:
    """The names in a cell, which may be a list as Python or JSON prints it."""
    if LIST_JOINT in cell or separator is not None:
        return _parts(cell.replace(LIST_JOINT, separator or LIST_JOINT), separator or LIST_JOINT)
    if cell.startswith("[") and cell.endswith("]"):
        parts = [part.strip("'\"") for part in _parts(cell[1:-1], ",")]
        if all(part in known for part in parts):
            return parts
    for sign in LIST_SEPARATORS[1:]:
        parts = _parts(cell, sign)
        are_words_of_a_name = sign == " " and not all(re.search(r"\w.*\d|://", part[:100]) for part in parts)
        if len(parts) > 1 and all(part in known for part in parts) and not are_words_of_a_name:
            return parts
    return [cell]


def _parts(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]


def add_links(reading: Reading, entries: list[Entry]) -> None:
    for line, child, parent in entries:
        if child and parent:
            reading.links.setdefault((child, parent), line)
        elif child or parent:
            reading.declared.setdefault(child or parent, line)


def doubt_paths_as_parents(reading: Reading, header: Header, child: int, parent: int) -> None:
    """A parent such as ``Tools > Saws`` is a name like any other if it has a row of its own."""
    unlisted = set(header.values(parent)).difference(header.values(child))
    paths = {name for name in unlisted if " > " in name}
    if paths:
        row = next(row for row in header.body if row.cell(parent) in paths)
        reading.doubts.append(
            f"{reading.at(row.line)}: the parent {row.cell(parent)!r} was read as one name. "
            f"If it is a path, pass --levels {as_flag(header, parent, child)} --separator '>'."
        )
