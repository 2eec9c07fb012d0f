"""Bare pairs: a child and its parent on each row, without a title for either."""

from collections import Counter

from riemhbp._io.numbers import is_number
from riemhbp._io.table import Row, as_word
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers import _titles
from riemhbp.hierarchy.readers._options import Options
from riemhbp.hierarchy.readers._reading import Reading
from riemhbp.hierarchy.readers._table import Table, is_id_like, share
from riemhbp.hierarchy.readers.layouts._details import note_unused
from riemhbp.hierarchy.readers.layouts._evidence import as_flag
from riemhbp.hierarchy.readers.layouts._links import Entry, add_links, doubt_paths_as_parents, without_markers

_GROUP_TITLES = ("category", "class", "type", "kind", "group", "region", "country")
_NO_BREAK_SPACE = "\xa0"
_LONGEST_QUOTE = 200  # characters of a row in a message
_FEW_ROWS = 3  # so few pairs may share no name by chance


def fits(table: Table, options: Options) -> bool:
    """Most rows are pairs, and most pairs share a name with another. Very few rows need only be alike."""
    rows = table.header.body
    pairs = [row for row in rows if row.cell(0) and row.cell(1)]
    if options.columns() or options.separator or not pairs or len(pairs) < len(rows) / 2:
        return False
    if is_list_of_names(table):
        return False
    text_columns = _text_column_count(rows)
    further_share = share(_has_further_text(row, text_columns) for row in pairs)
    starts_with_parents = len({row.cells[0] for row in pairs}) < len({row.cells[1] for row in pairs})
    if further_share > 1 / 2 or (further_share > 0 and starts_with_parents):  # as levels do
        return False
    are_measures = share(is_number(row.cells[1]) and "." in row.cells[1] for row in pairs) > 1 / 2
    if are_measures and not forms_chain(pairs):
        return False
    if not _may_hold_parents(table, pairs):
        return False
    if options.is_addition or touching_share(pairs) >= 1 / 2:
        return True
    are_alike = all(is_id_like(row.cells[0]) == is_id_like(row.cells[1]) for row in pairs)
    return len(pairs) == 1 or (len(pairs) <= _FEW_ROWS and are_alike and not table.header.titles.cells)


def is_list_of_names(table: Table) -> bool:
    """Whether only spaces split the lines, and many are one word. The others are then names of two words."""
    rows = table.trial.rows
    has_lone_words = share(len(row.cells) == 1 for row in rows[1:]) > 1 / 10
    return table.separator is None and table.trial.separator == " " and has_lone_words and not _has_lone_roots(rows)


def _has_lone_roots(rows: list[Row]) -> bool:
    """Whether each word on its own is a parent, as a root is that has a row."""
    parents = {row.cell(1) for row in rows}
    return forms_chain(rows) and all(row.cells[0] in parents for row in rows[1:] if len(row.cells) == 1)


def _may_hold_parents(table: Table, pairs: list[Row]) -> bool:
    """A known title for the second column, such as ``name`` or ``price``, says that it holds something else."""
    title = table.header.titles.cell(1)
    if table.has_titles and not _titles.is_known(title):
        return True
    return not title or as_word(title) in _GROUP_TITLES or forms_chain(pairs)


def forms_chain(rows: list[Row]) -> bool:
    """Whether a name is in the second cell of one row, and in the first of another."""
    children = {row.cells[0] for row in rows if row.cell(0) != row.cell(1)} - {""}
    return any(row.cell(1) in children for row in rows)


def touching_share(pairs: list[Row]) -> float:
    """The fraction of the distinct pairs that share a name with another."""
    links = {(row.cell(0), row.cell(1)) for row in pairs}
    uses = Counter(name for link in links for name in link)
    return share(uses[child] > 1 or uses[parent] > 1 for child, parent in links)


def read(table: Table, options: Options) -> Reading:
    options.allow_only("keep_na", reason=f"{table.where} is an edge list without titles for child and parent")
    header = table.header
    reading = Reading(table.where, "an edge list without a header, child first", unit=table.unit)
    if header.titles.cells:
        reading.how = f"an edge list with the child in {header.title(0)}, parent in {header.title(1)}"
    rows = _as_published(header.body, table.text)

    text_columns = _text_column_count(rows)
    for row in rows:
        if _has_further_text(row, text_columns):
            raise InputError(
                f"{reading.at(row.line)}: expected a child and a parent, got {len(row.cells)} columns "
                f"({', '.join(row.cells)[:_LONGEST_QUOTE]}). Put a name that holds the separator in quotation marks. "
                "If the further cells are notes, pass --child 1 --parent 2."
            )
    entries = [Entry(row.line, row.cell(0), row.cell(1)) for row in rows]
    if not options.keep_na:
        entries = without_markers(reading, entries, has_header=bool(header.titles.cells))
    add_links(reading, entries)
    note_unused(reading, header, used=(0, 1))
    doubt_paths_as_parents(reading, header, child=0, parent=1)

    if options.is_addition:
        return reading
    if len(reading.links) > 1 and options.format is None and touching_share(rows) == 0:
        reading.doubts.append(
            f"{table.where} was read as pairs of a child and its parent, though no two share a name. "
            "If that is right, --format edges says so."
        )
    elif not header.titles.cells:
        _doubt_first_row(reading, table)
    return reading


def _doubt_first_row(reading: Reading, table: Table) -> None:
    """A header that was not recognised shows as a first row that touches no other, while other rows do touch."""
    likely = table.likely_header
    if likely is None or len(likely.titles.cells) < 2 or touching_share(likely.body) == 0:
        return
    # Parents are fewer than children.
    child, parent = sorted((0, 1), key=lambda column: -len(set(likely.values(column))))
    reading.doubts.append(
        f"{reading.at(likely.titles.line)}: this row was read as data, but touches no other. "
        f"If it is a header, pass --child {as_flag(likely, child)} --parent {as_flag(likely, parent)}."
    )


def _has_further_text(row: Row, text_columns: int) -> bool:
    """Further numbers are weights. Further text is more likely the rest of a name that holds the separator."""
    return len(row.cells) > text_columns and not all(is_number(cell) for cell in row.cells[text_columns:] if cell)


def _text_column_count(rows: list[Row]) -> int:
    """How many columns may hold text: the child's and the parent's, and any columns of notes.

    Further columns are notes if three rows in four have them, and the first two columns form a chain somewhere.
    """
    if not rows:
        return 2
    widths = sorted(len(row.cells) for row in rows)
    usual_width = widths[len(rows) // 4]
    if usual_width > 2 and forms_chain(rows):
        return usual_width
    return 2


def _as_published(rows: list[Row], text: str) -> list[Row]:
    """Give the names of bare tab-separated pairs their no-break spaces back.

    Such files are made by programs, which need their names back exactly. EuroVoc has a name that ends in a no-break
    space. The space stays, unless the name also occurs without it.
    """
    if _NO_BREAK_SPACE not in text or any(len(row.cells) != 2 for row in rows):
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
