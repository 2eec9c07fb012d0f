"""A graph's undirected edges, split 85/5/10."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.transforms import RandomLinkSplit
from torch_geometric.utils import remove_self_loops, to_undirected

from riemhbp._runtime.errors import InputError
from riemhbp._runtime.randomness import seeded

_FEWEST_EDGES = 20


class HeldOut(NamedTuple):
    pairs: Tensor  # (2, n): edges, and as many pairs that are no edges
    linked: Tensor


def split_links(edge_index: Tensor, nodes: int, seed: int) -> tuple[Tensor, HeldOut, HeldOut]:
    """The training edges, each once, then the validation and test pairs."""
    edges, _ = remove_self_loops(to_undirected(edge_index, num_nodes=nodes))  # also merges repeats
    if (count := edges.shape[1] // 2) < _FEWEST_EDGES:
        raise InputError(f"Link prediction needs at least {_FEWEST_EDGES} distinct edges, got {count}.")
    if count > 0.4 * nodes * (nodes - 1):
        raise InputError("Over 80% of all pairs of nodes are linked, which leaves too few negatives.")
    split = RandomLinkSplit(num_val=0.05, num_test=0.1, is_undirected=True, add_negative_train_samples=False)
    with seeded(seed):
        train, validation, test = split(Data(edge_index=edges, num_nodes=nodes))
    validation, test = (HeldOut(part.edge_label_index, part.edge_label) for part in (validation, test))
    return train.edge_label_index, validation, test


def both_ways(edges: Tensor) -> Tensor:
    return torch.cat([edges, edges.flip(0)], 1)
