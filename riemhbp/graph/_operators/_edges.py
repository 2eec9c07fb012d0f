"""A list of edges, with or without weights."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch_geometric.utils import remove_self_loops, to_undirected


class Edges(NamedTuple):
    """An edge of weight w counts as w copies of itself.

    Attributes:
        pairs: ``(2, edges)``, from sources to targets.
        weights: ``(edges,)``, or ``None`` if each is 1. Backbones get them positive, and in float64, so that their sums
            neither overflow nor vanish.
    """

    pairs: Tensor
    weights: Tensor | None = None

    def select(self, which: Tensor | slice) -> "Edges":
        """Some of the edges, by positions or by a mask."""
        if self.weights is None:
            return Edges(self.pairs[:, which])
        return Edges(self.pairs[:, which], self.weights[which])

    def to(self, device: torch.device | str) -> "Edges":
        if self.weights is None:
            return Edges(self.pairs.to(device))
        return Edges(self.pairs.to(device), self.weights.to(device))

    def both_ways(self) -> "Edges":
        """These edges, and then each of them reversed."""
        pairs = torch.cat([self.pairs, self.pairs.flip(0)], 1)
        if self.weights is None:
            return Edges(pairs)
        return Edges(pairs, self.weights.repeat(2))

    def undirected(self, nodes: int, keep: str = "max") -> "Edges":
        """Each linked pair once in each direction, sorted, without self-loops, and with its largest weight.

        A sum would tell a graph whose weights are all 1 from the same graph without weights. ``keep="min"`` gives the
        smallest weight instead.
        """
        pairs, weights = to_undirected(self.pairs, self.weights, num_nodes=nodes, reduce=keep)
        return Edges(*remove_self_loops(pairs, weights))

    def without_loops(self) -> "Edges":
        sources, targets = self.pairs
        return self.select(sources != targets)

    def with_loops(self, nodes: int) -> "Edges":
        """The edges with just one self-loop, of its ``loop_weights``, for each of the first ``nodes`` nodes."""
        others = self.without_loops()
        loops = torch.arange(nodes, device=self.pairs.device).expand(2, nodes)
        pairs = torch.cat([others.pairs, loops], 1)
        if others.weights is None:
            return Edges(pairs)
        return Edges(pairs, torch.cat([others.weights, self.loop_weights(nodes)]))

    def loop_weights(self, nodes: int) -> Tensor:
        """How much each node counts for itself: 1, or the weight of its self-loop, or the largest of several."""
        ones = torch.ones(nodes, dtype=torch.float64, device=self.pairs.device)
        if self.weights is None:
            return ones
        sources, targets = self.pairs
        is_loop = sources == targets
        return ones.scatter_reduce(0, targets[is_loop], self.weights[is_loop], "amax", include_self=False)

    def degrees(self, nodes: int) -> Tensor:
        """The total weight of each node's incoming edges. Without weights, it is their number, as an integer."""
        targets = self.pairs[1]
        if self.weights is None:
            return targets.bincount(minlength=nodes)
        return self.weights.new_zeros(nodes).index_add_(0, targets, self.weights)

    def shares(self, nodes: int, dtype: torch.dtype) -> Tensor:
        """Each edge's share of the weight that reaches its target."""
        totals = self.degrees(nodes)[self.pairs[1]]
        if self.weights is None:
            return 1 / totals.to(dtype)
        return (self.weights / totals).to(dtype)
