"""Full bilinear pooling."""

import math

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from riemhbp._runtime.errors import check_count
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import CHUNK, rounded
from riemhbp.nn._head import CONSTANT, Head, MaxRadius, constant_width, with_constant

_LEAST_MATRICES = 8  # in a chunk; up to here, keeping the products is far cheaper than computing them again


class BilinearHead(Head):
    """b = vec(x xᵀ), Song et al.'s HBP.

    Calling the head returns the points, whose width is the square of x's. Inside ``ProxyClassifier`` they are never
    built: the distances follow from |b| = |x|² and <b, W> = xᵀWx.

    Args:
        in_features: The width of the features.
        dim: An upper limit on the manifold's dimension. Where x xᵀ would exceed it, a learned linear map narrows x
            first. By default there is no limit.
        constant: Appended to x, so that b tells x from -x. ``None`` gives the paper's form.

    The other arguments are ``LinearHead``'s.
    """

    _aims_freely = False

    def __init__(
        self,
        in_features: int,
        dim: int | None = None,
        *,
        manifold: str | geoopt.Manifold = "lorentz",
        c: float | None = None,
        max_radius: MaxRadius = "auto",
        rescale: bool = True,
        constant: float | None = CONSTANT,
    ) -> None:
        check_count("in_features", in_features)
        extra, width = constant_width(constant), in_features
        if dim is not None:
            check_count("dim of a bilinear head", dim, (1 + extra) ** 2)
            width = min(width, math.isqrt(dim) - extra)
        super().__init__(
            in_features, (width + extra) ** 2, manifold=manifold, c=c, max_radius=max_radius, rescale=rescale
        )
        self.constant = constant
        self.narrow: nn.Module = nn.Identity()
        if width < in_features:
            self.narrow = nn.Linear(in_features, width, bias=False)
            nn.init.orthogonal_(self.narrow.weight)

    def _factor(self, x: Tensor) -> Tensor:
        return with_constant(self.narrow(x), self.constant)

    def _pool(self, x: Tensor) -> Tensor:
        return _outer(self._factor(x))

    def _distances(self, x: Tensor, proxies: Tensor, distance: str) -> Tensor:
        factor = self._encode(x)
        squared = self.manifold._pairwise_implicit(
            _squares(factor), lambda flat: _quadratic_forms(factor, flat), lambda rows: _outer(factor[rows]), proxies
        )
        return rounded(self.manifold._as_distance(squared, distance), x, proxies)

    def _encode(self, x: Tensor) -> Tensor:
        """The float64 vectors whose outer products are the limited b."""
        factor = self._factor(x).double()
        return factor * self._shrinkage(_squares(factor)).sqrt()

    def _between(self, left: Tensor, right: Tensor, distance: str) -> Tensor:
        def pairs(index: tuple[Tensor, ...]) -> Tensor:
            *batch, row, column = index
            return _outer(torch.stack([left[*batch, row], right[*batch, column]]))

        products = (left @ right.mT).square()
        squared = self.manifold._between_implicit(products, _squares(left), _squares(right).mT, pairs, self.dim)
        return rounded(self.manifold._as_distance(squared, distance), left, right)


def _squares(x: Tensor) -> Tensor:
    """|x xᵀ|²."""
    return x.square().sum(-1, keepdim=True).square()


def _outer(x: Tensor) -> Tensor:
    return (x.unsqueeze(-1) * x.unsqueeze(-2)).flatten(-2)


def _quadratic_forms(x: Tensor, flat: Tensor) -> Tensor:
    """xᵀWx for each row x and each flattened matrix W, a few matrices at a time."""

    def forms(x: Tensor, matrices: Tensor) -> Tensor:
        return ((x @ matrices.flatten(0, 1).T).unflatten(1, matrices.shape[:2]) * x.unsqueeze(1)).sum(-1)

    chunks = flat.unflatten(1, (x.shape[1], -1)).split(max(_LEAST_MATRICES, CHUNK // max(1, x.numel())))
    if len(chunks) == 1:
        return forms(x, chunks[0])
    return torch.cat([checkpoint(forms, x, chunk, use_reentrant=False) for chunk in chunks], 1)
