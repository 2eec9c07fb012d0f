"""Graphs for tests."""

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.utils import stochastic_blockmodel_graph

from riemhbp.graph._data._split import PARTS, random_split


def communities(dtype=torch.float32):
    """Three communities, whose features alone leave many nodes in doubt."""
    torch.manual_seed(0)
    y = torch.arange(3).repeat_interleave(60)
    edges = stochastic_blockmodel_graph([60] * 3, 0.005 + 0.15 * torch.eye(3))
    masks = dict(zip(PARTS, random_split(y, 0), strict=True))
    return Data(x=(torch.randn(180, 8) + 1.5 * torch.eye(8)[y]).to(dtype), edge_index=edges, y=y, **masks)


def write_ogb(data, root, name):
    """The files of OGB's archive, with each edge in one direction."""
    folder, split = root / name.replace("-", "_"), {"ogbn-arxiv": "time", "ogbn-products": "sales_ranking"}[name]
    edges = data.edge_index[:, data.edge_index[0] < data.edge_index[1]].T
    tables = {"raw/edge": edges, "raw/node-feat": data.x, "raw/node-label": data.y}
    tables |= {"raw/num-node-list": [len(data.x)], "raw/num-edge-list": [len(edges)], "raw/node_year": data.y + 2017}
    for part, mask in zip(["train", "valid", "test"], PARTS, strict=True):
        tables[f"split/{split}/{part}"] = data[mask].nonzero().flip(0)
    for path, table in tables.items():
        (file := folder / f"{path}.csv.gz").parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(file, table, "%.9g", ",")
    (folder / "RELEASE_v1.txt").touch()
    return folder
