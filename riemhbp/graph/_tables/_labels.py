"""The labels in a table of nodes: which column holds them, and which classes they name."""

import warnings
from collections import Counter

import torch
from torch import Tensor

from riemhbp._io.numbers import is_number
from riemhbp._io.table import MISSING_MARKERS, Row
from riemhbp.graph._data._checks import UNLABELLED
from riemhbp.graph._tables._reading import CALLER, Reading, named_column, without_zero_fraction

_LABEL_TITLES = ("label", "class", "target", "category", "y")  # in the order of preference
_MOST_NAMES_SHOWN = 10  # in a warning
_LITERAL = "pass --literal-labels (in Python, literal_labels=True)"


def label_column(where: str, header: Row, body: list[Row], reading: Reading) -> int | None:
    """The column that the user named, or else one with a usual title. A y beside an x is a coordinate."""
    if reading.label_column is not None:
        return named_column(where, header, reading.label_column)
    position = find_column(header, _LABEL_TITLES, reading)
    words = header.words()
    if position is None or words[position] != "y" or "x" not in words or reading.y_is_label:
        return position

    title = header.cells[position]
    are_numbers = [_is_in_digits(row.cell(position)) for row in body]
    if all(are_numbers):
        warnings.warn(
            f"{where}: the column {title!r} stands beside x, so it is read as a feature, and no node has a label. "
            f"If it holds the labels, pass --label-column {title} (in Python, label_column={title!r}).",
            stacklevel=CALLER,
        )
        return None
    if any(are_numbers):
        warnings.warn(
            f"{where}: the column {title!r} stands beside x, but line {body[are_numbers.index(False)].line} has no "
            f"number there, so it is read as the labels. If it is a feature, fill it in. If not, pass --label-column "
            f"{title} (in Python, label_column={title!r}).",
            stacklevel=CALLER,
        )
    return position


def find_column(header: Row, titles: tuple[str, ...], reading: Reading) -> int | None:
    """The column with the first of ``titles`` that is there, and is none of a model's features."""
    features = reading.feature_columns(header)
    for title in titles:
        for position, word in enumerate(header.words()):
            if word == title and position not in features:
                return position
    return None


def classes_and_labels(where: str, cells: list[str], reading: Reading) -> tuple[list[str], Tensor]:
    """The sorted class names, and each node's position among them."""
    class_of_cell = {cell: cell for cell in sorted(set(cells) - {""})}
    if not reading.literal_labels:
        class_of_cell = _merge_numbers(where, _without_markers(where, list(class_of_cell)))
    class_names = sorted(set(class_of_cell.values()))

    spellings = Counter(name.casefold() for name in class_names)
    alike = [name for name in class_names if spellings[name.casefold()] > 1]
    if alike:
        warnings.warn(
            f"{where}: the labels {alike[:_MOST_NAMES_SHOWN]} differ only in case, and count as different classes.",
            stacklevel=CALLER,
        )
    label_of_class = {name: label for label, name in enumerate(class_names)}
    label_of_cell = {cell: label_of_class[name] for cell, name in class_of_cell.items()}
    return class_names, torch.tensor([label_of_cell.get(cell, UNLABELLED) for cell in cells])


def _is_in_digits(cell: str) -> bool:
    """`yes` and `no` count as numbers elsewhere, but they are no coordinates."""
    return is_number(cell) and not cell.isalpha()


def _without_markers(where: str, names: list[str]) -> list[str]:
    """The names that do not stand for a missing value. `Na` is sodium, and `-` beside `+` is a sign."""
    real = {"Na", "-"} if "+" in names else {"Na"}
    markers = [name for name in names if name.lower() in MISSING_MARKERS | {"?"} and name not in real]
    if markers:
        warnings.warn(
            f"{where}: the labels {markers} are taken for missing values, so those nodes have no label. "
            f"If they are classes, {_LITERAL}.",
            stacklevel=CALLER + 1,
        )
    return [name for name in names if name not in markers]


def _merge_numbers(where: str, names: list[str]) -> dict[str, str]:
    """Each name's class. Names change only if some whole number is written in two ways."""
    plain = {name: without_zero_fraction(name) for name in names}
    counts = Counter(plain.values())
    alike = [name for name in names if counts[plain[name]] > 1]
    if not alike:
        return {name: name for name in names}
    warnings.warn(
        f"{where}: among the labels {alike[:_MOST_NAMES_SHOWN]}, equal numbers count as one class. "
        f"To keep them apart, {_LITERAL}.",
        stacklevel=CALLER + 1,
    )
    return plain
