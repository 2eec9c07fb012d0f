"""A whole graph in the forms that the backbones read, each built once."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from riemhbp.graph._operators._dropout import dropout
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._sparse import SparseMatrix, SparseProduct

_SPARSE_BELOW = 0.15  # the share of non-zero features under which the sparse product is faster than the dense one


class Inputs:
    """Prepared features ``x``, and the edges along which messages pass."""

    def __init__(self, x: Tensor, edges: Edges) -> None:
        self.x = x
        self.edges = edges

    def rewired(self, edges: Edges) -> "Inputs":
        """The same features on other edges."""
        other = Inputs(self.x, edges)
        other._sparse_x = self._sparse_x
        return other

    @cached_property
    def adjacency(self) -> SparseMatrix:
        """GCN's normalised adjacency with self-loops, whose entry for an edge from j to i is w_ij / √(d_i d_j).

        d is the total weight of a node's incoming edges and its one self-loop. Row i gathers the messages to node i.
        """
        nodes = len(self.x)
        pairs, weights = self.edges.with_loops(nodes)
        (sources, targets), entries = gcn_norm(pairs, weights, nodes, add_self_loops=False, dtype=self.x.dtype)
        return SparseMatrix(targets, sources, entries.to(self.x.dtype), (nodes, nodes))

    @cached_property
    def mean(self) -> SparseMatrix:
        """Row i averages the messages that are sent to node i, by their edges' weights."""
        nodes = len(self.x)
        sources, targets = self.edges.pairs
        return SparseMatrix(targets, sources, self.edges.shares(nodes, self.x.dtype), (nodes, nodes))

    def edges_towards(self, nodes: Tensor, layers: int) -> list[Edges]:
        """For each layer, the edges whose messages can reach ``nodes`` by the end of the last layer."""
        is_needed = self.x.new_zeros(len(self.x), dtype=torch.bool)
        is_needed[nodes] = True
        targets = self.edges.pairs[1]
        from_last_layer = []
        for _ in range(layers):
            edges = self.edges.select(is_needed[targets])
            from_last_layer.append(edges)
            is_needed[edges.pairs[0]] = True
        return from_last_layer[::-1]

    def dropped_times(self, dropout_rate: float) -> Callable[[Tensor], Tensor]:
        """The function W ↦ dropout(x) W, with one mask for all calls. If ``x`` is sparse, it skips the zeros."""
        sparse = self._sparse_x
        if sparse is None:
            return dropout(self.x, dropout_rate).matmul
        values = dropout(sparse.values, dropout_rate)

        def times(matrix: Tensor) -> Tensor:
            return SparseProduct.apply(sparse, matrix, values)

        return times

    @cached_property
    def _sparse_x(self) -> SparseMatrix | None:
        """``x`` as a sparse matrix, or ``None`` if it is too dense to gain from that."""
        if self.x.count_nonzero() > _SPARSE_BELOW * self.x.numel():
            return None
        nodes, features = self.x.shape
        rows, columns = self.x.nonzero(as_tuple=True)
        return SparseMatrix(rows, columns, self.x[rows, columns], (nodes, features))
