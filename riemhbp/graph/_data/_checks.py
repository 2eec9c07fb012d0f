"""Checks on a user's ``Data``, and its split."""

import torch
from torch import Tensor
from torch_geometric.data import Data

from riemhbp._runtime.errors import InputError
from riemhbp.manifolds._internal import check_finite

PARTS = ("train_mask", "val_mask", "test_mask")
UNLABELLED = -1
_HELD_OUT = 0.15


def _describe(value: object) -> str:
    return f"{value.dtype} of shape {tuple(value.shape)}" if isinstance(value, Tensor) else type(value).__name__


def _is_whole(tensor: Tensor) -> bool:
    return not tensor.is_floating_point() and tensor.dtype != torch.bool


def features_and_edges(data: Data) -> tuple[Tensor, Tensor]:
    """Dense floating-point features and a checked edge list."""
    if not isinstance(data, Data):
        raise InputError(f"Expected a torch_geometric.data.Data, got {type(data).__name__}.")
    x, edges = data.x, data.edge_index
    if not isinstance(x, Tensor) or x.ndim != 2 or not x.numel():
        raise InputError(f"data.x must be a tensor of shape (nodes, features), got {_describe(x)}.")
    x = x.detach().to_dense().to(torch.promote_types(x.dtype, torch.float32))
    check_finite("data.x", x)
    return x, checked_pairs("data.edge_index", edges, len(x))


def checked_pairs(what: str, pairs: object, nodes: int) -> Tensor:
    if not isinstance(pairs, Tensor) or pairs.ndim != 2 or len(pairs) != 2 or not _is_whole(pairs):
        raise InputError(f"{what} must be integers of shape (2, edges), got {_describe(pairs)}.")
    outside = pairs[(pairs < 0) | (pairs >= nodes)]
    if len(outside):
        raise InputError(f"{what} names node {outside[0].item()}, but data.x has rows 0 to {nodes - 1}.")
    return pairs.long()


def labels_and_split(data: Data, seed: int) -> tuple[Tensor, list[Tensor]]:
    """The labels, and the training, validation and test masks: the graph's own, or else ``random_split``."""
    labels, nodes = data.y, len(data.x)
    if not isinstance(labels, Tensor) or labels.shape not in ((nodes,), (nodes, 1)) or not _is_whole(labels):
        raise InputError(f"data.y must hold one integer for each of {nodes} nodes, got {_describe(labels)}.")
    labels = labels.reshape(-1).long()
    own = any(part in data for part in PARTS)
    masks = [getattr(data, part, None) for part in PARTS] if own else random_split(labels, seed)
    checked: list[Tensor] = []
    for part, mask in zip(PARTS, masks, strict=True):
        if not isinstance(mask, Tensor) or mask.dtype != torch.bool or mask.shape != (nodes,):
            raise InputError(
                f"data.{part} must be booleans of shape ({nodes},), got {_describe(mask)}. "
                "Give all three masks, or none for a random split."
            )
        if not mask.any():
            raise InputError(f"data.{part} selects no node." if own else "Too few labelled nodes to split three ways.")
        checked.append(mask)
    uses = torch.stack(checked).sum(0)
    if (uses > 1).any():
        raise InputError(f"Node {(uses > 1).nonzero()[0].item()} is in more than one of {', '.join(PARTS)}.")
    wrong = (labels < UNLABELLED) | (labels >= nodes) | ((labels == UNLABELLED) & (uses > 0))
    if wrong.any():
        node = int(wrong.nonzero()[0])
        raise InputError(
            f"The label {labels[node].item()} of node {node} is out of range. Classes are numbered from 0, "
            f"and {UNLABELLED} marks an unlabelled node, which no mask may select."
        )
    return labels, checked


def random_split(labels: Tensor, seed: int) -> list[Tensor]:
    """Disjoint 70/15/15 masks over the labelled nodes, with those shares in each class."""
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(seed)).to(labels.device)
    part = torch.full_like(labels, -1)
    for label in labels[labels >= 0].unique():
        members = order[labels[order] == label]
        held = round(_HELD_OUT * len(members))
        part[members], part[members[:held]], part[members[held : 2 * held]] = 0, 1, 2
    return [part == index for index in range(3)]
