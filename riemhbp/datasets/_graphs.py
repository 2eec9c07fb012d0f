"""The named graphs, with their raw features."""

import pickle
import shutil
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph
from torch_geometric.data import Data
from torch_geometric.io import read_planetoid_data
from torch_geometric.utils import remove_self_loops, to_undirected

from riemhbp._parts import GRAPHS
from riemhbp._runtime.errors import check_choice
from riemhbp.datasets._files import SOURCES, DataRoot, fetch, fetch_all
from riemhbp.datasets._ogb import SPLITS, load_ogb
from riemhbp.graph._internal import PARTS, random_split

_PLANETOID = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed"}
_AIRPORT_CLASS_EDGES = (1, 8 / 7, 9 / 7)
_DIGIT_NEIGHBOURS = 5


def load_graph(name: str, *, data_root: DataRoot = None) -> Data:
    """A named graph with raw features, undirected edges, labels and three disjoint masks.

    Args:
        name: ``"cora"``, ``"citeseer"`` or ``"pubmed"``, with their public splits; ``"airport"`` or ``"digits"``, with
            one fixed 70/15/15 split. ``"digits"`` needs no download. ``"ogbn-arxiv"`` or ``"ogbn-products"``, with
            their official splits, must be unpacked by hand.
        data_root: A folder to look in before downloading. By default ``$RIEMHBP_DATA``. It is never written to.
    """
    name = graph_name(name)
    if name in SPLITS:
        return load_ogb(name, data_root)
    if name in _PLANETOID:
        return _planetoid(name, data_root)
    x, edges, labels = _digits() if name == "digits" else _airport(fetch("upstream/airport.p", data_root))
    edge_index, _ = remove_self_loops(to_undirected(torch.as_tensor(edges).long(), num_nodes=len(x)))
    y = torch.as_tensor(labels).long()
    masks = dict(zip(PARTS, random_split(y, seed=0), strict=True))
    return Data(x=torch.as_tensor(x).float(), edge_index=edge_index, y=y, **masks)


def graph_name(name: str) -> str:
    name = str(name).lower()
    check_choice("graph", name, GRAPHS)
    return name


def _planetoid(name: str, data_root: DataRoot) -> Data:
    files = fetch_all([path for path in SOURCES if path.startswith(f"planetoid/{_PLANETOID[name]}/")], data_root)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for file in files:  # these are pickles: the reader must see only the checked ones, wherever each was found
            shutil.copyfile(file, Path(folder, file.name))
        return read_planetoid_data(folder, name)


def _digits() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    x, labels = load_digits(return_X_y=True)
    return x, np.stack(kneighbors_graph(x, _DIGIT_NEIGHBOURS).nonzero()), labels


class _PickledGraph:
    """Stands in for networkx's ``Graph``, of which only two dictionaries are read."""

    _node: dict[int, dict[str, np.ndarray]]
    _adj: dict[int, dict[int, object]]


class _AirportUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _PickledGraph if module.startswith("networkx") else super().find_class(module, name)


def _airport(file: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Four features, and a label that bins the fifth. ``file`` is a pickle whose hash has been checked."""
    with file.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        graph = _AirportUnpickler(stream).load()
    index = {node: row for row, node in enumerate(graph._node)}
    table = np.array([attributes["feat"] for attributes in graph._node.values()])
    edges = np.array([(index[a], index[b]) for a, neighbours in graph._adj.items() for b in neighbours]).T
    return table[:, :4], edges, np.digitize(table[:, 4], _AIRPORT_CLASS_EDGES)
