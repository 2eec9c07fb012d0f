"""Tables with one column for each level."""

import re
from collections.abc import Iterator

from riemhbp._io.numbers import is_number
from riemhbp._io.table import TITLE_ROWS, Row, below_header, id_column
from riemhbp._runtime.errors import InputError
from riemhbp.hierarchy.readers._reading import Reading
from riemhbp.hierarchy.readers._trails import Trail, add_trails

_NUMBERED = re.compile(r"(?:\w*(?:level|category)|lvl|l|tier|cat|rank|depth)(\d+)(?:name|label|title)?")
_RANKS = (
    "domain kingdom phylum class order family genus species",
    "department maincategory category subcategory subsubcategory",
)


def find_header(rows: list[Row]) -> tuple[int, list[int]] | None:
    """The header's position, and the levels' columns from the top down."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        words = row.words()
        numbered = sorted((int(m[1]), column) for column, word in enumerate(words) if (m := _NUMBERED.fullmatch(word)))
        named = ([words.index(rank) for rank in ranks.split() if rank in words] for ranks in _RANKS)
        for columns in ([column for _, column in numbered], *named):
            titles = {row.cells[column] for column in columns}  # in an edge list, such names come again
            if len(columns) > 1 and all(r.cells == row.cells or titles.isdisjoint(r.cells) for r in rows[:1000]):
                return position, columns
    return None


def fits(rows: list[Row]) -> bool:
    """Without a header: a third column of text, and a first with fewer names than the second, none of them in both."""
    if find_header(rows):
        return True
    first = _first_level(rows)
    top, second = ({row.cell(column) for row in rows if row.cell(first + 1)} - {""} for column in (first, first + 1))
    deep = sum(any(map(str.isalpha, row.cell(first + 2))) and not is_number(row.cell(first + 2)) for row in rows)
    return deep > len(rows) / 4 and len(top) <= len(second) and len(top) < len(rows) / 2 and top.isdisjoint(second)


def _first_level(rows: list[Row]) -> int:
    """1 if a column of distinct numbers, the ids, comes first."""
    return int(all(row.cells[0].isdigit() for row in rows) and len({row.cells[0] for row in rows}) == len(rows))


def read_table(where: str, rows: list[Row], merge_names: bool) -> Reading:
    if header := find_header(rows):
        titles, columns = rows[header[0]], header[1]
        reading = Reading(where, f"levels in the columns {', '.join(repr(titles.cells[i]) for i in columns)}")
        return add_trails(
            reading, _trails(reading, below_header(rows, header[0]), columns, id_column(titles)), merge_names
        )
    reading, first = Reading(where, "levels without a header"), _first_level(rows)
    columns = list(range(first, max((len(row.cells) for row in rows), default=0)))
    add_trails(reading, _trails(reading, rows, columns, 0 if first else None), merge_names)
    reading.doubt_first_row(next(iter(reading.links.values()), 0), "call its columns level 1, level 2 and so on")
    return reading


def _trails(reading: Reading, rows: list[Row], columns: list[int], ids: int | None) -> Iterator[Trail]:
    """Blanks at the start repeat the row above, as in an outline or under merged cells. Later ones skip a level."""
    above: list[str] = []
    for row in rows:
        cells = [row.cell(column) for column in columns]
        if any(cells):
            indent = next(place for place, cell in enumerate(cells) if cell)
            if indent and not above:
                raise InputError(f"{reading.at(row.line)}: the top level is blank, and no row above names it.")
            above = above[:indent] + cells[indent:]
            yield Trail(row.line, [name for name in above if name], row.cell(ids))
