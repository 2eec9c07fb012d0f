"""Delimited text, as people and spreadsheets save it."""

import csv
import io
import itertools
from pathlib import Path
from typing import NamedTuple

from riemhbp._errors import InputError

_SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
_SAMPLE = 200  # rows that decide the separator


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, without empty ones at the end, and never none


def read_text(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (see byte {error.start}). Save it as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it holds a zero byte). Save it as UTF-8.")
    return text


def read_rows(path: Path) -> list[Row]:
    """The rows that hold anything. Every cell stays text."""
    text = read_text(path)
    if text[:4].lower() == "sep=" and text[5:6] == "\n":  # Excel's hint
        separator, text = text[4], text[5:]
    else:
        separator = _separator(path, text)
    if separator == " ":
        text = "\n".join(line.strip() for line in text.split("\n"))
    reader, rows, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True), [], 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any("\n" in cell and separator in cell.partition("\n")[2] for cell in cells):
                raise csv.Error("a quotation mark here takes in the rows below")
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotation marks.") from error
    return rows


def _separator(path: Path, text: str) -> str:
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
        raise InputError(f"{path}: both {kinds} split the rows. Put the names in quotation marks, or use tabs.")
    return best[0]


def _blank(lines: list[str]) -> bool:
    """Whether a spreadsheet's empty rows are among the lines."""
    return any(not line.strip("".join(_SEPARATORS) + " \n") for line in lines)
