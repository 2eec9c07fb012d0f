"""GraphSAGE with the mean aggregator (Hamilton et al. 2017)."""

from torch import Tensor
from torch.nn.functional import linear
from torch_geometric.nn import SAGEConv

from riemhbp.graph._backbones._stack import Stack
from riemhbp.graph._operators._block import Block
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._inputs import Inputs


class SAGE(Stack):
    """Each layer is M h W_l + b + h W_r, where M averages over a node's neighbours, by the edges' weights."""

    reads_edges = False

    def make_layer(self, in_features: int) -> SAGEConv:
        return SAGEConv(in_features, self.recipe.hidden)

    def on_graph(self, convolution: SAGEConv, x: Tensor, inputs: Inputs, edges: Edges) -> Tensor:
        # W_l is applied before the mean, so that the first layer reads the features through a linear map.
        neighbours = inputs.mean @ linear(x, convolution.lin_l.weight) + convolution.lin_l.bias
        return neighbours + convolution.lin_r(x)

    def on_block(self, convolution: SAGEConv, x: Tensor, block: Block) -> Tensor:
        neighbours = convolution.lin_l(block.mean(x))
        return neighbours + convolution.lin_r(x[: block.targets])
