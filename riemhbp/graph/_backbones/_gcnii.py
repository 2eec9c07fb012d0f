"""GCNII (Chen et al. 2020), computing what a stack of torch-geometric's ``GCN2Conv`` does, in fewer passes."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch_geometric.nn.inits import glorot

from riemhbp.graph._operators._block import Block
from riemhbp.graph._operators._dropout import dropout, keep_gain, keep_mask
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._operators._sparse import SparseMatrix
from riemhbp.graph._recipe import Recipe


class GCNII(nn.Module):
    """h ← relu(((1 - α) A h + α h₀) ((1 - β) I + β W)), with β = log(1 + θ / layer)."""

    def __init__(self, in_features: int, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.input = nn.Linear(in_features, recipe.hidden)
        self.weights = nn.Parameter(torch.empty(recipe.layers, recipe.hidden, recipe.hidden))
        glorot(self.weights)

    def layer_parameters(self) -> list[nn.Parameter]:
        return [self.weights]

    def forward(self, inputs: Inputs, nodes: Tensor | None = None) -> Tensor:
        recipe = self.recipe
        input_rate, rate = (recipe.input_dropout, recipe.dropout) if self.training else (0.0, 0.0)
        first = (inputs.dropped_times(input_rate)(self.input.weight.T) + self.input.bias).relu()
        with torch.autocast(first.device.type, enabled=False):  # the layers work in place, in one dtype
            last = _Layers.apply(first, self._matrices(), inputs.adjacency, recipe.alpha, rate, torch.is_grad_enabled())
        last = dropout(last, rate)
        return last if nodes is None else last.index_select(0, nodes)

    def start(self, x: Tensor) -> Tensor:
        return self.input(dropout(x, self.recipe.input_dropout * self.training)).relu()

    def layer(self, index: int, x: Tensor, first: Tensor, block: Block) -> Tensor:
        """The targets' features from the sources'. ``first`` is the targets' ``start``."""
        rate = self.recipe.dropout * self.training
        mixed = block.smoothed(x if index else dropout(x, rate)) * (1 - self.recipe.alpha) + first * self.recipe.alpha
        return dropout((mixed @ self._matrices()[index]).relu(), rate)

    def _matrices(self) -> Tensor:
        weights = self.weights
        beta = (self.recipe.theta / torch.arange(1, len(weights) + 1).to(weights)).log1p().view(-1, 1, 1)
        return torch.lerp(torch.eye(self.recipe.hidden).to(weights), weights, beta)


class _Layers(torch.autograd.Function):
    """All layers as one autograd node, working in place."""

    @staticmethod
    def forward(
        ctx: Any, first: Tensor, matrices: Tensor, adjacency: SparseMatrix, alpha: float, rate: float, keep: bool
    ) -> Tensor:
        values = adjacency.values * ((1 - alpha) * keep_gain(rate))
        hidden, saved = first.clone(), []
        for matrix in matrices:
            if rate:
                hidden *= keep_mask(hidden, rate)
            mixed = adjacency.times(hidden, values).add_(first, alpha=alpha)
            if keep:
                saved += [hidden, mixed]
            hidden = (mixed @ matrix).relu_()
        ctx.save_for_backward(matrices, hidden, *saved)
        ctx.adjacency, ctx.values, ctx.alpha = adjacency, values, alpha
        return hidden

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        matrices, output, *saved = ctx.saved_tensors
        values = ctx.adjacency.transposed_values(ctx.values)
        grad_first, grad_matrices = torch.zeros_like(output), torch.empty_like(matrices)
        # A saved activation is positive just where both relu and dropout let it through, so it is its own mask.
        mask = torch.ops.aten.threshold_backward
        grad = mask(grad, output, 0)
        for layer in reversed(range(len(matrices))):
            hidden, mixed = saved[2 * layer : 2 * layer + 2]
            torch.mm(mixed.T, grad, out=grad_matrices[layer])
            grad = grad @ matrices[layer].T
            grad_first.add_(grad, alpha=ctx.alpha)
            grad = ctx.adjacency.transposed_times(grad, values)
            mask.grad_input(grad, hidden, 0, grad_input=grad)
        return grad_first.add_(grad), grad_matrices, None, None, None, None
