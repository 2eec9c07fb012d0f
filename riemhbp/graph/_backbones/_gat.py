"""The graph attention network (Veličković et al. 2018)."""

from torch import Tensor
from torch.nn.functional import leaky_relu
from torch_geometric.nn import GATConv

from riemhbp.graph._backbones._attention import AttentionStack, attend
from riemhbp.graph._operators._edges import Edges


class GAT(AttentionStack):
    """A node i attends to its neighbours j and to itself, with the scores leaky_relu(a_src · W h_j + a_dst · W h_i)."""

    default_heads = 8

    def make_layer(self, in_features: int) -> GATConv:
        heads = self.heads(self.recipe)
        return GATConv(in_features, self.recipe.hidden // heads, heads=heads)

    def weighted(self, convolution: GATConv, x: Tensor, x_targets: Tensor, edges: Edges) -> Tensor:
        edges = edges.with_loops(len(x_targets))
        sources, targets = edges.pairs
        values = self.by_head(convolution.lin(x))
        as_source = (values * convolution.att_src).sum(2).index_select(0, sources)
        as_target = (values * convolution.att_dst).sum(2).index_select(0, targets)
        scores = leaky_relu(as_source + as_target, convolution.negative_slope)
        return attend(scores, values, edges, len(x_targets)) + convolution.bias
