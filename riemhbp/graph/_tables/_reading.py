"""How a graph's tables are to be read."""

import re
from dataclasses import dataclass

from riemhbp._io.table import Row, as_word
from riemhbp._runtime.errors import InputError, suggestion
from riemhbp.graph._data._names import plain_title

CALLER = 5  # the stack level of read_graph's caller, from a helper of read_nodes or read_edges

_WHOLE_NUMBER = re.compile(r"(-?(0|[1-9]\d*))([.,]0+)?")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """``read_graph``'s options, and three that serve a model or a run which is already there.

    Attributes:
        features: The model's features. They are not taken for labels or for a split, and no others are read.
        y_is_label: A column y holds the labels even beside a column x, as in release 0.1.0.
        ignores_weights: The model was trained without weights, so a column of them gets a warning and is not read.
    """

    encoding: str | None = None
    separator: str | None = None
    label_column: str | None = None
    literal_labels: bool = False
    weight_column: str | None = None
    weighted: bool = True

    features: tuple[str, ...] = ()
    y_is_label: bool = False
    ignores_weights: bool = False

    def feature_columns(self, header: Row) -> set[int]:
        """The columns that hold any of ``features``."""
        wanted = {plain_title(name) for name in self.features}
        return {column for column, title in enumerate(header.cells) if plain_title(title) in wanted}


def named_column(where: str, header: Row, title: str) -> int:
    """The column that the user named, in that spelling or else in any case."""
    if title in header.cells:
        return header.cells.index(title)
    word = as_word(str(title))
    if word and word in header.words():
        return header.words().index(word)
    raise InputError(
        f"{where}, line {header.line}: there is no column {title!r}.{suggestion(str(title), header.cells)}"
    )


def without_zero_fraction(cell: str) -> str:
    """`7.0` as `7`. A data frame writes whole numbers so as soon as one of a column's cells is missing."""
    whole = _WHOLE_NUMBER.fullmatch(cell)
    return whole[1] if whole else cell
