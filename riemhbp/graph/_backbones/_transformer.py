"""The graph transformer (Shi et al. 2021)."""

import math

from torch import Tensor
from torch_geometric.nn import TransformerConv

from riemhbp.graph._backbones._attention import AttentionStack, attend
from riemhbp.graph._operators._edges import Edges


class Transformer(AttentionStack):
    """A node i attends to its neighbours j with the scores query_i · key_j / √width, and adds a linear map of h_i."""

    default_heads = 2

    def make_layer(self, in_features: int) -> TransformerConv:
        heads = self.heads(self.recipe)
        return TransformerConv(in_features, self.recipe.hidden // heads, heads=heads)

    def weighted(self, convolution: TransformerConv, x: Tensor, x_targets: Tensor, edges: Edges) -> Tensor:
        sources, targets = edges.pairs
        queries = self.by_head(convolution.lin_query(x_targets)).index_select(0, targets)
        keys = self.by_head(convolution.lin_key(x)).index_select(0, sources)
        values = self.by_head(convolution.lin_value(x))
        scores = (queries * keys).sum(2) / math.sqrt(convolution.out_channels)
        return attend(scores, values, edges, len(x_targets)) + convolution.lin_skip(x_targets)
