"""All squared Lorentzian distances between two sets from one matrix product."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from riemhbp.manifolds._arithmetic import dot
from riemhbp.manifolds._transforms import anywhere, is_exporting, is_transformed

CHUNK = 2**20  # elements in one temporary

# A pair is near if D is below this share of the terms that were subtracted. The subtraction then leaves 13 of
# float64's digits, or 10 where the result is rounded to float32.
_NEAR_IN_FLOAT64 = 1e-3
_NEAR_IN_FLOAT32 = 1e-6


def height(square: Tensor, c: Tensor) -> Tensor:
    """(cosh(radius) - 1) / c from the squared spatial norm, without the subtraction."""
    return square / (1 + (1 + c * square).sqrt())


def left_factor(s: Tensor, c: Tensor) -> Tensor:
    """``left_factor(s) @ right_factor(t).T`` is ``from_products``' D.

    The last two columns of the factors give D without its term -2 s·t.
    """
    a = height(dot(s, s), c)
    return 2 * torch.cat([-s, a, 1 + c * a], -1)


def right_factor(t: Tensor, c: Tensor) -> Tensor:
    b = height(dot(t, t), c)
    return torch.cat([t, torch.ones_like(b), b], -1)


def from_products(
    products: Tensor,
    row_squares: Tensor,
    column_squares: Tensor,
    c: Tensor,
    exact: Callable[[tuple[Tensor, ...]], Tensor],
    *,
    width: int,
    dtype: torch.dtype,
) -> Tensor:
    """D = 2 (a + b + c a b - s·t), where a and b are the two points' heights.

    The subtraction cancels for near pairs. Those entries come from ``exact`` instead, in chunks.

    Args:
        products: s·t, ``(..., n, m)``.
        row_squares: |s|², ``(..., n, 1)``.
        column_squares: |t|², ``(..., 1, m)``.
        exact: The true values at an index into ``products``.
        width: The number of coordinates.
        dtype: The type that the caller will round to, which sets how many digits must survive.
    """
    a = height(row_squares, c)
    b = height(column_squares, c)
    bulk = torch.addcmul(2 * a, 2 + 2 * c * a, b)  # 2 (a + b + c a b)
    squared = torch.sub(bulk, products, alpha=2)
    share = _NEAR_IN_FLOAT64 if dtype == torch.float64 else _NEAR_IN_FLOAT32
    with torch.no_grad():
        near = squared < bulk * share
    if near.is_meta:
        return squared
    if is_exporting():
        index = near.nonzero().unbind(1)
        return squared.index_put(index, exact(index))
    near = anywhere(near)
    if not near.any():
        return squared
    places = near.nonzero()
    chunks = [chunk.unbind(1) for chunk in places.split(max(1, CHUNK // width))]
    if len(chunks) == 1 or is_transformed(squared):  # torch.func cannot recompute
        values = [exact(chunk) for chunk in chunks]
    else:  # recomputed in the backward pass, so that memory stays at one chunk
        values = [checkpoint(exact, chunk, use_reentrant=False) for chunk in chunks]
    return squared.index_put_(places.unbind(1), torch.cat(values))
