"""The graph attention network (Veličković et al. 2018)."""

from torch_geometric.nn import GATConv

from riemhbp.graph._backbones._attention import AttentionStack


class GAT(AttentionStack):
    default_heads = 8

    def make_layer(self, in_features: int) -> GATConv:
        heads = self.heads(self.recipe)
        return GATConv(in_features, self.recipe.hidden // heads, heads=heads)
