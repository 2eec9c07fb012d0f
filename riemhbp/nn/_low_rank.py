"""Compact bilinear pooling: learned (KR) and random (Maclaurin)."""

import torch
from torch import Tensor, nn

from riemhbp._runtime.errors import check_choice, check_count, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import rounded
from riemhbp.nn._head import CONSTANT, DIM, Head, MaxRadius, constant_width, with_constant
from riemhbp.nn._kernels import KERNELS, kernel_penalty

_PENALTY_ROWS = 64


class KRHead(Head):
    """b = Pᵀ Σ_r (U_rᵀx ∘ V_rᵀx), with a penalty that holds b_i·b_j near a kernel: Song et al.'s HBP-KR.

    Args:
        in_features: The width of the features.
        dim: The dimension of the manifold.
        constant: Appended to x, so that b tells x from -x. ``None`` gives the paper's form.
        heads: The number of terms in the sum.
        rank: The number of columns of each U_r and V_r.
        kernel: ``"polynomial"``, (x·y)², or ``"exponential"``, exp(|x·y|).
        kr_weight: The penalty's weight in ``ProxyClassifier.loss``. 0 turns it off.

    The other arguments are ``LinearHead``'s.
    """

    sample_seed: Tensor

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
        heads: int = 3,
        rank: int = 64,
        kernel: str = "polynomial",
        kr_weight: float = 1.0,
    ) -> None:
        super().__init__(in_features, dim, manifold=manifold, c=c, max_radius=max_radius, rescale=rescale)
        check_count("heads", heads)
        check_count("rank", rank)
        check_choice("kernel", kernel, KERNELS)
        check_positive("kr_weight", kr_weight, or_zero=True)
        self.constant, self.heads, self.rank, self.kernel, self.kr_weight = constant, heads, rank, kernel, kr_weight
        shape = (in_features + constant_width(constant), heads * rank)
        # With these starts, b_i·b_j is an unbiased estimate of (x_i·x_j)² whenever dim >= rank.
        self.u = nn.Parameter(torch.randn(shape) * (heads * rank) ** -0.25)
        self.v = nn.Parameter(torch.randn(shape) * (heads * rank) ** -0.25)
        self.p = nn.Parameter(nn.init.orthogonal_(torch.empty(rank, dim)))
        self.register_buffer("sample_seed", torch.randint(2**31, ()))

    def penalty(self, features: Tensor) -> Tensor:
        """The unweighted KR penalty on at most 64 random rows. It trains the head only, not the backbone."""
        return self._penalty(self._scaled(features, track=False))

    def _factor(self, x: Tensor) -> Tensor:
        x = with_constant(x, self.constant)
        return ((x @ self.u) * (x @ self.v)).unflatten(-1, (self.heads, -1)).sum(-2)

    def _pool(self, x: Tensor) -> Tensor:
        return self._factor(x) @ self.p

    def _distances(self, x: Tensor, proxies: Tensor, distance: str) -> Tensor:
        """b = Pᵀz is never built where z is narrower."""
        if self.rank >= self.dim:
            return super()._distances(x, proxies, distance)
        z, p = self._factor(x).double(), self.p.double()
        squares = (z @ (p @ p.T) * z).sum(1, keepdim=True).clamp_min(0)
        shrinkage = self._shrinkage(squares)
        squared = self.manifold._pairwise_implicit(
            squares * shrinkage.square(),
            lambda flat: shrinkage * (z @ (p @ flat.T)),
            lambda rows: shrinkage[rows] * z[rows] @ p,
            proxies,
        )
        return rounded(self.manifold._as_distance(squared, distance), x, proxies)

    def _weighted_penalty(self, x: Tensor) -> Tensor | float:
        return self.kr_weight * self._penalty(x) if self.kr_weight else 0.0

    def _penalty(self, x: Tensor) -> Tensor:
        x = x.detach().reshape(-1, self.in_features)  # left attached, the penalty is met by collapsing x
        if len(x) > _PENALTY_ROWS:
            # The seed is saved with the weights, so a resumed run draws the rows that an unbroken one would.
            generator = torch.Generator().manual_seed(int(self.sample_seed))
            x = x[torch.randperm(len(x), generator=generator)[:_PENALTY_ROWS]]
            self.sample_seed += self.training
        return kernel_penalty(with_constant(x, self.constant), self._pool(x), self.kernel)


class MaclaurinHead(Head):
    """b = (W₁ᵀx ∘ W₂ᵀx) / √dim with fixed random signs, so that b_i·b_j estimates (x_i·x_j)² without bias.

    Args:
        in_features: The width of the features.
        dim: The dimension of the manifold.
        constant: Appended to x, so that b tells x from -x. ``None`` gives the paper's form.

    The other arguments are ``LinearHead``'s.
    """

    signs: Tensor
    _aims_freely = False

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
        self.register_buffer("signs", torch.randint(2, (2, in_features + constant_width(constant), dim)) * 2.0 - 1)

    def _pool(self, x: Tensor) -> Tensor:
        x = with_constant(x, self.constant)
        return (x @ self.signs[0]) * (x @ self.signs[1]) / self.dim**0.5
