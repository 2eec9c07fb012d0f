"""A user's graph: a folder with nodes.csv and edges.csv."""

import os
import re
import warnings
from collections import Counter
from pathlib import Path

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.utils import remove_self_loops, to_undirected

from riemhbp._io.numbers import is_number, parse_numbers
from riemhbp._io.table import TITLE_ROWS, Row, below_header, id_column, read_text, split_rows
from riemhbp._runtime.errors import InputError
from riemhbp.graph._data._checks import PARTS, UNLABELLED, random_split

_LABEL = ("label", "class", "target", "category", "y")
_SPLIT = ("split", "set", "partition")
_PART = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "dev": 1, "test": 2, "testing": 2, "": -1}
_ENDS = (
    ("source", "target"),
    ("sourceid", "targetid"),
    ("from", "to"),
    ("src", "dst"),
    ("id1", "id2"),
    ("node1", "node2"),
)


def read_graph(folder: str | os.PathLike[str]) -> Data:
    """Read ``nodes.csv`` and ``edges.csv``, as docs/files.md describes them.

    Returns:
        ``x``, undirected ``edge_index``, ``y``, and the three masks if there is a split column. The lists
        ``node_ids``, ``feature_names`` and ``class_names`` hold the user's own names.
    """
    (nodes, node_rows), (edges, edge_rows) = (_rows(Path(folder), name) for name in ("nodes.csv", "edges.csv"))
    data = _nodes(nodes, node_rows)
    ends = _edges(edges, edge_rows, {name: row for row, name in enumerate(data.node_ids)})
    data.edge_index, _ = remove_self_loops(to_undirected(ends, num_nodes=len(data.x)))
    return data


def _rows(folder: Path, name: str) -> tuple[str, list[Row]]:
    files = [file for file in folder.iterdir() if file.name.lower() == name]
    if len(files) != 1:
        raise InputError(f"{folder} must hold one {name}, but has {len(files)}.")
    return str(files[0]), split_rows(str(files[0]), read_text(files[0]))


def _nodes(where: str, rows: list[Row]) -> Data:
    position = next((i for i, row in enumerate(rows[:TITLE_ROWS]) if id_column(row) is not None), None)
    if position is None or not (body := below_header(rows, position)):
        raise InputError(f"{where} needs a header with a column called id, and a row for each node below it.")
    header, words = rows[position], rows[position].words()
    ids = id_column(header)
    label, split = (next((words.index(word) for word in names if word in words), None) for names in (_LABEL, _SPLIT))
    if re.fullmatch(r"(grand )?totals?:?|sum", body[-1].cell(ids).lower()) and not body[-1].cell(label):
        warnings.warn(f"{where}, line {body.pop().line} is a row of totals, and is left out.", stacklevel=3)
    features = _feature_columns(where, header, body, (ids, label, split))
    lines: dict[str, int] = {}
    for row in body:
        if len(row.cells) > len(words):
            raise InputError(f"{where}, line {row.line}: {len(row.cells)} cells, but the header has {len(words)}.")
        if not (name := row.cell(ids)):
            raise InputError(f"{where}, line {row.line}: the id is blank.")
        if lines.setdefault(name, row.line) != row.line:
            raise InputError(f"{where}, line {row.line}: duplicate id {name!r}, which line {lines[name]} has too.")
    classes, y = _labels(where, [row.cell(label) for row in body])
    x = torch.from_numpy(parse_numbers(where, body, features))
    masks = _masks(where, body, split, y) if any(row.cell(split) for row in body) else {}
    return Data(x=x, y=y, node_ids=list(lines), feature_names=list(features), class_names=classes, **masks)


def _feature_columns(where: str, header: Row, body: list[Row], taken: tuple[int | None, ...]) -> dict[str, int]:
    """A column without a title is a data frame's index."""
    if twice := [title for title, count in Counter(header.cells).items() if title and count > 1]:
        raise InputError(f"{where}, line {header.line}: two columns are called {twice[0]!r}.")
    columns = {title: column for column, title in enumerate(header.cells) if title and column not in taken}
    numeric = {title: column for title, column in columns.items() if any(is_number(row.cell(column)) for row in body)}
    if not numeric:
        raise InputError(f"{where}, line {header.line}: there is no column of numbers to use as features.")
    if text := sorted(columns.keys() - numeric.keys()):
        warnings.warn(f"{where}: the columns {text[:10]} hold no numbers, and are left out.", stacklevel=4)
    return numeric


def _labels(where: str, cells: list[str]) -> tuple[list[str], Tensor]:
    classes = sorted(set(cells) - {""})
    folded = Counter(name.casefold() for name in classes)
    if alike := [name for name in classes if folded[name.casefold()] > 1]:
        warnings.warn(
            f"{where}: the labels {alike[:6]} differ only in case, and count as different classes.", stacklevel=4
        )
    index = {"": UNLABELLED} | {name: number for number, name in enumerate(classes)}
    return classes, torch.tensor([index[cell] for cell in cells])


def _masks(where: str, rows: list[Row], column: int | None, y: Tensor) -> dict[str, Tensor]:
    """A validation or test part without labelled nodes is drawn from the training nodes."""
    for row in rows:
        if row.cell(column).lower() not in _PART:
            raise InputError(
                f"{where}, line {row.line}: unknown split {row.cell(column)!r}. Use train, val, test or a blank."
            )
    part = torch.tensor([_PART[row.cell(column).lower()] for row in rows]).masked_fill(y == UNLABELLED, -1)
    for number, drawn in enumerate(random_split(y.masked_fill(part != 0, UNLABELLED), seed=0)):
        if not (part == number).any():
            part[drawn] = number
    return {name: part == number for number, name in enumerate(PARTS)}


def _edges(where: str, rows: list[Row], index: dict[str, int]) -> Tensor:
    columns, body = _edge_columns(where, rows, index)
    if not body:
        raise InputError(f"{where} has no edges.")
    for row in body:
        for name in map(row.cell, columns):
            if name not in index:
                raise InputError(
                    f"{where}, line {row.line}: {name!r} is an unknown node. Each end must be an id in nodes.csv."
                )
    return torch.tensor([[index[row.cell(column)] for row in body] for column in columns])


def _edge_columns(where: str, rows: list[Row], index: dict[str, int]) -> tuple[tuple[int, int], list[Row]]:
    """Under a known header its columns. Otherwise the first two, less leading rows that name no node."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        if any(cell in index for cell in row.cells[:2]) or all(row.cell(end).isdigit() for end in (0, 1)):
            if position and len(rows[position - 1].cells) > 1:
                warnings.warn(
                    f"{where}, line {rows[position - 1].line} names no node, and was taken for a header.", stacklevel=4
                )
            return (0, 1), rows[position:]
        for first, second in _ENDS:
            if {first, second} <= set(words := row.words()):
                return (words.index(first), words.index(second)), below_header(rows, position)
    return (0, 1), rows
