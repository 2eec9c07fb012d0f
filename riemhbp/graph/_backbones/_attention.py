"""The base of the backbones whose layers have several attention heads."""

from typing import ClassVar

import torch
from torch import Tensor
from torch_geometric.utils import scatter, softmax

from riemhbp._runtime.errors import InputError, check_count
from riemhbp.graph._backbones._stack import Stack
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._recipe import Recipe


class AttentionStack(Stack):
    """The heads' outputs are joined side by side, so each gets an equal share of ``recipe.hidden``.

    torch-geometric's attention layers take no edge weights, so a subclass writes its layer out for a weighted graph.
    """

    options = ("skip", "heads")
    default_heads: ClassVar[int]

    @classmethod
    def heads(cls, recipe: Recipe) -> int:
        return cls.default_heads if recipe.heads is None else recipe.heads

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        heads = cls.heads(recipe)
        check_count("heads", heads)
        if recipe.hidden % heads != 0:
            raise InputError(f"hidden must be a multiple of {recipe.backbone}'s {heads} heads, got {recipe.hidden}.")

    def by_head(self, features: Tensor) -> Tensor:
        """``(nodes, hidden)`` as ``(nodes, heads, width)``."""
        return features.unflatten(1, (self.heads(self.recipe), -1))


def attend(scores: Tensor, values: Tensor, edges: Edges, target_count: int) -> Tensor:
    """Σ_j w_ij exp(e_ij) v_j / Σ_j w_ij exp(e_ij) for each target i, with the heads side by side.

    Args:
        scores: e, ``(edges, heads)``.
        values: v, ``(sources, heads, width)``.
        edges: With their weights w.
        target_count: The number of rows in the result.
    """
    assert edges.weights is not None
    sources, targets = edges.pairs
    dtype = torch.promote_types(scores.dtype, torch.float32)  # Autocast's types are too coarse for a logarithm.
    log_weights = edges.weights.log().to(dtype)
    attention = softmax(scores + log_weights[:, None], targets, num_nodes=target_count)
    messages = attention[:, :, None] * values.index_select(0, sources)
    return scatter(messages, targets, dim_size=target_count).flatten(1)
