"""One layer's part of a sampled graph."""

from dataclasses import dataclass

from torch import Tensor

from riemhbp.graph._operators._sparse import SparseMatrix


@dataclass(frozen=True)
class Block:
    """The sampled edges of one layer. Nodes are numbered by their place in the sample, where the targets come first.

    Attributes:
        edge_index: ``(2, edges)``, from sources to targets.
        sources: The number of nodes whose features the layer reads.
        targets: The number of nodes whose features it computes. They are sources too.
        degrees: Each sampled node's number of incoming edges in the whole graph, without self-loops.
    """

    edge_index: Tensor
    sources: int
    targets: int
    degrees: Tensor

    def mean(self, x: Tensor) -> Tensor:
        """The mean of ``x`` over each target's sampled neighbours, or zero if it has none."""
        sources, targets = self.edge_index
        sampled_degrees = targets.bincount().to(x.dtype)
        return self._matrix(sources, targets, 1 / sampled_degrees[targets]) @ x

    def smoothed(self, x: Tensor) -> Tensor:
        """An estimate of GCN's normalised adjacency times ``x``, which is exact if all neighbours were sampled.

        With d the degrees, and S(i) the sampled neighbours of i other than itself, row i is

            x_i / (1 + d_i) + d_i / |S(i)| Σ_(j in S(i)) x_j / √((1 + d_i)(1 + d_j))
        """
        is_loop = self.edge_index[0] == self.edge_index[1]
        sources, targets = self.edge_index[:, ~is_loop]
        degrees = self.degrees[: self.sources].to(x.dtype)
        inverse_roots = (1 + degrees).rsqrt()
        sampling_gain = degrees[targets] / targets.bincount()[targets]
        weights = inverse_roots[sources] * inverse_roots[targets] * sampling_gain
        own = x[: self.targets] / (1 + degrees[: self.targets, None])
        return own + self._matrix(sources, targets, weights) @ x

    def _matrix(self, sources: Tensor, targets: Tensor, weights: Tensor) -> SparseMatrix:
        return SparseMatrix(targets, sources, weights, (self.targets, self.sources))
