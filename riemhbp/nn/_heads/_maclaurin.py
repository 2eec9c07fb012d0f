"""Compact bilinear pooling by random Maclaurin features."""

import torch
from torch import Tensor

from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.nn._heads._base import CONSTANT, DIM, Head, MaxRadius, constant_width, with_constant


class MaclaurinHead(Head):
    """b = (W₁ᵀx ∘ W₂ᵀx) / √dim with fixed random signs, so that b_i·b_j estimates (x_i·x_j)² without bias.

    Args:
        in_features: The width of the features.
        dim: The dimension of the manifold.
        constant: Appended to x, so that b tells x from -x. ``None`` gives the paper's form.

    The other arguments are ``LinearHead``'s.
    """

    signs: Tensor  # W₁ and W₂

    _aims_freely = False  # it has no weights to learn

    def __init__(
        self,
        in_features: int,
        dim: int = DIM,
        *,
        manifold: str | geoopt.Manifold = "lorentz",
        c: float | None = None,
        max_radius: MaxRadius = "auto",
        rescale: bool = True,
        constant: float | None = CONSTANT,
    ) -> None:
        super().__init__(in_features, dim, manifold=manifold, c=c, max_radius=max_radius, rescale=rescale)
        self.constant = constant
        width = in_features + constant_width(constant)
        bits = torch.randint(2, size=(2, width, dim))
        self.register_buffer("signs", 2.0 * bits - 1)

    def _pool(self, x: Tensor) -> Tensor:
        x = with_constant(x, self.constant)
        return (x @ self.signs[0]) * (x @ self.signs[1]) / self.dim**0.5
