"""Tables with one column for each level."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from riemhbp._io.numbers import is_number
from riemhbp._io.table import TITLE_ROWS, Row, below_header, id_column
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading, TableReader
from riemhbp.hierarchy.readers._trails import Trail, add_trails

# Column titles, as `Row.words` spells them: in lower case, and without spaces or underscores.
_NUMBERED_TITLE = re.compile(r"(?:\w*(?:level|category)|lvl|l|tier|cat|rank|depth)(?P<number>\d+)(?:name|label|title)?")
_NAMED_LEVELS = (
    ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species"),
    ("department", "maincategory", "category", "subcategory", "subsubcategory"),
)
_ROWS_SEARCHED_FOR_TITLES = 1000


class Header(NamedTuple):
    position: int  # among the rows
    columns: list[int]  # of the levels, from the top down


def find_header(rows: list[Row]) -> Header | None:
    """The first row with titles for two or more levels."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        for columns in _possible_columns(row.words()):
            if len(columns) > 1 and not _titles_recur(row, columns, rows):
                return Header(position, columns)
    return None


def _possible_columns(words: list[str]) -> list[list[int]]:
    """For each way to title levels, the columns that are titled so, from the top down."""
    numbered = []
    for column, word in enumerate(words):
        title = _NUMBERED_TITLE.fullmatch(word)
        if title:
            numbered.append((int(title["number"]), column))
    possible = [[column for _, column in sorted(numbered)]]
    for names in _NAMED_LEVELS:
        possible.append([words.index(name) for name in names if name in words])
    return possible


def _titles_recur(header: Row, columns: list[int], rows: list[Row]) -> bool:
    """Whether a title occurs in another row too. It is then a node, as "genus" may be in an edge list."""
    titles = {header.cells[column] for column in columns}
    other_rows = [row for row in rows[:_ROWS_SEARCHED_FOR_TITLES] if row.cells != header.cells]
    return any(titles.intersection(row.cells) for row in other_rows)


def fits(rows: list[Row]) -> bool:
    """Without a header, levels are known by a third column of text, and by a top column that repeats few names."""
    if find_header(rows):
        return True
    top_column = _top_column(rows)
    linking_rows = [row for row in rows if row.cell(top_column + 1)]
    top_names = {row.cell(top_column) for row in linking_rows} - {""}
    second_names = {row.cell(top_column + 1) for row in linking_rows}
    deep_rows = [row for row in rows if _is_text(row.cell(top_column + 2))]

    has_third_level = len(deep_rows) > len(rows) / 4
    top_repeats = len(top_names) < len(rows) / 2
    widens = len(top_names) <= len(second_names)
    return has_third_level and top_repeats and widens and top_names.isdisjoint(second_names)


def _is_text(cell: str) -> bool:
    return any(character.isalpha() for character in cell) and not is_number(cell)


def _top_column(rows: list[Row]) -> int:
    """In a table without a header, the top level comes first, or else after a column of ids: distinct numbers."""
    first_cells = [row.cells[0] for row in rows]
    if all(cell.isdigit() for cell in first_cells) and len(set(first_cells)) == len(first_cells):
        return 1
    return 0


def read_table(where: str, rows: list[Row], merge_names: bool) -> Reading:
    header = find_header(rows)
    if header is None:
        return _read_without_header(where, rows, merge_names)
    titles = rows[header.position]
    listed_titles = ", ".join(repr(titles.cells[column]) for column in header.columns)
    reading = Reading(where, f"levels in the columns {listed_titles}")
    body = below_header(rows, header.position)
    add_trails(reading, _trails(reading, body, header.columns, id_column(titles)), merge_names)
    return reading


def _read_without_header(where: str, rows: list[Row], merge_names: bool) -> Reading:
    reading = Reading(where, "levels without a header")
    top_column = _top_column(rows)
    column_of_ids = 0 if top_column > 0 else None
    width = max((len(row.cells) for row in rows), default=0)
    columns = list(range(top_column, width))
    add_trails(reading, _trails(reading, rows, columns, column_of_ids), merge_names)
    reading.doubt_first_row("call its columns level 1, level 2 and so on")
    return reading


def _trails(reading: Reading, rows: list[Row], columns: list[int], column_of_ids: int | None) -> Iterator[Trail]:
    """Blanks at the start repeat the row above, as in an outline or under merged cells. Later ones skip a level."""
    previous: list[str] = []
    for row in rows:
        cells = [row.cell(column) for column in columns]
        if not any(cells):
            continue
        leading_blanks = next(place for place, cell in enumerate(cells) if cell)
        if leading_blanks and not previous:
            raise InputError(f"{reading.at(row.line)}: the top level is blank, and no row above names it.")
        cells = previous[:leading_blanks] + cells[leading_blanks:]
        yield Trail(row.line, [name for name in cells if name], row.cell(column_of_ids))
        previous = cells


READER = TableReader(read=read_table, find_header=find_header, fits=fits)
