"""The table edges.csv."""

import warnings
from collections.abc import Collection

import torch
from torch import Tensor

from riemhbp._io.table import TITLE_ROWS, Row, below_header
from riemhbp._runtime.errors import InputError

# The titles of the two ends' columns.
_END_TITLES = (
    ("source", "target"),
    ("sourceid", "targetid"),
    ("from", "to"),
    ("src", "dst"),
    ("id1", "id2"),
    ("node1", "node2"),
)
_FIRST_TWO = (0, 1)
_CALLER = 4  # the stack level of read_graph's caller, from a helper of read_edges


def read_edges(where: str, rows: list[Row], node_ids: list[str]) -> Tensor:
    """The edges in the rows of the file ``where``, as positions in ``node_ids``, ``(2, edges)``."""
    number_of_id = {name: number for number, name in enumerate(node_ids)}
    columns, body = _columns_and_body(where, rows, number_of_id)
    if not body:
        raise InputError(f"{where} has no edges.")
    ends = []
    for row in body:
        for column in columns:
            name = row.cell(column)
            if name not in number_of_id:
                raise InputError(
                    f"{where}, line {row.line}: {name!r} is an unknown node. Each end must be an id in nodes.csv."
                )
            ends.append(number_of_id[name])
    return torch.tensor(ends).view(-1, 2).T


def _columns_and_body(where: str, rows: list[Row], node_ids: Collection[str]) -> tuple[tuple[int, int], list[Row]]:
    """Under a known header, its columns. Otherwise the first two, without the leading rows that name no node."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        if _looks_like_an_edge(row, node_ids):
            if position > 0 and len(rows[position - 1].cells) > 1:
                line = rows[position - 1].line
                warnings.warn(f"{where}, line {line} names no node, and was taken for a header.", stacklevel=_CALLER)
            return _FIRST_TWO, rows[position:]
        words = row.words()
        for source, target in _END_TITLES:
            if source in words and target in words:
                return (words.index(source), words.index(target)), below_header(rows, position)
    return _FIRST_TWO, rows


def _looks_like_an_edge(row: Row, node_ids: Collection[str]) -> bool:
    """Two whole numbers are no header, even if they name no node."""
    ends = [row.cell(column) for column in _FIRST_TWO]
    return any(end in node_ids for end in ends) or all(end.isdigit() for end in ends)
