"""Tables with one (child, parent) link a row, and tables with one node a row."""

import re
from collections import Counter
from typing import NamedTuple

from riemhbp._io.numbers import is_number
from riemhbp._io.table import TITLE_ROWS, Row, below_header
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading

_PARENT = re.compile(r"(parent|broader|hypernym|ancestor|super(?=\w))(.*)|target|to|dst|id2")
_CHILD = re.compile(r"(child|narrower|hyponym|descendant|sub(?=class|categ|type)).*|source|from|src|id1")
_NODES = ("node", "code", "term", "concept", "category", "class", "item")
_NODE = ("id", *(f"{node}id" for node in _NODES), "code", "name", *_NODES)  # a child, beside a parent
_LABEL = re.compile(rf"({'|'.join(_NODES)}|child|pref|display)?(name|label|title)")
_NO_PARENT = ("null", "none", "na", "n/a", "nan", "\\n", "-", "-1")  # unless a node has that id


class Header(NamedTuple):
    position: int
    child: int
    parent: int
    label: int | None
    of_nodes: bool  # each row is a node with its parent, as in `id,parent_id,name`


def find_header(rows: list[Row]) -> Header | None:
    for position, row in enumerate(rows[:TITLE_ROWS]):
        words = row.words()
        parents = [(column, match) for column, word in enumerate(words) if (match := _PARENT.fullmatch(word))]
        # `parent_id` comes before `parent_name`, and `parent` before a column such as `target`.
        for parent, match in sorted(parents, key=lambda found: (found[1][1] is None, found[1][2] != "id")):
            kind = match[2] or ""  # `parent_code` asks for `code`
            named = [word for word in words if _CHILD.fullmatch(word) and (word != "source" or not match[1])]
            alike = [word for word in named if word.endswith(kind)] + [kind] * bool(kind)
            if word := next((word for word in [*alike, *named, *_NODE] if word in words), None):
                labels = (column for column, other in enumerate(words) if other != word and _LABEL.fullmatch(other))
                return Header(position, words.index(word), parent, next(labels, None), word not in named)
    return None


def as_published(rows: list[Row], text: str) -> list[Row]:
    """Bare tab-separated pairs are made by programs, which need their names back exactly. EuroVoc has one that ends in
    a no-break space. Such a space stays, unless the name also occurs without it."""
    if "\xa0" not in text or any(len(row.cells) != 2 for row in rows) or find_header(rows):
        return rows
    spellings = {cell.strip(" ") for line in text.split("\n") if "\t" in line for cell in line.split("\t")}
    uses = Counter(map(str.strip, spellings))
    exact = {name.strip(): name for name in spellings if uses[name.strip()] == 1}
    return [Row(row.line, [cell and exact.get(cell, cell) for cell in row.cells]) for row in rows]


def read_table(where: str, rows: list[Row]) -> Reading:
    if not (header := find_header(rows)):
        return _without_header(where, rows)
    titles, body = rows[header.position], below_header(rows, header.position)
    columns = {"child": header.child, "parent": header.parent, "label": header.label}
    used = ", ".join(f"{role} in {titles.cells[column]!r}" for role, column in columns.items() if column is not None)
    reading = Reading(where, f"an edge list with the {used}")
    _check_title(reading, rows[: header.position], rows[header.position :])
    if header.label is not None:
        _add_labels(reading, body, header)
    entries = [(row.line, row.cell(header.child), row.cell(header.parent)) for row in body]
    _add_links(reading, _resolved(reading, entries) if header.of_nodes else entries)
    return reading


def _check_title(reading: Reading, above: list[Row], rest: list[Row]) -> None:
    """Rows above a header are a title, unless they link nodes of the hierarchy."""
    linking = [row for row in above if len(row.cells) > 1]
    names = {cell for row in rest for cell in row.cells if cell} if linking else set()
    for row in linking:
        if names.intersection(row.cells[:2]):
            raise InputError(
                f"{reading.at(rest[0].line)}: {', '.join(rest[0].cells)} looks like a header, but line {row.line} "
                "above it looks like a link. Make the first row a header such as child,parent."
            )


def _add_labels(reading: Reading, rows: list[Row], header: Header) -> None:
    for row in rows:
        name, label = row.cell(header.child), row.cell(header.label)
        if name and label and reading.labels.setdefault(name, label) != label and header.of_nodes:
            raise InputError(
                f"{reading.at(row.line)}: duplicate id {name!r}, for {reading.labels[name]!r} and for {label!r}."
            )


def _resolved(reading: Reading, entries: list[tuple[int, str, str]]) -> list[tuple[int, str, str]]:
    """Parents as ids. Databases and data frames write a missing parent in several ways, and 7 as 7.0."""
    ids = {child for _, child, _ in entries}
    absent = (*_NO_PARENT, "0") if reading.labels else _NO_PARENT

    def resolve(parent: str) -> str:
        whole = re.sub(r"^(-?\d+)[.,]0+$", r"\1", parent)
        return parent if parent in ids else whole if whole in ids else "" if whole.lower() in absent else parent

    entries = [(line, child, resolve(parent)) for line, child, parent in entries]
    lists_its_roots = any(not parent for _, _, parent in entries)
    for line, child, parent in entries:
        if lists_its_roots and child and parent and parent not in ids:
            raise InputError(f"{reading.at(line)}: the parent {parent!r} of {child!r} is an unknown node. Add its row.")
    return entries


def _add_links(reading: Reading, entries: list[tuple[int, str, str]]) -> None:
    for line, child, parent in entries:
        if child and parent:
            reading.links.setdefault((child, parent), line)
        elif child or parent:
            reading.declared.setdefault(child or parent, line)


def _without_header(where: str, rows: list[Row]) -> Reading:
    reading = Reading(where, "an edge list without a header, child first")
    width = sorted(len(row.cells) for row in rows)[len(rows) // 4] if rows else 0  # that most rows reach
    children = {row.cells[0] for row in rows}
    annotated = width > 2 and any(row.cell(1) in children for row in rows)
    for row in rows:
        if not all(is_number(cell) for cell in row.cells[width if annotated else 2 :] if cell):
            raise InputError(
                f"{reading.at(row.line)}: expected a child and a parent, got {len(row.cells)} columns "
                f"({', '.join(row.cells)[:200]}). Put a name that holds the separator in quotation marks, add a header "
                "that names child and parent, or pass the format 'levels'."
            )
    _add_links(reading, [(row.line, row.cell(0), row.cell(1)) for row in rows])
    reading.doubt_first_row(next(iter(reading.links.values()), 0), "call its columns child and parent")
    return reading
