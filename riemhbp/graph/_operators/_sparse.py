"""Sparse times dense through ``embedding_bag``, which on a CPU is several times as fast as scatter or CSR."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class SparseMatrix:
    """A fixed matrix, laid out by rows and by columns so that it and its transpose multiply equally fast."""

    def __init__(self, rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> None:
        by_row = rows.argsort(stable=True)
        self.rows, self.columns, self.values = (part.index_select(0, by_row) for part in (rows, columns, values))
        self.shape, self._row_starts = shape, _starts(rows, shape[0])

    @cached_property
    def _transposed(self) -> tuple[Tensor, Tensor, Tensor]:
        """The entries' order by column, their rows in that order, and where each column starts."""
        by_column = self.columns.argsort(stable=True)
        return by_column, self.rows.index_select(0, by_column), _starts(self.columns, self.shape[1])

    def times(self, dense: Tensor, values: Tensor) -> Tensor:
        """The product of ``dense`` with the matrix whose entries are ``values``, in the order of ``self.values``."""
        return embedding_bag(self.columns, dense.contiguous(), self._row_starts, mode="sum", per_sample_weights=values)

    def __matmul__(self, dense: Tensor) -> Tensor:
        """With a gradient for ``dense``, which autocast may have given another dtype."""
        return SparseProduct.apply(self, dense.to(self.values.dtype), self.values)

    def transposed_values(self, values: Tensor) -> Tensor:
        return values.index_select(0, self._transposed[0])

    def transposed_times(self, dense: Tensor, transposed_values: Tensor) -> Tensor:
        _, rows, starts = self._transposed
        return embedding_bag(rows, dense.contiguous(), starts, mode="sum", per_sample_weights=transposed_values)


def _starts(index: Tensor, size: int) -> Tensor:
    counts = index.bincount(minlength=size)
    return counts.cumsum(0) - counts


class SparseProduct(torch.autograd.Function):
    """``SparseMatrix.times`` with a gradient for the dense factor."""

    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, dense: Tensor, values: Tensor) -> Tensor:
        ctx.matrix, ctx.values = matrix, values
        return matrix.times(dense.detach(), values)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, None]:
        return None, ctx.matrix.transposed_times(grad, ctx.matrix.transposed_values(ctx.values)), None
