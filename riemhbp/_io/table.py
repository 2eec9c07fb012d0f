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

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_SAMPLE = 200  # rows that decide the separator
_LARGEST = 500_000_000  # bytes
TITLE_ROWS = 20  # a header must lie within the first so many rows


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, without empty ones at the end, and never none

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def words(self) -> list[str]:
        """The cells as column titles: `Parent ID` and `parent_id` are the same."""
        return [re.sub(r"[\W_]", "", cell.lower()) for cell in self.cells]


def id_column(header: Row) -> int | None:
    words = header.words()
    return next((words.index(word) for word in ("id", "nodeid", "categoryid", "node", "code") if word in words), None)


def below_header(rows: list[Row], position: int) -> list[Row]:
    """Less the header's repeats, which joined files have."""
    return [row for row in rows[position + 1 :] if row.cells != rows[position].cells]


def is_comment(line: str) -> bool:
    return bool(re.match(r"#+(\s|$)", line)) and not line.startswith("#\t")


def trimmed(cells: Iterable[str]) -> list[str]:
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def read_text(path: Path) -> str:
    if (size := path.stat().st_size) > _LARGEST:
        raise InputError(f"{path} has {size / 1e6:,.0f} MB, and the limit is {_LARGEST / 1e6:,.0f} MB.")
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
    """The rows that hold anything, less comments. Every cell stays text."""
    text = "\n".join("" if is_comment(line) else line for line in text.split("\n")) if "#" in text else text
    if text[:4].lower() == "sep=" and text[5:6] == "\n":  # Excel's hint
        separator, text = text[4], text[5:]
    else:
        separator = _separator(where, text)
    if separator == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows, widths, line = [], [], 1
    try:
        for record in reader:
            if reader.line_num > line and any(separator in cell.partition("\n")[2] for cell in record):
                raise csv.Error("a quotation mark here takes in the rows below")
            if cells := trimmed(record):
                rows.append(Row(line, cells))
                widths.append(len(record))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{where}, line {line}: {error}. Check the quotation marks.") from error
    if not text.endswith("\n") and len(rows) > 2:
        _check_end(where, rows, widths)
    return rows


def _check_end(where: str, rows: list[Row], widths: list[int]) -> None:
    """A last line that has no line break and is the only short one was cut, unless it repeats a name on its own."""
    *before, last = widths[-_SAMPLE:]
    repeats = last == 1 and any(rows[-1].cells[0] in row.cells for row in rows[:-1])
    if last < before[-1] and len(set(before)) == 1 and not repeats:
        raise InputError(
            f"{where}, line {rows[-1].line}: the file ends after {last} of {before[-1]} columns, so it looks cut off. "
            "If it is whole, end it with a line break."
        )


def write_csv(
    path: str | os.PathLike[str], header: list[str], rows: Iterable[Iterable[str | float]], raw: bool
) -> None:
    """Unless ``raw``, text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def guarded(cell: str | float) -> str | float:
        return f"'{cell}" if not raw and isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell

    buffer = io.StringIO()
    csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows([header, *(map(guarded, row) for row in rows)])
    text = buffer.getvalue()
    with replacing(path) as stream:
        stream.write(text.encode("utf-8" if raw or text.isascii() else "utf-8-sig"))  # Excel needs the mark


def _separator(where: str, text: str) -> str:
    """The separator that splits the most rows, or else a space."""
    lines = list(itertools.islice((line for line in io.StringIO(text) if line.strip()), _SAMPLE))

    def fit(separator: str) -> tuple[int, bool]:
        try:
            records = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines]
        except csv.Error:
            return 0, False
        widths = [len(record) for record in records if len(record) > 1 and any(map(str.strip, record))]
        return len(widths), len(set(widths)) == 1

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = [separator for separator in fits if fits[separator] == max(fits.values())]
    if 2 * fits[best[0]][0] < len(lines) and all(len(line.split()) <= 2 for line in lines[1:]) and not _blank(lines):
        return " "
    if len(best) > 1 and best[0] != "\t" and fits[best[0]][0]:
        kinds = " and ".join(_SEPARATORS[separator] for separator in best)
        raise InputError(f"{where}: both {kinds} split the rows. Put the names in quotation marks, or use tabs.")
    return best[0]


def _blank(lines: list[str]) -> bool:
    """Whether a spreadsheet's empty rows are among the lines."""
    return any(not line.strip("".join(_SEPARATORS) + " \n") for line in lines)
