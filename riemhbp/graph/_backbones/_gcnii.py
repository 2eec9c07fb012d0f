"""GCNII (Chen et al. 2020). It computes what a stack of torch-geometric's ``GCN2Conv`` does, in fewer passes."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch_geometric.nn.inits import glorot

from riemhbp._runtime.errors import check_positive
from riemhbp.graph._backbones._backbone import Backbone
from riemhbp.graph._operators._block import Block
from riemhbp.graph._operators._dropout import dropout, keep_gain, keep_mask
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._operators._sparse import SparseMatrix
from riemhbp.graph._recipe import Recipe, check_share


class GCNII(Backbone):
    """With A the normalised adjacency, and layers l = 1, ..., L:

        h_0 = relu(dropout(x) W_0 + b)
        h_l = relu(((1 - α) A dropout(h_(l-1)) + α h_0) M_l)
        M_l = (1 - β_l) I + β_l W_l,  with β_l = log(1 + θ / l)

    The output is dropout(h_L).
    """

    options = ("alpha", "theta")
    # α, θ and the weight decay are those of Chen et al. on Cora.
    defaults: ClassVar[dict[str, float]] = {"layers": 16, "layer_decay": 0.01, "alpha": 0.1, "theta": 0.5}

    def __init__(self, in_features: int, recipe: Recipe) -> None:
        super().__init__(recipe)
        self.input = nn.Linear(in_features, recipe.hidden)
        self.weights = nn.Parameter(torch.empty(recipe.layers, recipe.hidden, recipe.hidden))
        glorot(self.weights)

    @classmethod
    def check(cls, recipe: Recipe) -> None:
        check_positive("theta", recipe.theta)
        check_share("alpha", recipe.alpha)

    def forward(self, inputs: Inputs, nodes: Tensor | None = None) -> Tensor:
        features_times = inputs.dropped_times(self.input_dropout_rate)
        first = (features_times(self.input.weight.T) + self.input.bias).relu()
        with torch.autocast(first.device.type, enabled=False):  # The layers work in place, so in one dtype.
            last = FusedLayers.apply(
                first, self._matrices(), inputs.adjacency, self.recipe.alpha, self.dropout_rate, torch.is_grad_enabled()
            )
        last = dropout(last, self.dropout_rate)
        if nodes is None:
            return last
        return last.index_select(0, nodes)

    def start(self, x: Tensor) -> Tensor:
        return self.input(dropout(x, self.input_dropout_rate)).relu()

    def layer(self, index: int, x: Tensor, first: Tensor, block: Block) -> Tensor:
        if index == 0:  # A later layer's input has had its dropout at the end of the layer before.
            x = dropout(x, self.dropout_rate)
        alpha = self.recipe.alpha
        mixed = block.smoothed(x) * (1 - alpha) + first * alpha
        hidden = (mixed @ self._matrices()[index]).relu()
        return dropout(hidden, self.dropout_rate)

    def layer_parameters(self) -> list[nn.Parameter]:
        return [self.weights]

    def _matrices(self) -> Tensor:
        """M_l = (1 - β_l) I + β_l W_l for every layer, ``(layers, hidden, hidden)``."""
        layer_numbers = torch.arange(1, len(self.weights) + 1, device=self.weights.device).to(self.weights)
        beta = (self.recipe.theta / layer_numbers).log1p()
        identity = torch.eye(self.recipe.hidden, device=self.weights.device).to(self.weights)
        return torch.lerp(identity, self.weights, beta.view(-1, 1, 1))


class FusedLayers(torch.autograd.Function):
    """All of GCNII's layers as one autograd node, which works in place and saves two arrays a layer.

    Dropout is a mask K_l of zeros and ones, and a gain that is folded into B = (1 - α) gain A. Each layer computes

        dropped_l = K_l ⊙ h_(l-1)
        mixed_l   = B dropped_l + α h_0
        h_l       = relu(mixed_l M_l)

    Let g_l be the gradient by mixed_l M_l, the input of the relu. From g_L = [h_L > 0] ⊙ ∂h_L, backwards:

        ∂M_l     = mixed_lᵀ g_l
        ∂mixed_l = g_l M_lᵀ
        g_(l-1)  = [dropped_l > 0] ⊙ Bᵀ ∂mixed_l
        ∂h_0     = g_0 + α Σ_l ∂mixed_l

    dropped_l is positive just where both the relu and the dropout let a value through, so no mask is saved. For g_0
    this needs h_0 to be the output of a relu too.
    """

    @staticmethod
    def forward(
        ctx: Any,
        first: Tensor,
        matrices: Tensor,
        adjacency: SparseMatrix,
        alpha: float,
        dropout_rate: float,
        needs_gradient: bool,
    ) -> Tensor:
        entries = adjacency.values * ((1 - alpha) * keep_gain(dropout_rate))  # of B
        all_dropped = []
        all_mixed = []
        hidden = first.clone()
        for matrix in matrices:
            if dropout_rate > 0:
                hidden *= keep_mask(hidden, dropout_rate)
            mixed = adjacency.times(hidden, entries)
            mixed.add_(first, alpha=alpha)
            if needs_gradient:
                all_dropped.append(hidden)
                all_mixed.append(mixed)
            hidden = (mixed @ matrix).relu_()

        ctx.save_for_backward(matrices, hidden, *all_dropped, *all_mixed)
        ctx.adjacency = adjacency
        ctx.entries = entries
        ctx.alpha = alpha
        return hidden

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor | None, ...]:
        matrices, output, *activations = ctx.saved_tensors
        layers = len(matrices)
        all_dropped = activations[:layers]
        all_mixed = activations[layers:]
        transposed_entries = ctx.adjacency.transposed_values(ctx.entries)

        grad_first = torch.zeros_like(output)
        grad_matrices = torch.empty_like(matrices)
        grad = torch.ops.aten.threshold_backward(grad_output, output, 0)  # [output > 0] ⊙ grad_output
        with torch.autocast(output.device.type, enabled=False):  # as in the forward pass
            for layer in reversed(range(layers)):
                torch.mm(all_mixed[layer].T, grad, out=grad_matrices[layer])
                grad_mixed = grad @ matrices[layer].T
                grad_first.add_(grad_mixed, alpha=ctx.alpha)
                grad = ctx.adjacency.transposed_times(grad_mixed, transposed_entries)
                _keep_where_positive(grad, all_dropped[layer])
        grad_first.add_(grad)
        return grad_first, grad_matrices, None, None, None, None


def _keep_where_positive(grad: Tensor, activation: Tensor) -> None:
    """grad ← [activation > 0] ⊙ grad, in place and in one pass, by the kernel of relu's own gradient."""
    torch.ops.aten.threshold_backward.grad_input(grad, activation, 0, grad_input=grad)
