"""A loss that needs no labels: a form of temporal ensembling."""

import torch
from torch import Tensor, nn

ROWS = 512  # random nodes in one step
_NEWEST = 0.3  # the share of the latest view in the running mean
_RAMP = 0.25  # of the epochs, over which the loss reaches its full weight


class Consistency(nn.Module):
    """Draws each node's prediction under dropout towards the sharpened running mean of its earlier ones."""

    memory: Tensor

    def __init__(self, nodes: int, classes: int, weight: float, epochs: int) -> None:
        super().__init__()
        self.weight, self.epochs = weight, epochs
        self.register_buffer("memory", torch.zeros(nodes, classes))

    def forward(self, logits: Tensor, nodes: Tensor, epoch: int) -> Tensor:
        view = logits.softmax(1)
        self.memory[nodes] = self.memory[nodes].lerp(view.detach(), _NEWEST)
        target = nn.functional.normalize(self.memory[nodes].square(), p=1)
        return min(1, (epoch - 1) / _RAMP / self.epochs) * self.weight * (view - target).square().sum(1).mean()
