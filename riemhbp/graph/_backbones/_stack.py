"""The base of the backbones that are a stack of torch-geometric's layers."""

from collections.abc import Callable
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from riemhbp.graph._backbones._backbone import Backbone
from riemhbp.graph._operators._block import Block
from riemhbp.graph._operators._dropout import dropout
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe


class Stack(Backbone):
    """h ← dropout(relu(convolution(h) + skip(h))), where ``skip`` is a linear map if the recipe asks for one.

    A subclass writes ``make_layer``. That is enough for a layer that takes a pair of source and target features, and
    that computes a node from its incoming edges alone. Any other also overrides ``on_graph`` and ``on_block``.
    If the layer takes no ``edge_weight``, it overrides ``weighted``.

    On a whole graph, the first layer must read the features through linear maps alone. Those maps apply the input
    dropout, and skip the zeros of sparse features.

    Attributes:
        reads_edges: Whether ``on_graph`` uses its ``edges``. If not, no time is spent on selecting them.
    """

    options: ClassVar[tuple[str, ...]] = ("skip",)
    defaults: ClassVar[dict[str, float]] = {"layers": 2, "layer_decay": 5e-4}  # as in Kipf and Welling's GCN
    reads_edges: ClassVar[bool] = True

    def __init__(self, in_features: int, recipe: Recipe) -> None:
        super().__init__(recipe)
        widths = [in_features] + [recipe.hidden] * (recipe.layers - 1)
        self.layers = nn.ModuleList(self.make_layer(width) for width in widths)
        self.skips = nn.ModuleList()
        if recipe.skip:
            self.skips.extend(nn.Linear(width, recipe.hidden) for width in widths)

    def make_layer(self, in_features: int) -> nn.Module:
        """A convolution from ``in_features`` to ``recipe.hidden`` features."""
        raise NotImplementedError

    def on_graph(self, convolution: Any, x: Tensor, inputs: Inputs, edges: Edges) -> Tensor:
        """One convolution on a whole graph. ``edges`` holds only those that can reach the wanted nodes."""
        if edges.weights is None:
            return convolution(x, edges.pairs)
        return self.weighted(convolution, x, x, edges)

    def on_block(self, convolution: Any, x: Tensor, block: Block) -> Tensor:
        """One convolution from a block's sources to its targets."""
        x_targets = x[: block.targets]
        if block.edges.weights is None:
            return convolution((x, x_targets), block.edges.pairs)
        return self.weighted(convolution, x, x_targets, block.edges)

    def weighted(self, convolution: Any, x: Tensor, x_targets: Tensor, edges: Edges) -> Tensor:
        """One convolution along edges that have weights. The targets are the first rows of ``x``, or all of them."""
        assert edges.weights is not None
        return convolution((x, x_targets), edges.pairs, edge_weight=edges.weights.to(x.dtype))

    def forward(self, inputs: Inputs, nodes: Tensor | None = None) -> Tensor:
        if self.reads_edges and nodes is not None:
            edges = inputs.edges_towards(nodes, len(self.layers))
        else:
            edges = [inputs.edges] * len(self.layers)

        x = inputs.x
        with _LinearMapsOf(x, inputs.dropped_times(self.input_dropout_rate)):
            for index, convolution in enumerate(self.layers):
                convolved = self.on_graph(convolution, x, inputs, edges[index])
                x = self._finish_layer(index, convolved, x)

        if nodes is None:
            return x
        return x.index_select(0, nodes)

    def start(self, x: Tensor) -> Tensor:
        return dropout(x, self.input_dropout_rate)

    def layer(self, index: int, x: Tensor, first: Tensor, block: Block) -> Tensor:
        convolved = self.on_block(self.layers[index], x, block)
        return self._finish_layer(index, convolved, x[: block.targets])

    def layer_parameters(self) -> list[nn.Parameter]:
        return [*self.layers[1:].parameters(), *self.skips[1:].parameters()]

    def _finish_layer(self, index: int, convolved: Tensor, layer_input: Tensor) -> Tensor:
        if self.recipe.skip:
            convolved = convolved + self.skips[index](layer_input)
        return dropout(convolved.relu(), self.dropout_rate)


class _LinearMapsOf(TorchFunctionMode):
    """Within this context, ``linear(x, weight, bias)`` of one tensor x is computed as ``times(weight.T) + bias``.

    So torch-geometric's layers gain from sparse features without being rewritten.
    """

    def __init__(self, x: Tensor, times: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.x = x
        self.times = times

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is linear and args[0] is self.x:
            return self._linear(*args, **kwargs)
        return func(*args, **kwargs)

    def _linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        product = self.times(weight.T)
        if bias is None:
            return product
        return product + bias
