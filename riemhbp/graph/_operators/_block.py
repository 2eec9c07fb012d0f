"""One layer's part of a sampled graph."""

from dataclasses import dataclass

from torch import Tensor

from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._sparse import SparseMatrix


@dataclass(frozen=True)
class Block:
    """The sampled edges of one layer. Nodes are numbered by their place in the sample, where the targets come first.

    Attributes:
        edges: From sources to targets.
        sources: The number of nodes whose features the layer reads.
        targets: The number of nodes whose features it computes. They are sources too.
        degrees: The total weight of each sampled node's incoming edges in the whole graph, without self-loops.
        loop_weights: How much each sampled node counts for itself in the whole graph, or ``None`` without weights.
    """

    edges: Edges
    sources: int
    targets: int
    degrees: Tensor
    loop_weights: Tensor | None

    def mean(self, x: Tensor) -> Tensor:
        """The weighted mean of ``x`` over each target's sampled neighbours, or zero if it has none."""
        return self._matrix(self.edges, self.edges.shares(self.targets, x.dtype)) @ x

    def smoothed(self, x: Tensor) -> Tensor:
        """An estimate of GCN's normalised adjacency times ``x``, which is exact if all neighbours were sampled.

        With w the edges' weights, d the degrees, s the loop weights, and sums over the sampled neighbours j of i other
        than itself, row i is

            s_i x_i / (s_i + d_i) + d_i / Σ_j w_ij · Σ_j w_ij x_j / √((s_i + d_i)(s_j + d_j))
        """
        edges = self.edges.without_loops()
        sources, targets = edges.pairs
        degrees = self.degrees[: self.sources]
        if self.loop_weights is None:
            degrees = degrees.to(x.dtype)
            totals = 1 + degrees
            own = x[: self.targets] / totals[: self.targets, None]
            gains = degrees[targets] / edges.degrees(self.targets)[targets]
        else:
            totals = self.loop_weights[: self.sources] + degrees
            own_shares = self.loop_weights[: self.targets] / totals[: self.targets]
            own = x[: self.targets] * own_shares[:, None].to(x.dtype)
            gains = degrees[targets] * edges.shares(self.targets, degrees.dtype)
        inverse_roots = totals.rsqrt()
        entries = inverse_roots[sources] * inverse_roots[targets] * gains
        return own + self._matrix(edges, entries.to(x.dtype)) @ x

    def _matrix(self, edges: Edges, entries: Tensor) -> SparseMatrix:
        sources, targets = edges.pairs
        return SparseMatrix(targets, sources, entries, (self.targets, self.sources))
