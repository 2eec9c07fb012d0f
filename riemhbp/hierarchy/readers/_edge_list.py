"""Tables with one (child, parent) link a row."""

import os
import re
import warnings
from collections import Counter
from pathlib import Path

from riemhbp._errors import InputError
from riemhbp._table import Row, read_rows
from riemhbp.hierarchy._hierarchy import CycleError, Hierarchy

_PARENT = re.compile(r"(parent|broader|hypernym|ancestor|super(?=\w))(.*)|target|to|dst|id2")
_CHILD = re.compile(r"(child|narrower|hyponym|descendant|sub(?=class|categ|type)).*|source|from|src|id1")
_NODE = ("id", "node", "name", "code", "term", "concept", "category", "class", "item")  # a child, beside a parent
_TITLE_ROWS = 20


def read_hierarchy(path: str | os.PathLike[str]) -> Hierarchy:
    """Read a UTF-8 edge list: one child and its parent a row, direct or transitively closed.

    Tabs, commas, semicolons, bars or spaces separate the columns. With a header such as ``parent,child``, the columns
    may come in any order, among others, and under a title. Without one the child comes first, and only numbers, which
    are ignored, may follow the parent. Names stay exactly as written, less the spaces around them.
    """
    file = Path(path)
    rows = read_rows(file)
    for position, row in enumerate(rows[:_TITLE_ROWS]):
        if columns := _header(row):
            _check_title(file, rows[:position], rows[position:])
            body = [later for later in rows[position + 1 :] if later.cells != row.cells]
            links = _links(file, body, *columns)
            break
    else:
        links = _links_without_header(file, rows)
    try:
        return Hierarchy(links)
    except CycleError as error:
        line = max(links[pair] for pair in zip(error.path, error.path[1:], strict=False))
        raise InputError(f"{file}, line {line}: {error}") from error
    except InputError as error:
        raise InputError(f"{file}: {error}") from error


def _header(row: Row) -> tuple[int, int] | None:
    """The child's and the parent's column, if the row names them."""
    words = [re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells]
    for parent, match in enumerate(map(_PARENT.fullmatch, words)):
        if match:
            kind = match[2] or ""  # `parent_code` asks for `code`
            named = [word for word in words if _CHILD.fullmatch(word)]
            alike = [word for word in named if word.endswith(kind)] + [kind] * bool(kind)
            for word in [*alike, *named, *_NODE, *(f"{node}id" for node in _NODE)]:
                if word in words:
                    return words.index(word), parent
    return None


def _check_title(file: Path, above: list[Row], rest: list[Row]) -> None:
    """Rows above a header are a title, unless they link nodes of the hierarchy."""
    linking = [row for row in above if len(row.cells) > 1]
    names = {cell for row in rest for cell in row.cells} if linking else set()
    for row in linking:
        if names.intersection(row.cells[:2]):
            raise InputError(
                f"{file}, line {rest[0].line}: {', '.join(rest[0].cells)} looks like a header, but line {row.line} "
                "above it looks like a link. Make the first row a header such as child,parent."
            )


def _links(file: Path, rows: list[Row], child: int, parent: int) -> dict[tuple[str, str], int]:
    """Each link with its line. A row with one name declares a root."""
    links: dict[tuple[str, str], int] = {}
    alone: dict[str, int] = {}
    for line, cells in rows:
        lower, upper = (cells[column] if column < len(cells) else "" for column in (child, parent))
        if lower and upper:
            links.setdefault((lower, upper), line)
        elif lower or upper:
            alone.setdefault(lower or upper, line)
    if alone and links and (unlinked := alone.keys() - {name for link in links for name in link}):
        first = min(unlinked, key=alone.__getitem__)
        more = f", as are {len(unlinked) - 1} more" if len(unlinked) > 1 else ""
        warnings.warn(f"{file}, line {alone[first]}: {first!r} has no link and is left out{more}.", stacklevel=3)
    return links


def _links_without_header(file: Path, rows: list[Row]) -> dict[tuple[str, str], int]:
    for line, cells in rows:
        if not all(re.fullmatch(r"[-+]?[\d.,]*(e[-+]?\d+)?", cell, re.IGNORECASE) for cell in cells[2:]):
            raise InputError(
                f"{file}, line {line}: expected a child and a parent, got {len(cells)} columns ({', '.join(cells)}). "
                "Put a name that holds the separator in quotation marks, or add a header that names child and parent."
            )
    links = _links(file, rows, 0, 1)
    uses = Counter(name for link in links for name in link)
    apart = [link for link in links if uses[link[0]] == uses[link[1]] == 1]
    if len(links) > 2 and apart == [next(iter(links))]:
        warnings.warn(
            f"{file}, line {links[apart[0]]}: {apart[0]} was read as a link, but touches no other. "
            "If it is a header, call its columns child and parent.",
            stacklevel=3,
        )
    return links
