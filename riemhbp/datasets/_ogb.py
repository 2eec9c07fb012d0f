"""The Open Graph Benchmark's node classification graphs, from their unpacked folders.

Only the plain CSV files are read, so nothing in a folder can run as code. That matters because these files, unlike the
other data sets', have no checksum. The ogb package is not used: importing it contacts PyPI, and its data set classes
unpickle a cache, write one, and ask questions on the terminal.
"""

import warnings
import zlib
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from riemhbp._runtime import quiet_pyg  # noqa: F401
from riemhbp._runtime.errors import InputError
from riemhbp.datasets._files import DataRoot, cache_folder, root_folder
from riemhbp.graph._internal import PARTS

# isort: split
# These come after `quiet_pyg`, which keeps back a warning on the first import of torch-geometric.
from torch_geometric.data import Data
from torch_geometric.utils import index_to_mask, to_undirected

SPLITS = {"ogbn-arxiv": "time", "ogbn-products": "sales_ranking"}  # the folder of each graph's official split
_SPLIT_FILES = ("train", "valid", "test")  # in the order of PARTS
_ADDRESS = "https://snap.stanford.edu/ogb/data/nodeproppred/{}.zip"


def load_ogb(name: str, data_root: DataRoot) -> Data:
    folder = _find_folder(name, data_root)
    try:
        return _read_folder(folder, SPLITS[name])
    except ValueError as error:
        raise InputError(f"{folder} is incomplete or damaged ({error}). Unpack {name} again.") from error


def _find_folder(name: str, data_root: DataRoot) -> Path:
    """The folder may be named as the ogb package names it, or as the archive does."""
    root = root_folder(data_root) or cache_folder()
    short_name = name.removeprefix("ogbn-")
    for folder in (root / f"ogbn_{short_name}", root / short_name):
        if (folder / "raw").is_dir():
            return folder
    raise InputError(
        f"{name} is not in {root}. Fetch {_ADDRESS.format(short_name)} and unpack it there, "
        "or in a folder that you name with --data-root or RIEMHBP_DATA."
    )


def _read_folder(folder: Path, split: str) -> Data:
    """Whatever is wrong with the files is a ``ValueError``."""
    raw = folder / "raw"
    node_count = int(_read_table(raw / "num-node-list.csv.gz", np.int64, rows=1, columns=1))
    edge_count = int(_read_table(raw / "num-edge-list.csv.gz", np.int64, rows=1, columns=1))
    features = _read_table(raw / "node-feat.csv.gz", np.float32, rows=node_count)
    labels = _read_table(raw / "node-label.csv.gz", np.int64, rows=node_count, columns=1)
    edges = _read_nodes(raw / "edge.csv.gz", node_count, rows=edge_count, columns=2)

    masks = {}
    for part, file in zip(PARTS, _SPLIT_FILES, strict=True):
        nodes = _read_nodes(folder / "split" / split / f"{file}.csv.gz", node_count, rows=None, columns=1)
        masks[part] = index_to_mask(nodes[:, 0], node_count)
    edge_index = to_undirected(edges.T, num_nodes=node_count)
    return Data(x=features, edge_index=edge_index, y=labels[:, 0], **masks)


def _read_nodes(file: Path, node_count: int, rows: int | None, columns: int) -> Tensor:
    """A table whose entries are the numbers of nodes."""
    nodes = _read_table(file, np.int64, rows, columns)
    if nodes.min() < 0 or nodes.max() >= node_count:
        raise ValueError(f"{file.name} names a node outside 0 to {node_count - 1:,}")
    return nodes


def _read_table(file: Path, dtype: type[np.generic], rows: int | None, columns: int | None = None) -> Tensor:
    """A compressed table of numbers, which must have as many rows and columns as are given."""
    try:
        with warnings.catch_warnings(action="error", category=UserWarning):  # numpy only warns of an empty file
            table = np.loadtxt(file, dtype, delimiter=",", ndmin=2)
    except (OSError, EOFError, ValueError, UserWarning, zlib.error) as error:
        raise ValueError(f"{file.name}: {error}") from error
    if rows is not None and table.shape[0] != rows:
        raise ValueError(f"{file.name} has {table.shape[0]:,} rows, expected {rows:,}")
    if columns is not None and table.shape[1] != columns:
        raise ValueError(f"{file.name} has {table.shape[1]:,} columns, expected {columns:,}")
    return torch.from_numpy(table)
