"""The graph convolutional network (Kipf and Welling 2017)."""

from torch import Tensor
from torch_geometric.nn import GCNConv

from riemhbp.graph._backbones._stack import Stack
from riemhbp.graph._operators._block import Block
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._inputs import Inputs


class GCN(Stack):
    """Each layer is A h W + b, where A is the normalised adjacency with self-loops.

    A depends on the degrees in the whole graph, so both forms take it ready-made rather than from a part of the edges.
    """

    reads_edges = False

    def make_layer(self, in_features: int) -> GCNConv:
        return GCNConv(in_features, self.recipe.hidden)

    def on_graph(self, convolution: GCNConv, x: Tensor, inputs: Inputs, edges: Edges) -> Tensor:
        return inputs.adjacency @ convolution.lin(x) + convolution.bias

    def on_block(self, convolution: GCNConv, x: Tensor, block: Block) -> Tensor:
        return convolution.lin(block.smoothed(x)) + convolution.bias
