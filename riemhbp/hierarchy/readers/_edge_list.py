"""Tables with one (child, parent) link a row, and tables with one node a row."""

import re
from collections import Counter
from typing import NamedTuple

from riemhbp._io.numbers import is_number
from riemhbp._io.table import TITLE_ROWS, Row, below_header
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading, TableReader

# Column titles, as `Row.words` spells them: in lower case, and without spaces or underscores.
_PARENT_TITLE = re.compile(r"(?P<role>parent|broader|hypernym|ancestor|super(?=\w))(?P<ending>.*)|target|to|dst|id2")
_CHILD_TITLE = re.compile(r"(child|narrower|hyponym|descendant|sub(?=class|categ|type)).*|source|from|src|id1")
_WORDS_FOR_NODE = ("node", "code", "term", "concept", "category", "class", "item")
_NODE_TITLES = ("id", *(f"{word}id" for word in _WORDS_FOR_NODE), "code", "name", *_WORDS_FOR_NODE)  # the best first
_LABEL_TITLE = re.compile(rf"({'|'.join(_WORDS_FOR_NODE)}|child|pref|display)?(name|label|title)")

_NO_PARENT = ("null", "none", "na", "n/a", "nan", "\\n", "-", "-1")  # unless a node has that id
_WHOLE_NUMBER_WITH_DECIMALS = re.compile(r"^(-?\d+)[.,]0+$")
_NO_BREAK_SPACE = "\xa0"
_LONGEST_QUOTE = 200  # characters of a row in a message


class Header(NamedTuple):
    """The header's position among the rows, and the columns that it names."""

    position: int
    child: int
    parent: int
    label: int | None
    lists_nodes: bool  # each row is a node with its parent, as in `id,parent_id,name`


class _Entry(NamedTuple):
    """One row's child and parent. Either may be blank."""

    line: int
    child: str
    parent: str


def find_header(rows: list[Row]) -> Header | None:
    """The first row that has a title for a parent, and one for a child to go with it."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        words = row.words()
        for parent_column, parent_title in _parent_titles(words):
            child_words = _child_words(words, parent_title)
            child_word = _best_child_word(words, child_words, ending=parent_title["ending"])
            if child_word is not None:
                return Header(
                    position=position,
                    child=words.index(child_word),
                    parent=parent_column,
                    label=_label_column(words, child_word),
                    lists_nodes=child_word not in child_words,
                )
    return None


def _parent_titles(words: list[str]) -> list[tuple[int, re.Match[str]]]:
    """The columns that may hold parents, the likeliest first."""

    def preference(found: tuple[int, re.Match[str]]) -> int:
        _, title = found
        if title["ending"] == "id":  # `parent_id` comes before `parent_name`
            return 0
        if title["role"]:  # `parent` comes before a column such as `target`
            return 1
        return 2

    found = []
    for column, word in enumerate(words):
        title = _PARENT_TITLE.fullmatch(word)
        if title:
            found.append((column, title))
    return sorted(found, key=preference)


def _child_words(words: list[str], parent_title: re.Match[str]) -> list[str]:
    """The titles that mean a child. ``source`` means one beside ``target``, but not beside ``parent``."""
    child_words = [word for word in words if _CHILD_TITLE.fullmatch(word)]
    if parent_title["role"]:
        return [word for word in child_words if word != "source"]
    return child_words


def _best_child_word(words: list[str], child_words: list[str], ending: str | None) -> str | None:
    """A title that ends as the parent's does comes first: ``parent_code`` asks for ``child_code``, or for ``code``."""
    choices = []
    if ending:
        choices += [word for word in child_words if word.endswith(ending)]
        choices.append(ending)
    choices += child_words
    choices += _NODE_TITLES
    for word in choices:
        if word in words:
            return word
    return None


def _label_column(words: list[str], child_word: str) -> int | None:
    for column, word in enumerate(words):
        if word != child_word and _LABEL_TITLE.fullmatch(word):
            return column
    return None


def fits(rows: list[Row]) -> bool:
    return find_header(rows) is not None


def as_published(rows: list[Row], text: str) -> list[Row]:
    """Give the names of bare tab-separated pairs their no-break spaces back.

    Such files are made by programs, which need their names back exactly. EuroVoc has a name that ends in a no-break
    space. The space stays, unless the name also occurs without it.
    """
    if _NO_BREAK_SPACE not in text:
        return rows
    if any(len(row.cells) != 2 for row in rows) or find_header(rows):
        return rows

    spellings: set[str] = set()
    for line in text.split("\n"):
        if "\t" in line:
            spellings.update(cell.strip(" ") for cell in line.split("\t"))
    spelling_counts = Counter(spelling.strip() for spelling in spellings)
    exact_spelling = {}
    for spelling in spellings:
        name = spelling.strip()
        if name and spelling_counts[name] == 1:
            exact_spelling[name] = spelling
    return [Row(row.line, [exact_spelling.get(cell, cell) for cell in row.cells]) for row in rows]


def read_table(where: str, rows: list[Row], merge_names: bool) -> Reading:
    if merge_names:
        raise InputError(
            f"merge_names cannot be used here: {where} is an edge list, where one name is always one node."
        )
    header = find_header(rows)
    if header is None:
        return _read_without_header(where, rows)

    reading = Reading(where, _description(rows[header.position], header))
    _check_title(reading, rows, header.position)
    body = below_header(rows, header.position)
    if header.label is not None:
        _add_labels(reading, body, header)
    entries = [_Entry(row.line, row.cell(header.child), row.cell(header.parent)) for row in body]
    if header.lists_nodes:
        entries = _with_parents_as_ids(entries, has_labels=bool(reading.labels))
        _check_parents_are_listed(reading, entries)
    _add_links(reading, entries)
    return reading


def _description(titles: Row, header: Header) -> str:
    text = f"an edge list with the child in {titles.cells[header.child]!r}, parent in {titles.cells[header.parent]!r}"
    if header.label is not None:
        text += f", label in {titles.cells[header.label]!r}"
    return text


def _check_title(reading: Reading, rows: list[Row], header_position: int) -> None:
    """Rows above a header are a title, unless they link nodes of the hierarchy."""
    possible_links = [row for row in rows[:header_position] if len(row.cells) > 1]
    if not possible_links:
        return
    titles = rows[header_position]
    names = {cell for row in rows[header_position:] for cell in row.cells if cell}
    for row in possible_links:
        if names.intersection(row.cells[:2]):
            raise InputError(
                f"{reading.at(titles.line)}: {', '.join(titles.cells)} looks like a header, but line {row.line} "
                "above it looks like a link. Make the first row a header such as child,parent."
            )


def _add_labels(reading: Reading, rows: list[Row], header: Header) -> None:
    """A node's first label counts. In a list of nodes, another label shows that two nodes share an id."""
    for row in rows:
        name = row.cell(header.child)
        label = row.cell(header.label)
        if not name or not label:
            continue
        first_label = reading.labels.setdefault(name, label)
        if header.lists_nodes and first_label != label:
            raise InputError(f"{reading.at(row.line)}: duplicate id {name!r}, for {first_label!r} and for {label!r}.")


def _with_parents_as_ids(entries: list[_Entry], has_labels: bool) -> list[_Entry]:
    """Databases and data frames write a missing parent in several ways, and the parent 7 as 7.0."""
    ids = {entry.child for entry in entries}
    ways_to_say_none = set(_NO_PARENT)
    if has_labels:  # the ids are then a database's keys, and no name
        ways_to_say_none.add("0")

    def as_id(parent: str) -> str:
        if parent in ids:
            return parent
        without_decimals = _WHOLE_NUMBER_WITH_DECIMALS.sub(r"\1", parent)
        if without_decimals in ids:
            return without_decimals
        if without_decimals.lower() in ways_to_say_none:
            return ""
        return parent

    return [_Entry(line, child, as_id(parent)) for line, child, parent in entries]


def _check_parents_are_listed(reading: Reading, entries: list[_Entry]) -> None:
    """A table that has a row for a root should have one for every node."""
    lists_a_root = any(not entry.parent for entry in entries)
    if not lists_a_root:
        return
    ids = {entry.child for entry in entries}
    for line, child, parent in entries:
        if child and parent and parent not in ids:
            raise InputError(f"{reading.at(line)}: the parent {parent!r} of {child!r} is an unknown node. Add its row.")


def _add_links(reading: Reading, entries: list[_Entry]) -> None:
    for line, child, parent in entries:
        if child and parent:
            reading.links.setdefault((child, parent), line)
        elif child or parent:
            reading.declared.setdefault(child or parent, line)


def _read_without_header(where: str, rows: list[Row]) -> Reading:
    reading = Reading(where, "an edge list without a header, child first")
    text_columns = _text_column_count(rows)
    for row in rows:
        # Further numbers are weights. Further text is more likely the rest of a name that holds the separator.
        if not all(is_number(cell) for cell in row.cells[text_columns:] if cell):
            raise InputError(
                f"{reading.at(row.line)}: expected a child and a parent, got {len(row.cells)} columns "
                f"({', '.join(row.cells)[:_LONGEST_QUOTE]}). Put a name that holds the separator in quotation marks, "
                "add a header that names child and parent, or pass the format 'levels'."
            )
    _add_links(reading, [_Entry(row.line, row.cell(0), row.cell(1)) for row in rows])
    reading.doubt_first_row("call its columns child and parent")
    return reading


def _text_column_count(rows: list[Row]) -> int:
    """How many columns may hold text: the child's and the parent's, and any columns of notes.

    Further columns are notes if three rows in four have them, and the first two columns form a chain somewhere.
    """
    if not rows:
        return 2
    widths = sorted(len(row.cells) for row in rows)
    usual_width = widths[len(rows) // 4]
    children = {row.cells[0] for row in rows}
    if usual_width > 2 and any(row.cell(1) in children for row in rows):
        return usual_width
    return 2


READER = TableReader(read=read_table, find_header=find_header, fits=fits)
