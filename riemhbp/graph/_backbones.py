"""The backbones: each maps ``Inputs`` to ``recipe.hidden`` features for every node."""

from collections.abc import Callable

from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv, TransformerConv

from riemhbp.graph._dropout import dropout
from riemhbp.graph._gcnii import GCNII
from riemhbp.graph._inputs import Inputs
from riemhbp.graph._recipe import ATTENTION_HEADS, Recipe

_GAT, _TRANSFORMER = ATTENTION_HEADS["gat"], ATTENTION_HEADS["transformer"]
_CONVOLUTIONS: dict[str, Callable[[int, int], nn.Module]] = {
    "gcn": GCNConv,
    "gat": lambda width, hidden: GATConv(width, hidden // _GAT, heads=_GAT),
    "sage": SAGEConv,
    "transformer": lambda width, hidden: TransformerConv(width, hidden // _TRANSFORMER, heads=_TRANSFORMER),
}


class Convolutions(nn.Module):
    """A stack of torch-geometric's layers, each followed by relu and dropout."""

    def __init__(self, in_features: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        widths = [in_features] + [recipe.hidden] * (recipe.layers - 1)
        self.layers = nn.ModuleList(_CONVOLUTIONS[recipe.backbone](width, recipe.hidden) for width in widths)

    def layer_parameters(self) -> list[nn.Parameter]:
        return [weight for layer in list(self.layers)[1:] for weight in layer.parameters()]

    def forward(self, inputs: Inputs) -> Tensor:
        x = inputs.dropped(self.recipe.input_dropout * self.training)
        for layer in self.layers:
            x = dropout(layer(x, inputs.edge_index).relu(), self.recipe.dropout * self.training)
        return x


def make_backbone(in_features: int, recipe: Recipe) -> GCNII | Convolutions:
    return GCNII(in_features, recipe) if recipe.backbone == "gcnii" else Convolutions(in_features, recipe)
