"""A feature matrix, dense or sparse, as the model takes it: standardised, and a few rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from scipy.sparse import issparse
from torch import Tensor

_MOST_DENSE_ENTRIES = 2**22  # of a sparse matrix, in one part: 32 MB in float64


class Rows:
    """(X - mean) / scale in ``dtype``.

    Centring would fill in a sparse matrix's zeros. So such a matrix is kept as it is, and only the rows that are asked
    for are standardised.

    Args:
        X: An array, or a sparse matrix in CSR format.
        mean: Of each column.
        scale: Of each column.
        dtype: That of the rows that it gives.
    """

    def __init__(self, X: Any, mean: np.ndarray, scale: np.ndarray, dtype: torch.dtype) -> None:
        self._mean = mean
        self._scale = scale
        self._dtype = dtype
        self._sparse = X if issparse(X) else None
        self._dense = None if issparse(X) else self._standardised(X)
        self.count: int = X.shape[0]

    def __getitem__(self, positions: Tensor) -> Tensor:
        if self._dense is not None:
            return self._dense[positions]
        assert self._sparse is not None
        return self._standardised(self._sparse[positions.numpy()].toarray())

    def parts(self, most_rows: int, positions: Tensor | None = None) -> Iterator[Tensor]:
        """The rows at ``positions``, by default all, in parts of a bounded size."""
        if positions is None:
            positions = torch.arange(self.count, device="cpu")
        if self._sparse is not None:
            most_rows = min(most_rows, max(1, _MOST_DENSE_ENTRIES // len(self._mean)))
        for part in positions.split(most_rows):
            yield self[part]

    def _standardised(self, X: np.ndarray) -> Tensor:
        centred = X - self._mean
        centred /= self._scale
        return torch.from_numpy(centred).to(self._dtype)
