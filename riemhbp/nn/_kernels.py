"""Kernel approximation regularisation (Song et al., Eq. 10)."""

import torch
from torch import Tensor

KERNELS = ("polynomial", "exponential")


def kernel_penalty(x: Tensor, pooled: Tensor, kernel: str) -> Tensor:
    """The mean of (b_i·b_j - κ(x_i, x_j))² over all pairs, divided by the mean of κ².

    The division frees the penalty from the size of x; undivided, it grows as |x|⁸.
    """
    x, wide = x.double(), pooled.double()
    products, approximation = x @ x.T, wide @ wide.T
    if kernel == "polynomial":
        target = products.square()
    else:  # both sides are divided by the largest value, which the ratio ignores, so that exp cannot overflow
        largest = products.abs().max()
        target, approximation = (products.abs() - largest).exp(), approximation * (-largest).exp()
    size = target.square().mean()
    penalty = (approximation - target).square().mean() / size.masked_fill(size == 0, 1)
    return penalty.to(torch.promote_types(pooled.dtype, torch.float32))
