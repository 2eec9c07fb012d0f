"""Delimited text, as people and spreadsheets save it."""

import csv
import io
import itertools
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from riemhbp._io.atomic import replacing
from riemhbp._runtime.errors import InputError

TITLE_ROWS = 20  # a header must lie within the first so many rows
_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_SAMPLE_ROWS = 200  # rows that decide the separator
_MOST_BYTES = 500_000_000
_ID_TITLES = ("id", "nodeid", "categoryid", "node", "code")  # the likeliest first
_EXCEL_HINT = re.compile(r"sep=(.)(?=\n)", re.IGNORECASE | re.DOTALL)  # a first line that names the separator
_FORMULA_STARTS = ("=", "+", "-", "@")


class Row(NamedTuple):
    line: int
    cells: list[str]  # at least one; stripped, and without empty ones at the end

    def cell(self, column: int | None) -> str:
        """The text in a column, which is empty if the row or the table has no such column."""
        if column is None or column >= len(self.cells):
            return ""
        return self.cells[column]

    def words(self) -> list[str]:
        """The cells as column titles: `Parent ID` and `parent_id` are the same."""
        return [re.sub(r"[\W_]", "", cell.lower()) for cell in self.cells]


def id_column(header: Row) -> int | None:
    words = header.words()
    for title in _ID_TITLES:
        if title in words:
            return words.index(title)
    return None


def below_header(rows: list[Row], position: int) -> list[Row]:
    """The rows after the header at ``position``, without its repeats, which joined files have."""
    header = rows[position]
    return [row for row in rows[position + 1 :] if row.cells != header.cells]


def is_comment(line: str) -> bool:
    """A comment starts with # and a space. `#tag` is a name, and `#` before a tab is a column's title."""
    return bool(re.match(r"#+(\s|$)", line)) and not line.startswith("#\t")


def trimmed(cells: Iterable[str]) -> list[str]:
    """The cells stripped of white space, without the empty ones at the end."""
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def read_text(path: Path) -> str:
    size = path.stat().st_size
    if size > _MOST_BYTES:
        raise InputError(f"{path} has {size / 1e6:,.0f} MB, and the limit is {_MOST_BYTES / 1e6:,.0f} MB.")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it holds a zero byte). Save it as UTF-8.")
    if not text.strip():
        raise InputError(f"{path} is empty.")
    return text


def split_rows(where: str, text: str) -> list[Row]:
    """The rows that hold anything, without comments. Every cell stays text."""
    text = _blank_comments(text)
    hint = _EXCEL_HINT.match(text)
    if hint:
        separator = hint[1]
        text = text[hint.end() :]
    else:
        separator = _separator(where, text)
    if separator == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))

    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = []
    widths = []
    line = 1
    try:
        for record in reader:
            spans_lines = reader.line_num > line
            if spans_lines and any(separator in cell.partition("\n")[2] for cell in record):
                raise csv.Error("a quotation mark here takes in the rows below")
            cells = trimmed(record)
            if cells:
                rows.append(Row(line, cells))
                widths.append(len(record))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{where}, line {line}: {error}. Check the quotation marks.") from error
    if not text.endswith("\n") and len(rows) > 2:
        _check_end(where, rows, widths)
    return rows


def _blank_comments(text: str) -> str:
    """Comments become empty lines, so that the other lines keep their numbers."""
    if "#" not in text:
        return text
    return "\n".join("" if is_comment(line) else line for line in text.split("\n"))


def _check_end(where: str, rows: list[Row], widths: list[int]) -> None:
    """A last line that has no line break and is the only short one was cut, unless it repeats a name on its own."""
    *earlier_widths, last_width = widths[-_SAMPLE_ROWS:]
    usual_width = earlier_widths[-1]
    if last_width >= usual_width or len(set(earlier_widths)) > 1:
        return
    last = rows[-1]
    if last_width == 1 and any(last.cells[0] in row.cells for row in rows[:-1]):
        return
    raise InputError(
        f"{where}, line {last.line}: the file ends after {last_width} of {usual_width} columns, so it looks cut off. "
        "If it is whole, end it with a line break."
    )


class _Fit(NamedTuple):
    """How well a separator suits some lines. A greater tuple is a better fit."""

    lines_split: int
    equal_widths: bool


def _fit(lines: list[str], separator: str) -> _Fit:
    try:
        records = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
    except csv.Error:
        return _Fit(lines_split=0, equal_widths=False)
    widths = [len(record) for record in records if len(record) > 1 and trimmed(record)]
    return _Fit(lines_split=len(widths), equal_widths=len(set(widths)) == 1)


def _separator(where: str, text: str) -> str:
    """The separator that splits the most rows, or else a space."""
    filled_lines = (line for line in io.StringIO(text) if line.strip())
    lines = list(itertools.islice(filled_lines, _SAMPLE_ROWS))
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best_fit = max(fits.values())
    best = [separator for separator, fit in fits.items() if fit == best_fit]

    splits_few = best_fit.lines_split < len(lines) / 2
    pairs_of_words = all(len(line.split()) <= 2 for line in lines[1:])
    if splits_few and pairs_of_words and not _has_empty_rows(lines):
        return " "
    if len(best) > 1 and "\t" not in best and best_fit.lines_split > 0:
        kinds = " and ".join(_SEPARATORS[separator] for separator in best)
        raise InputError(f"{where}: both {kinds} split the rows. Put the names in quotation marks, or use tabs.")
    return best[0]


def _has_empty_rows(lines: list[str]) -> bool:
    """Whether a spreadsheet's empty rows, which hold only separators, are among the lines."""
    padding = "".join(_SEPARATORS) + " \n"
    return any(not line.strip(padding) for line in lines)


def write_csv(
    path: str | os.PathLike[str], header: list[str], rows: Iterable[Iterable[str | float]], raw: bool
) -> None:
    """Unless ``raw``, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    for row in rows:
        writer.writerow(row if raw else map(_guarded, row))
    text = buffer.getvalue()
    encoding = "utf-8" if raw or text.isascii() else "utf-8-sig"  # Excel needs the byte order mark
    with replacing(path) as stream:
        stream.write(text.encode(encoding))


def _guarded(cell: str | float) -> str | float:
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
