"""What every layout reads: the rows of a text file, a sheet, a data frame or a list of records."""

import itertools
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from riemhbp._io.numbers import is_number
from riemhbp._io.table import (
    MISSING_MARKERS,
    TITLE_ROWS,
    Row,
    as_word,
    below_header,
    find_separator,
    grid_rows,
    is_comment,
    split_rows,
)
from riemhbp._io.workbook import Grid, as_text
from riemhbp._runtime.errors import InputError, suggestion
from riemhbp.hierarchy.readers import _titles
from riemhbp.hierarchy.readers._options import Column, Options

LIST_JOINT = "\x1f"  # stands between the items of a cell that was a list
SAMPLE_ROWS = 2000  # so many are enough to rule a layout out, and to work out advice
NEARLY_ALL = 0.9  # a share of the rows that leaves room for a title and a few strays

_LONGEST_CELL = 100  # in lines
_MOST_TITLES_SHOWN = 30
_LONGEST_TITLE_SHOWN = 40
_QUOTED_LINE = re.compile(r'"((?:[^"]|"")*+)"')
_NAMES_LIKE_MARKERS = ("Na", "Nan")  # sodium, and a province of Thailand


class Header(NamedTuple):
    """A table's titles, which are empty if it has none, and the rows below them."""

    titles: Row
    body: list[Row]

    def title(self, column: int) -> str:
        """A column in a message."""
        title = self.titles.cell(column)
        return repr(title) if title else f"column {column + 1}"

    def word(self, column: int) -> str:
        """A column's title as ``as_word`` spells it."""
        return as_word(self.titles.cell(column))

    def width(self) -> int:
        return max(len(row.cells) for row in (self.titles, *self.body))

    def values(self, column: int) -> list[str]:
        """The filled cells of a column."""
        return [row.cells[column] for row in self.body if row.cell(column)]

    def sample(self) -> "Header":
        return Header(self.titles, self.body[:SAMPLE_ROWS])

    def listed(self) -> str:
        """The columns that were found, for a message."""
        row = self.titles
        if not row.cells:
            row = max(self.body[:TITLE_ROWS], key=lambda row: len(row.cells), default=row)
        cells = [repr(cell[:_LONGEST_TITLE_SHOWN]) for cell in row.cells]
        if len(cells) > _MOST_TITLES_SHOWN:
            cells = [*cells[:_MOST_TITLES_SHOWN], "..."]
        if self.titles.cells:
            return f"The columns are {', '.join(cells)}"
        return f"There is no known header, and row {row.line} holds {', '.join(cells)}"

    def find(self, where: str, column: Column | None) -> int | None:
        """The place of a column that the user named. A title comes before a number."""
        if column is None:
            return None
        place = _place_of_title(self.titles, column)
        if place is not None:
            return place
        if _is_column_number(column) and 1 <= int(column) <= self.width():
            return int(column) - 1
        advice = suggestion(str(column), self.titles.cells) or " Give a column's title, or its number from 1."
        raise InputError(f"{where} has no column {column!r}. {self.listed()}.{advice}")


NO_TITLES = Row(0, [])


class Table:
    """Rows of cells. A source with one text a line can also be seen as its ``lines``, since a name may hold commas.

    Attributes:
        where: The source, for messages.
        unit: What the rows' numbers count, for messages.
        has_titles: Whether the first row is sure to be a header, as a data frame's is.
        text: The whole text, if the rows are split from one.
        separator: What splits that text, if it is known.
    """

    def __init__(self, where: str, rows: list[Row] | None, *, unit: str = "line", has_titles: bool = False) -> None:
        self.where = where
        self.unit = unit
        self.has_titles = has_titles
        self.text = ""
        self.separator: str | None = None
        self._rows = rows

    @classmethod
    def from_text(cls, where: str, text: str, separator: str | None = None) -> "Table":
        table = cls(where, None)
        table.text = text
        table.separator = separator
        if separator is not None:
            table.lines = table.first_lines = []
        return table

    @classmethod
    def from_grid(cls, where: str, grid: Grid, *, unit: str, has_titles: bool = False, first: int = 1) -> "Table":
        """``first`` is the number of the first row."""
        table = cls(where, grid_rows(grid, first), unit=unit, has_titles=has_titles)
        if not table.rows or (has_titles and len(table.rows) == 1):
            raise InputError(f"{where} is empty.")
        if all(len(row.cells) == 1 for row in table.rows):
            lines = [Row(number, ["".join(cells).rstrip()]) for number, cells in enumerate(grid, first)]
            table.lines = [line for line in lines[has_titles:] if line.cells[0]]
            table.first_lines = table.lines[:SAMPLE_ROWS]
        return table

    @cached_property
    def rows(self) -> list[Row]:
        """Without any empty columns at the left. A text that cannot be split is refused here."""
        rows = split_rows(self.where, self.text, self.separator) if self._rows is None else self._rows
        margin = 0
        while rows and not any(row.cells[margin] for row in rows):
            margin += 1
        if margin == 0:
            return rows
        return [Row(row.line, row.cells[margin:], max(row.width - margin, 0)) for row in rows]

    @cached_property
    def lines(self) -> list[Row]:
        """Rows of one cell, which keeps its indentation. A source that came with several columns has none."""
        return _lines_of(self.text)

    @cached_property
    def first_lines(self) -> list[Row]:
        return _lines_of(self._start)

    @cached_property
    def _start(self) -> str:
        """The text's first lines, with any quoted cell that runs on from them."""
        lines = (line[0] for line in re.finditer(r".*\n?", self.text))
        start = "".join(itertools.islice(lines, SAMPLE_ROWS))
        for line in itertools.islice(lines, _LONGEST_CELL):
            if start.count('"') % 2 == 0:
                break
            start += line
        return start

    @cached_property
    def trial(self) -> "Table":
        """The first rows, or none if they cannot be split. Looking at them neither fails nor warns."""
        if self._rows is not None:
            return Table(self.where, self.rows[:SAMPLE_ROWS], has_titles=self.has_titles)
        try:
            separator = self.separator or find_separator(self.where, self._start)
            trial = Table(self.where, split_rows(self.where, self._start + "\n", separator, quiet=True))
        except InputError:
            return Table(self.where, [])
        trial.separator = separator
        return trial

    def header_at(self, position: int) -> Header:
        return Header(self.rows[position], below_header(self.rows, position))

    def possible_headers(self) -> list[tuple[int, Row]]:
        """The rows that may be the header, and their positions. A title may stand above it, but no sure header."""
        first_rows = list(enumerate(self.rows[:TITLE_ROWS]))
        if self._sure_position is None:
            return first_rows
        return first_rows[: self._sure_position + 1]

    def recurs(self, position: int, columns: Iterable[int]) -> bool:
        """Whether one of these cells of a row is in another row too. It is then a name, and no title."""
        if self.has_titles:
            return False
        row = self.rows[position]
        cells = {row.cell(column) for column in columns} - {""}
        return any(not cells.isdisjoint(other.cells) for other in self.rows if other.cells != row.cells)

    @cached_property
    def first_full_row(self) -> int | None:
        """The position of the first row that is as wide as most. Any rows above it are a title."""
        if self.has_titles:
            return 0
        widths = sorted(len(row.cells) for row in self.rows[:SAMPLE_ROWS])
        usual_width = widths[len(widths) // 2] if widths else 0
        return next((place for place, row in enumerate(self.rows[:TITLE_ROWS]) if len(row.cells) >= usual_width), None)

    @cached_property
    def _sure_position(self) -> int | None:
        """That of the first full row, if known words show it to be a header."""
        position = self.first_full_row
        if position is None or self.has_titles:
            return position
        titles = [title for title in self.rows[position].cells if title]
        known_count = sum(map(_titles.is_known, titles))
        if known_count < min(2, len(titles)):
            return None
        # `class,category` may be a link. It is none if it is long, or stands over a column of ids.
        below = self.rows[position + 1 : SAMPLE_ROWS]
        stands_over_ids = bool(below) and all(is_id_like(row.cells[0]) for row in below)
        if known_count == len(titles) > 1 and (len(titles) > 2 or stands_over_ids):
            return position
        return position if self.likely_header is not None else None

    @cached_property
    def likely_header(self) -> Header | None:
        """The first full row, if it holds distinct words that no other row holds."""
        position = self.first_full_row
        if position is None:
            return None
        row = self.rows[position]
        cells = [cell for cell in row.cells if cell]
        are_words = len(set(cells)) == len(cells) and not any(map(is_number, cells))
        if self.has_titles or (are_words and not self.recurs(position, range(len(row.cells)))):
            return self.header_at(position)
        return None

    @cached_property
    def header(self) -> Header:
        """The header if it is sure, and otherwise no titles and every row."""
        if self._sure_position is None:
            return Header(NO_TITLES, self.rows)
        return self.header_at(self._sure_position)

    def named_header(self, options: Options) -> Header:
        """The row that holds most of the titles that the user named, or else ``header``."""
        titles = [column for column in options.columns() if not _is_column_number(column)]
        best_count = 0
        best_position = 0
        for position, row in enumerate(self.rows[: 1 if self.has_titles else TITLE_ROWS]):
            count = sum(_place_of_title(row, title) is not None for title in titles)
            if count > best_count:
                best_count, best_position = count, position
        if best_count > 0:
            return self.header_at(best_position)
        if titles:
            return self.likely_header or self.header
        return self.header


def _lines_of(text: str) -> list[Row]:
    numbered = enumerate(text.split("\n"), 1)
    lines = [(number, line.rstrip()) for number, line in numbered if line.replace('"', "").strip(",; \t\xa0")]
    lines = [(number, line) for number, line in lines if line and not is_comment(line.lstrip())]
    if lines and re.fullmatch(r"sep=.?", lines[0][1], re.IGNORECASE):  # Excel's hint
        del lines[0]
    # A spreadsheet pads the lines of its one column, and quotes some.
    for padding in ",;":
        if all(line.endswith(padding) for _, line in lines):
            lines = [(number, line.rstrip(padding)) for number, line in lines]
    return [Row(number, [_unquoted(line)]) for number, line in lines]


def _unquoted(line: str) -> str:
    quoted = _QUOTED_LINE.fullmatch(line)
    return quoted[1].replace('""', '"') if quoted else line


def _is_column_number(column: Column) -> bool:
    return re.fullmatch(r"[0-9]{1,6}", str(column)) is not None


def _place_of_title(titles: Row, column: Column) -> int | None:
    title = str(column).strip()
    if title in titles.cells:
        return titles.cells.index(title)
    if as_word(title) and as_word(title) in titles.words():
        return titles.words().index(as_word(title))
    return None


def as_cell(value: object) -> str:
    """A value of a record or of a data frame as text. A gap is empty, and a list has its items joined."""
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, list | tuple | set | frozenset):
        return LIST_JOINT.join(as_cell(item) for item in value)
    return as_text(value)


def is_marker(cell: str) -> bool:
    """Whether the cell holds one of the ways to write a missing value."""
    return cell.lower() in MISSING_MARKERS and cell not in _NAMES_LIKE_MARKERS


def is_text(cell: str) -> bool:
    return any(character.isalpha() for character in cell) and not is_number(cell)


def is_id_like(cell: str) -> bool:
    """Whether the cell is one word with a digit in it."""
    return len(cell.split()) == 1 and any(character.isdigit() for character in cell)


def share(truths: Iterable[object]) -> float:
    """The fraction that are true, which is 0 of none."""
    counts = [bool(truth) for truth in truths]
    return sum(counts) / max(len(counts), 1)
