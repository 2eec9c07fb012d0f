"""The backbones. Each maps ``Inputs`` to ``recipe.hidden`` features for every node, or a ``Block`` at a time."""

from collections.abc import Callable

from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv, TransformerConv

from riemhbp.graph._block import Block
from riemhbp.graph._dropout import dropout
from riemhbp.graph._gcnii import GCNII
from riemhbp.graph._inputs import Inputs
from riemhbp.graph._recipe import Recipe

_CONVOLUTIONS: dict[str, Callable[[int, int, int], nn.Module]] = {
    "gcn": lambda width, hidden, heads: GCNConv(width, hidden),
    "gat": lambda width, hidden, heads: GATConv(width, hidden // heads, heads=heads),
    "sage": lambda width, hidden, heads: SAGEConv(width, hidden),
    "transformer": lambda width, hidden, heads: TransformerConv(width, hidden // heads, heads=heads),
}
_ON_A_BLOCK: dict[str, Callable[..., Tensor]] = {
    "gcn": lambda conv, x, block: conv.lin(block.smoothed(x)) + conv.bias,
    "gat": lambda conv, x, block: conv((x, x[: block.targets]), block.edge_index),
    "sage": lambda conv, x, block: conv.lin_l(block.mean(x)) + conv.lin_r(x[: block.targets]),
}
_ON_A_BLOCK["transformer"] = _ON_A_BLOCK["gat"]


class Convolutions(nn.Module):
    """A stack of torch-geometric's layers, each followed by relu and dropout."""

    def __init__(self, in_features: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, make = recipe, _CONVOLUTIONS[recipe.backbone]
        widths = [in_features] + [recipe.hidden] * (recipe.layers - 1)
        self.layers = nn.ModuleList(make(width, recipe.hidden, recipe._heads) for width in widths)
        self.skips = nn.ModuleList(nn.Linear(width, recipe.hidden) for width in widths if recipe.skip)

    def layer_parameters(self) -> list[nn.Parameter]:
        return [weight for layer in [*self.layers[1:], *self.skips[1:]] for weight in layer.parameters()]

    def forward(self, inputs: Inputs) -> Tensor:
        x = inputs.dropped(self.recipe.input_dropout * self.training)
        for index, layer in enumerate(self.layers):
            x = self._finish(index, layer(x, inputs.edge_index), x)
        return x

    def start(self, x: Tensor) -> Tensor:
        return dropout(x, self.recipe.input_dropout * self.training)

    def layer(self, index: int, x: Tensor, first: Tensor, block: Block) -> Tensor:
        """The targets' features from the sources'. ``first`` is the targets' ``start``, which only GCNII reads."""
        return self._finish(index, _ON_A_BLOCK[self.recipe.backbone](self.layers[index], x, block), x[: block.targets])

    def _finish(self, index: int, gathered: Tensor, own: Tensor) -> Tensor:
        total = gathered + self.skips[index](own) if self.skips else gathered
        return dropout(total.relu(), self.recipe.dropout * self.training)


def make_backbone(in_features: int, recipe: Recipe) -> GCNII | Convolutions:
    return GCNII(in_features, recipe) if recipe.backbone == "gcnii" else Convolutions(in_features, recipe)
