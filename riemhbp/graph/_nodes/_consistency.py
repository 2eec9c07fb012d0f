"""A loss that needs no labels: a form of temporal ensembling."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

ROWS = 512  # the number of random nodes in one step, which bounds the head's work
_NEWEST = 0.3  # the share of the latest prediction in the running mean
_RAMP = 0.25  # the share of the epochs over which the loss reaches its full weight, as early predictions are poor


class Consistency(nn.Module):
    """Draws each node's prediction under dropout towards the sharpened running mean of its earlier ones.

    With p a node's predicted probabilities, and squares taken class by class:

        m ← 0.7 m + 0.3 p
        loss = weight × min(1, (epoch - 1) / (0.25 epochs)) × mean |p - m² / Σ m²|²

    Attributes:
        memory: Each node's running mean m. It has no gradient.
    """

    memory: Tensor

    def __init__(self, nodes: int, classes: int, weight: float, epochs: int) -> None:
        super().__init__()
        self.weight = weight
        self.epochs = epochs
        self.register_buffer("memory", torch.zeros(nodes, classes))

    def forward(self, logits: Tensor, nodes: Tensor, epoch: int) -> Tensor:
        probabilities = logits.softmax(1)
        running_mean = self.memory[nodes].lerp(probabilities.detach(), _NEWEST)
        self.memory[nodes] = running_mean
        sharpened = normalize(running_mean.square(), p=1)
        squared_gap = (probabilities - sharpened).square().sum(1).mean()
        ramp = min(1, (epoch - 1) / _RAMP / self.epochs)
        return ramp * self.weight * squared_gap
