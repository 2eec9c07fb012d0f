"""A backbone and a head that score pairs of nodes."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus
from torch_geometric.data import Data

from riemhbp._runtime.errors import check_choice, check_positive
from riemhbp.graph._data._checks import checked_pairs
from riemhbp.graph._graph_model import GraphModel
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.manifolds._internal import DISTANCES
from riemhbp.nn._internal import Head

_TEMPERATURE = 0.5
_OFFSET = 2.0


class DotProduct(nn.Module):
    """The baseline, a graph auto-encoder: a pair's logit is the product of its two linear images."""

    def __init__(self, in_features: int) -> None:
        super().__init__()
        self.linear, self.offset = nn.Linear(in_features, in_features), nn.Parameter(torch.zeros(()))

    def encode(self, features: Tensor) -> tuple[Tensor, Tensor | float]:
        """The nodes' points, and what they add to the loss."""
        return self.linear(features), 0.0

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        """The logits of all pairs, ``(..., n, m)``."""
        return self.offset + left @ right.mT


class Nearness(nn.Module):
    """A pair's logit is a learned offset less d² / temperature, or less D / temperature."""

    def __init__(self, head: Head, distance: str = "geodesic", temperature: float = _TEMPERATURE) -> None:
        super().__init__()
        check_choice("distance", distance, DISTANCES)
        check_positive("temperature", temperature)
        self.head, self.distance, self.temperature = head, distance, temperature
        self.offset = nn.Parameter(torch.tensor(_OFFSET))

    def encode(self, features: Tensor) -> tuple[Tensor, Tensor | float]:
        # Each row gets length 1. With one scale for the batch, pushing negatives apart inflates the rows' common part.
        x = self.head._scaled(nn.functional.normalize(features, dim=-1))
        return self.head._encode(x), self.head._weighted_penalty(x) if self.training else 0.0

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        far = self.head._between(left, right, self.distance)
        far = far.to(self.offset.dtype)
        return self.offset - (far.square() if self.distance == "geodesic" else far) / self.temperature


class LinkPredictor(GraphModel):
    """The model that ``predict_links`` trains. Call it on any graph with the same feature columns."""

    def __init__(self, x: Tensor, recipe: Recipe, decoder: Nearness | DotProduct) -> None:
        super().__init__(x, recipe)
        self.decoder = decoder
        self.to(x.device, x.dtype)

    def forward(self, data: Data, pairs: Tensor) -> Tensor:
        """A logit for each column of ``pairs``, ``(2, n)``. Messages pass along all edges of ``data``."""
        inputs = self._inputs(data)
        return self._logits(inputs, checked_pairs("pairs", pairs, len(inputs.x)))

    def _logits(self, inputs: Inputs, pairs: Tensor) -> Tensor:
        features = self.backbone(inputs, pairs.to(inputs.x.device).flatten()).unflatten(0, pairs.shape)
        return self.decoder(*self.decoder.encode(features)[0].unsqueeze(2)).flatten()

    def _loss(self, inputs: Inputs, edges: Tensor, negatives: Tensor) -> Tensor:
        """The logistic loss of the edges, and of each edge's first node against every one of ``negatives``."""
        points, penalty = self.decoder.encode(self.backbone(inputs, torch.cat([*edges, negatives])))
        first, second, others = points.split([edges.shape[1], edges.shape[1], len(negatives)])
        linked, apart = self.decoder(first[:, None], second[:, None]), self.decoder(first, others)
        return softplus(-linked).mean() + softplus(apart)[edges[0, :, None] != negatives].mean() + penalty
