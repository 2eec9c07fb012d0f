"""A graph in the forms that the backbones read, each built once."""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from riemhbp.graph._operators._dropout import dropout
from riemhbp.graph._operators._sparse import SparseMatrix, SparseProduct

_SPARSE_BELOW = 0.15  # the share of non-zero features under which the sparse product wins


class Inputs:
    """Prepared features ``x`` and the edges along which messages pass."""

    def __init__(self, x: Tensor, edge_index: Tensor) -> None:
        self.x, self.edge_index, self._square = x, edge_index, (len(x), len(x))

    def rewired(self, edge_index: Tensor) -> "Inputs":
        """The same features on other edges."""
        other = Inputs(self.x, edge_index)
        other._sparse_x = self._sparse_x
        return other

    @cached_property
    def adjacency(self) -> SparseMatrix:
        """The adjacency with self-loops, normalised as in GCN. Row i gathers the messages sent to node i."""
        (sources, targets), weights = gcn_norm(self.edge_index, num_nodes=len(self.x), dtype=self.x.dtype)
        return SparseMatrix(targets, sources, weights, self._square)

    @cached_property
    def mean(self) -> SparseMatrix:
        """Row i averages the messages sent to node i."""
        sources, targets = self.edge_index
        return SparseMatrix(targets, sources, 1 / targets.bincount().to(self.x.dtype)[targets], self._square)

    def edges_towards(self, nodes: Tensor | None, layers: int) -> list[Tensor]:
        """For each layer, the edges whose messages can reach ``nodes`` by the last."""
        if nodes is None:
            return [self.edge_index] * layers
        needed, found = self.x.new_zeros(len(self.x), dtype=torch.bool).index_fill_(0, nodes, True), []
        for _ in range(layers):
            found.append(self.edge_index[:, needed[self.edge_index[1]]])
            needed[found[-1][0]] = True
        return found[::-1]

    @cached_property
    def _sparse_x(self) -> SparseMatrix | None:
        if self.x.count_nonzero() > _SPARSE_BELOW * self.x.numel():
            return None
        rows, columns = self.x.nonzero(as_tuple=True)
        return SparseMatrix(rows, columns, self.x[rows, columns], (self.x.shape[0], self.x.shape[1]))

    def dropped_times(self, rate: float) -> Callable[[Tensor], Tensor]:
        """Multiplies one dropout of ``x`` by matrices, from the non-zero features alone where those are few."""
        if (sparse := self._sparse_x) is None:
            return dropout(self.x, rate).matmul
        values = dropout(sparse.values, rate)
        return lambda matrix: SparseProduct.apply(sparse, matrix, values)
