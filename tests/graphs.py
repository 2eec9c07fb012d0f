"""Graphs for tests."""

import torch
from torch_geometric.data import Data
from torch_geometric.utils import stochastic_blockmodel_graph

from riemhbp.graph._data import PARTS, random_split


def communities(dtype=torch.float32):
    """Three communities, whose features alone leave many nodes in doubt."""
    torch.manual_seed(0)
    y = torch.arange(3).repeat_interleave(60)
    edges = stochastic_blockmodel_graph([60] * 3, 0.005 + 0.15 * torch.eye(3))
    masks = dict(zip(PARTS, random_split(y, 0), strict=True))
    return Data(x=(torch.randn(180, 8) + 1.5 * torch.eye(8)[y]).to(dtype), edge_index=edges, y=y, **masks)
