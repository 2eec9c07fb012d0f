"""A graph in the forms that the backbones read, each built once."""

from functools import cached_property

import torch
from torch import Tensor
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from riemhbp.graph._dropout import dropout
from riemhbp.graph._sparse import SparseMatrix, SparseProduct

_SPARSE_BELOW = 0.15  # the share of non-zero features under which the sparse product wins


class Inputs:
    """Prepared features ``x`` and the edges along which messages pass."""

    def __init__(self, x: Tensor, edge_index: Tensor) -> None:
        self.x, self.edge_index = x, edge_index

    def rewired(self, edge_index: Tensor) -> "Inputs":
        """The same features on other edges."""
        other = Inputs(self.x, edge_index)
        other._sparse_x = self._sparse_x
        return other

    @cached_property
    def adjacency(self) -> SparseMatrix:
        """The adjacency with self-loops, normalised as in GCN. Row i gathers the messages sent to node i."""
        (sources, targets), weights = gcn_norm(self.edge_index, num_nodes=len(self.x), dtype=self.x.dtype)
        return SparseMatrix(targets, sources, weights, (len(self.x), len(self.x)))

    @cached_property
    def _sparse_x(self) -> SparseMatrix | None:
        if self.x.count_nonzero() > _SPARSE_BELOW * self.x.numel():
            return None
        rows, columns = self.x.nonzero(as_tuple=True)
        return SparseMatrix(rows, columns, self.x[rows, columns], (self.x.shape[0], self.x.shape[1]))

    def dropped(self, rate: float) -> Tensor:
        """``x`` after dropout."""
        if not rate or (sparse := self._sparse_x) is None:
            return dropout(self.x, rate)
        return torch.zeros_like(self.x).index_put_((sparse.rows, sparse.columns), dropout(sparse.values, rate))

    def dropped_times(self, weight: Tensor, rate: float) -> Tensor:
        """``dropped(rate) @ weight``, from the non-zero features alone where those are few."""
        if (sparse := self._sparse_x) is None:
            return dropout(self.x, rate) @ weight
        return SparseProduct.apply(sparse, weight, dropout(sparse.values, rate))
