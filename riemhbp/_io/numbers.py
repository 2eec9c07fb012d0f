"""Numbers in a table, with a decimal point or a decimal comma."""

import re

import numpy as np

from riemhbp._io.table import Row
from riemhbp._runtime.errors import InputError

_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_POINT = re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+|\d*)(\.\d*)?(e[-+]?\d+)?")
_COMMA = re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d*)?(e[-+]?\d+)?")


def parse_numbers(where: str, rows: list[Row], columns: dict[str, int]) -> np.ndarray:
    """The named columns as finite float32. The whole table has one decimal mark, which some cell must settle."""
    cells = [[row.cell(column) for column in columns.values()] for row in rows]

    def fail(text: str, problem: str) -> InputError:
        row, found = next((row, found) for row, found in zip(rows, cells, strict=True) if text in found)
        return InputError(f"{where}, line {row.line}, column {list(columns)[found.index(text)]!r}: {text!r} {problem}.")

    tidy = {text: _tidy(text) for text in dict.fromkeys(text for found in cells for text in found)}
    comma = any(_COMMA.fullmatch(text) and not _POINT.fullmatch(text) for text in tidy.values())
    point = any(_POINT.fullmatch(text) and not _COMMA.fullmatch(text) for text in tidy.values())
    values = {}
    for raw, text in tidy.items():
        if not is_number(raw):
            raise fail(raw, "is not a number. Fill it in, or remove the column")
        if "," in text and not (comma or point):
            raise fail(raw, "may have a decimal comma or a thousands separator. Write it without the comma")
        if not (_COMMA if comma else _POINT).fullmatch(text):
            raise fail(raw, "has a decimal point, but other cells have a decimal comma")
        values[raw] = float(text.replace(".", "").replace(",", ".") if comma else text.replace(",", ""))
        if abs(values[raw]) > float(np.finfo(np.float32).max):
            raise fail(raw, "is too large for float32")
    return np.array([[values[text] for text in found] for found in cells], np.float32)


def is_number(cell: str) -> bool:
    text = _tidy(cell)
    return any(map(str.isdigit, text.partition("e")[0])) and bool(_POINT.fullmatch(text) or _COMMA.fullmatch(text))


def _tidy(text: str) -> str:
    text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", text.lower().replace("−", "-"))
    return _TRUTHS.get(text, text)
