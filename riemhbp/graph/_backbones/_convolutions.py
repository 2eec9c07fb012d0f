"""The backbones. Each maps ``Inputs`` to ``recipe.hidden`` features for some or all nodes, or a ``Block`` at a time."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode
from torch_geometric.nn import GATConv, GCNConv, SAGEConv, TransformerConv

from riemhbp.graph._backbones._gcnii import GCNII
from riemhbp.graph._operators._block import Block
from riemhbp.graph._operators._dropout import dropout
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe

_CONVOLUTIONS: dict[str, Callable[[int, int, int], nn.Module]] = {
    "gcn": lambda width, hidden, heads: GCNConv(width, hidden),
    "gat": lambda width, hidden, heads: GATConv(width, hidden // heads, heads=heads),
    "sage": lambda width, hidden, heads: SAGEConv(width, hidden),
    "transformer": lambda width, hidden, heads: TransformerConv(width, hidden // heads, heads=heads),
}
_ON_A_GRAPH: dict[str, Callable[..., Tensor]] = {  # as `conv(x, edge_index)`, by one sparse product
    "gcn": lambda conv, x, inputs: inputs.adjacency @ conv.lin(x) + conv.bias,
    "sage": lambda conv, x, inputs: inputs.mean @ linear(x, conv.lin_l.weight) + conv.lin_l.bias + conv.lin_r(x),
}
_ON_A_BLOCK: dict[str, Callable[..., Tensor]] = {
    "gcn": lambda conv, x, block: conv.lin(block.smoothed(x)) + conv.bias,
    "gat": lambda conv, x, block: conv((x, x[: block.targets]), block.edge_index),
    "sage": lambda conv, x, block: conv.lin_l(block.mean(x)) + conv.lin_r(x[: block.targets]),
}
_ON_A_BLOCK["transformer"] = _ON_A_BLOCK["gat"]


class _LinearBy(TorchFunctionMode):
    """Hands every linear map of ``x`` to ``times``, so that stock layers gain from sparse features."""

    def __init__(self, x: Tensor, times: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.x, self.times = x, times

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (self._linear if func is linear and args[0] is self.x else func)(*args, **kwargs or {})

    def _linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        return self.times(weight.T) if bias is None else self.times(weight.T) + bias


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

    def forward(self, inputs: Inputs, nodes: Tensor | None = None) -> Tensor:
        x, kind = inputs.x, self.recipe.backbone
        edges = inputs.edges_towards(None if kind in _ON_A_GRAPH else nodes, len(self.layers))
        with _LinearBy(x, inputs.dropped_times(self.recipe.input_dropout * self.training)):
            for index, conv in enumerate(self.layers):
                gathered = _ON_A_GRAPH[kind](conv, x, inputs) if kind in _ON_A_GRAPH else conv(x, edges[index])
                x = self._finish(index, gathered, x)
        return x if nodes is None else x.index_select(0, nodes)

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
