"""Cross-entropy and top-k over more classes than a samples × classes matrix allows, a tile at a time."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from riemhbp.manifolds._internal import Geometry, left_factor, result_dtype, right_factor

_CPU_TILE, _GPU_TILE = (1024, 1024), (2048, 8192)  # samples × classes; the first stays in the cache
_NEAR = 1e-3  # of the largest D possible: below it, a matrix product has cancelled too many digits
_RANGE = (1e-15, 1e15)  # of D, whose square must fit float32
_FAINTEST = -60.0  # an exponent that adds nothing to a sum of at least 1; lower ones make slow subnormal numbers


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(first, first + size) for first in range(0, count, size))


def _tile(x: Tensor) -> tuple[int, int]:
    return _CPU_TILE if x.device.type == "cpu" else _GPU_TILE


def cross_entropy(
    space: Geometry, points: Tensor, proxies: Tensor, labels: Tensor, distance: str, temperature: float
) -> Tensor:
    """The mean cross-entropy of the logits -distance / temperature. It can be differentiated once."""
    own = space._as_distance(space._squared(points, proxies.index_select(0, labels)), distance).squeeze(1)
    total = _LogPartition.apply(space, distance, temperature, points, proxies, *space.parameters())
    return (total + own / temperature).mean().to(result_dtype(points, proxies))


class _Tiles:
    """The distances from the points to one block of proxies, by rows."""

    def __init__(self, space: Geometry, distance: str, left: Tensor, points: Tensor, proxies: Tensor) -> None:
        self.space, self.distance, self.points, self.proxies = space, distance, points, proxies
        self.left, self.right = left.detach(), right_factor(space._spatial(proxies), space.c)
        self.c, self.dtype = space.c.item(), result_dtype(points, proxies)
        self.near = _NEAR * self.left[:, -2:] @ self.right.detach()[:, -2:].amax(0)

    def fused(self, rows: slice) -> tuple[Tensor, Tensor | None] | None:
        """The distances, and twice the inverse of their slope by D. ``None`` where only ``exact`` will do."""
        squared, near = self.left[rows] @ self.right.T, self.near[rows]
        if (squared.amin(1) < near.clamp_min(_RANGE[0])).any() or not near.max() < _NEAR * _RANGE[1]:
            return None
        squared = squared.to(self.dtype)
        if self.distance != "geodesic":
            return squared, None
        sinh = torch.addcmul(squared, squared, squared, value=self.c / 4).sqrt_()  # sinh(√c d) / √c
        if not self.c:
            return sinh.clone(), sinh
        return squared.mul_(self.c / 2).add_(sinh, alpha=self.c**0.5).log1p_().div_(self.c**0.5), sinh

    def exact(self, rows: slice) -> Tensor:
        return self.space.pairwise(self.points[rows], self.proxies, distance=self.distance)


def _shares(far: Tensor, base: Tensor, temperature: float) -> Tensor:
    """exp((base - far) / temperature), in the place of ``far``."""
    return torch.add(base[:, None] / temperature, far, alpha=-1 / temperature, out=far).clamp_min_(_FAINTEST).exp_()


class _LogPartition(torch.autograd.Function):
    """Each point's log Σ exp(logit), in float64. The backward pass computes each tile again."""

    @staticmethod
    def forward(
        ctx: Any,
        space: Geometry,
        distance: str,
        temperature: float,
        points: Tensor,
        proxies: Tensor,
        *curvature: Tensor,
    ) -> Tensor:
        (height, width), left = _tile(points), left_factor(space._spatial(points), space.c)
        total = left.new_full((len(points),), -torch.inf)
        for block in proxies.split(width):
            tiles = _Tiles(space, distance, left, points, block)
            for rows in _slices(len(points), height):
                far = found[0] if (found := tiles.fused(rows)) else tiles.exact(rows)
                least = far.amin(1)
                part = _shares(far, least, temperature).sum(1).double().log() - (least / temperature).double()
                total[rows] = total[rows].logaddexp(part)
        ctx.save_for_backward(points, proxies, total)
        ctx.settings = space, distance, temperature
        return total

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (points, proxies, total), (space, distance, temperature) = ctx.saved_tensors, ctx.settings
        (height, width), points, dtype = _tile(points), points.detach().requires_grad_(), result_dtype(points, proxies)
        curvature = [weight for weight in space.parameters() if weight.requires_grad]
        sums = [torch.zeros_like(tensor) for tensor in (points, proxies, *curvature)]
        base, weights = (-total * temperature).to(dtype), (grad / -temperature).to(dtype)[:, None]

        def propagate(output: Tensor, gradient: Tensor, block: Tensor, columns: slice) -> None:
            parts = torch.autograd.grad(output, [points, block, *curvature], gradient.to(output), allow_unused=True)
            for target, part in zip([sums[0], sums[1][columns], *sums[2:]], parts, strict=True):
                if part is not None:
                    target += part

        with torch.enable_grad():
            left = left_factor(space._spatial(points), space.c)
        narrow_left, grad_left = left.to(dtype), torch.zeros_like(left)
        with torch.autocast(points.device.type, enabled=False):
            for columns in _slices(len(proxies), width):
                with torch.enable_grad():
                    tiles = _Tiles(space, distance, left, points, block := proxies[columns].detach().requires_grad_())
                narrow_right = tiles.right.to(dtype)
                grad_right = torch.zeros_like(narrow_right)
                for rows in _slices(len(points), height):
                    if not curvature and (found := tiles.fused(rows)):
                        slopes = _shares(found[0], base[rows], temperature).mul_(weights[rows])
                        slopes = slopes if found[1] is None else slopes.div_(found[1]).mul_(0.5)
                        grad_left[rows] += slopes @ narrow_right
                        grad_right.addmm_(slopes.T, narrow_left[rows])
                    else:
                        with torch.enable_grad():
                            far = tiles.exact(rows)
                        propagate(far, _shares(far.clone(), base[rows], temperature) * weights[rows], block, columns)
                propagate(tiles.right, grad_right, block, columns)
            propagate(left, grad_left, block, columns)
        return None, None, None, *sums


@torch.no_grad()
def nearest(space: Geometry, points: Tensor, proxies: Tensor, k: int, distance: str) -> tuple[Tensor, Tensor]:
    """The distances to each point's ``k`` nearest proxies, and their numbers, nearest first."""
    (height, width), found = _tile(points), []
    for rows in points.split(height):
        squared, numbers = rows.new_zeros(len(rows), 0), rows.new_zeros(len(rows), 0, dtype=torch.long)
        for columns in _slices(len(proxies), width):
            block = space.pairwise(rows, proxies[columns], distance="squared_lorentzian")
            best = block.topk(min(k, block.shape[1]), largest=False)
            squared, numbers = torch.cat([squared, best[0]], 1), torch.cat([numbers, best[1] + columns.start], 1)
            squared, order = squared.topk(min(k, squared.shape[1]), largest=False)
            numbers = numbers.gather(1, order)
        found.append((space._as_distance(squared.double(), distance).to(squared), numbers))
    return torch.cat([part[0] for part in found]), torch.cat([part[1] for part in found])
