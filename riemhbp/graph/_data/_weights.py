"""The weights of a user's edges."""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from riemhbp._runtime.errors import InputError
from riemhbp.graph._data._checks import described
from riemhbp.graph._operators._edges import Edges

_CALLER = 4  # the stack level of the user's code, two calls above the function that calls one of these


def has_weights(data: Data) -> bool:
    """Whether the graph has an ``edge_weight`` that differs from having none. It need not be a valid one."""
    weights = _given_weights(data)
    if isinstance(weights, Tensor):
        return bool((weights != 1).any())
    return weights is not None


def weighted_edges(data: Data, edge_index: Tensor) -> Edges:
    """The graph's checked ``edge_index`` with its checked weights, if any. An edge of weight 0 is left out."""
    weights = _given_weights(data)
    if weights is None:
        return Edges(edge_index)
    count = edge_index.shape[1]
    if not isinstance(weights, Tensor) or weights.shape not in ((count,), (count, 1)) or weights.is_complex():
        raise InputError(f"data.edge_weight must hold one number for each of {count} edges, got {described(weights)}.")
    weights = weights.detach().flatten().to(edge_index.device, torch.float64)
    wrong = (~weights.isfinite() | (weights < 0)).nonzero()
    if len(wrong) > 0:
        edge = int(wrong[0])
        raise InputError(
            f"data.edge_weight must be finite and not negative, but edge {edge} has {weights[edge].item():g}. "
            "Correct it, or delete data.edge_weight to count all edges alike."
        )
    if not weights.sum().isfinite():
        raise InputError("data.edge_weight is too large to be added up. Divide it by its largest value.")
    if not has_weights(data):
        return Edges(edge_index)
    return Edges(edge_index, weights).select(weights > 0)


def undirected_edges(edges: Edges, nodes: int, where: str) -> Edges:
    """``Edges.undirected``, with a warning if that loses a weight."""
    largest = edges.undirected(nodes)
    if largest.weights is None:
        return largest
    smallest = edges.undirected(nodes, keep="min")
    assert smallest.weights is not None
    pair_count = int((smallest.weights != largest.weights).sum()) // 2
    if pair_count > 0:
        warnings.warn(
            f"{where} gives several weights to {pair_count:,} of its pairs of nodes, by repeating or reversing an "
            "edge. Edges are undirected here, so each pair keeps its largest weight. To add the weights up instead, "
            "list each pair once, with their sum.",
            stacklevel=_CALLER,
        )
    return largest


def warn_of_ignored_weights() -> None:
    warnings.warn(
        "This model was trained without edge weights, so it ignores the graph's. Train it again to use them.",
        stacklevel=2,
    )


def warn_of_edge_attr(data: Data) -> None:
    """Many of torch-geometric's data sets keep their weights there."""
    if data.get("edge_attr") is not None and data.get("edge_weight") is None:
        warnings.warn(
            "data.edge_attr is not used. If it holds the edges' weights, pass it as data.edge_weight.",
            stacklevel=_CALLER,
        )


def _given_weights(data: Data) -> object:
    weights = data.get("edge_weight")
    if isinstance(weights, np.ndarray) and weights.dtype.kind in "biuf":
        return torch.from_numpy(weights.astype(np.float64))
    return weights
