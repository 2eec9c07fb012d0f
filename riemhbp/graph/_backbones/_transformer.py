"""The graph transformer (Shi et al. 2021)."""

from torch_geometric.nn import TransformerConv

from riemhbp.graph._backbones._attention import AttentionStack


class Transformer(AttentionStack):
    default_heads = 2

    def make_layer(self, in_features: int) -> TransformerConv:
        heads = self.heads(self.recipe)
        return TransformerConv(in_features, self.recipe.hidden // heads, heads=heads)
