"""A user's graph: a folder with nodes.csv and edges.csv."""

import os
from pathlib import Path

from torch_geometric.data import Data
from torch_geometric.utils import remove_self_loops, to_undirected

from riemhbp._io.table import Row, read_text, split_rows
from riemhbp._runtime.errors import InputError
from riemhbp.graph._data._edge_table import read_edges
from riemhbp.graph._data._node_table import read_nodes


def read_graph(folder: str | os.PathLike[str]) -> Data:
    """Read ``nodes.csv`` and ``edges.csv``, as docs/files.md describes them.

    Returns:
        ``x``, undirected ``edge_index``, ``y``, and the three masks if there is a split column. The lists
        ``node_ids``, ``feature_names`` and ``class_names`` hold the user's own names.
    """
    node_file, node_rows = _read_table(Path(folder), "nodes.csv")
    edge_file, edge_rows = _read_table(Path(folder), "edges.csv")
    data = read_nodes(node_file, node_rows)
    edges = read_edges(edge_file, edge_rows, data.node_ids)
    both_ways = to_undirected(edges, num_nodes=len(data.x))
    data.edge_index, _ = remove_self_loops(both_ways)
    return data


def _read_table(folder: Path, name: str) -> tuple[str, list[Row]]:
    """The path and the rows of the file that has this name, in upper or lower case."""
    files = [file for file in folder.iterdir() if file.name.lower() == name]
    if len(files) != 1:
        raise InputError(f"{folder} must hold one {name}, but has {len(files)}.")
    where = str(files[0])
    return where, split_rows(where, read_text(files[0]))
