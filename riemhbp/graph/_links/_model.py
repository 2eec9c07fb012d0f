"""A backbone and a head that score pairs of nodes."""

import torch
from torch import Tensor
from torch.nn.functional import softplus
from torch_geometric.data import Data

from riemhbp.graph._data._checks import checked_pairs
from riemhbp.graph._graph_model import GraphModel
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.nn._internal import PairScorer


class LinkPredictor(GraphModel):
    """The model that ``predict_links`` trains. Call it on any graph with the same feature columns."""

    def __init__(self, x: Tensor, recipe: Recipe, decoder: PairScorer) -> None:
        super().__init__(x, recipe)
        self.decoder = decoder
        self.to(x.device, x.dtype)

    def forward(self, data: Data, pairs: Tensor) -> Tensor:
        """A logit for each column of ``pairs``, ``(2, n)``. Messages pass along all edges of ``data``."""
        inputs = self._inputs(data)
        pairs = checked_pairs("pairs", pairs, len(inputs.x))
        with self._naming_overflow(data):
            return self._logits(inputs, pairs)

    def _logits(self, inputs: Inputs, pairs: Tensor) -> Tensor:
        ends = pairs.to(inputs.x.device).flatten()
        features = self.backbone(inputs, ends).unflatten(0, pairs.shape)
        (first, second), _ = self.decoder.encode(features)
        return self._paired_logits(first, second).flatten()

    def _loss(self, inputs: Inputs, edges: Tensor, negatives: Tensor) -> Tensor:
        """The logistic loss of the edges (u, v), and of each edge's u against every w in ``negatives`` but itself:

        mean softplus(-logit(u, v)) + mean softplus(logit(u, w)) + the head's penalty
        """
        first_nodes, second_nodes = edges
        features = self.backbone(inputs, torch.cat([first_nodes, second_nodes, negatives]))
        points, penalty = self.decoder.encode(features)
        first, second, others = points.split([len(first_nodes), len(second_nodes), len(negatives)])

        edge_logits = self._paired_logits(first, second)
        negative_logits = self.decoder(first, others)
        is_other_node = first_nodes[:, None] != negatives
        edge_loss = softplus(-edge_logits).mean()
        negative_loss = softplus(negative_logits)[is_other_node].mean()
        return edge_loss + negative_loss + penalty

    def _paired_logits(self, first: Tensor, second: Tensor) -> Tensor:
        """Row i against row i, ``(n, 1, 1)``. The decoder scores all pairs of two sets, so each row is made a set."""
        return self.decoder(first[:, None], second[:, None])
