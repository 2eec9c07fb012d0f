"""One layer's part of a sampled graph."""

from dataclasses import dataclass

from torch import Tensor

from riemhbp.graph._operators._sparse import SparseMatrix


@dataclass(frozen=True)
class Block:
    """Edges from ``sources`` nodes to the first ``targets`` of them.

    ``degrees`` counts each node's incoming edges in the whole graph, and ``others`` those that are no self-loops.
    """

    edge_index: Tensor
    sources: int
    targets: int
    degrees: Tensor
    others: Tensor

    def mean(self, x: Tensor) -> Tensor:
        """Over each target's sampled neighbours."""
        sources, targets = self.edge_index
        return self._times(x, sources, targets, 1 / targets.bincount().to(x.dtype)[targets])

    def smoothed(self, x: Tensor) -> Tensor:
        """An estimate of GCN's normalised adjacency times ``x``, which is exact if all neighbours were sampled."""
        sources, targets = self.edge_index[:, self.edge_index[0] != self.edge_index[1]]
        others = self.others[: self.sources].to(x.dtype)
        root, gain = (1 + others).rsqrt(), others[targets] / targets.bincount()[targets]
        own = x[: self.targets] / (1 + others[: self.targets, None])
        return own + self._times(x, sources, targets, root[sources] * root[targets] * gain)

    def _times(self, x: Tensor, sources: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        return SparseMatrix(targets, sources, weights, (self.targets, self.sources)) @ x
