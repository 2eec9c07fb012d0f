"""Cross-entropy over more classes than a samples × classes matrix allows.

With d_ik the distance from point i to proxy k, and T the temperature, the loss of a point with the label y is

    d_iy / T + log Z_i,    where  Z_i = Σ_k exp(-d_ik / T)

Only log Z needs all the distances, and with label smoothing Σ_k a_k d_ik, where a_k is class k's part of the smoothed
label. They are computed a tile at a time: some rows (points) by some columns (proxies).
The backward pass computes each tile again, and uses

    ∂ log Z_i / ∂d_ik = -p_ik / T,    where  p_ik = exp(-d_ik / T) / Z_i

A tile has two paths. The quick one gets the squared Lorentzian distances from one matrix product, D = left @ right.T,
and its gradient is written by hand. Where that product would lose too many digits, ``pairwise`` and autograd take over.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from riemhbp.manifolds._internal import (
    Geometry,
    as_distance,
    exact_squared,
    fused_geodesic,
    left_factor,
    result_dtype,
    right_factor,
    spatial,
)
from riemhbp.nn._targets import Targets

_CPU_TILE = (1024, 1024)  # rows and columns; such a tile stays in the cache
_GPU_TILE = (2048, 8192)  # a GPU needs more work at a time to stay busy
_NEAR = 1e-3  # a D below this share of the product's positive terms has lost too many digits by cancellation
_LEAST_SQUARED = 1e-15  # the quick path squares D, and between these two limits the square fits float32
_MOST_SQUARED = 1e15
_LEAST_EXPONENT = -60.0  # its exp adds nothing to a sum of at least 1, and lower ones make slow subnormal numbers


def cross_entropy(
    space: Geometry, points: Tensor, proxies: Tensor, targets: Targets, distance: str, temperature: float
) -> Tensor:
    """Each row's float64 cross-entropy of the logits -distance / temperature. It can be differentiated once."""
    smoothing = targets.label_smoothing
    spread = None
    if smoothing:
        weight = proxies.new_ones(len(proxies)) if targets.weight is None else targets.weight.detach()
        spread = weight.to(points.device, torch.float64) * (smoothing / len(proxies))

    own_squared = exact_squared(space, points, proxies.index_select(0, targets.labels))
    own_distances = as_distance(space, own_squared, distance).squeeze(1)
    learned_c = [weight for weight in space.parameters() if weight.requires_grad]
    settings = _Settings(space, distance, temperature, spread)
    log_partition, spread_distances = _ClassSums.apply(settings, points, proxies, *learned_c)
    losses = (1 - smoothing) * targets.shares * (log_partition + own_distances / temperature)
    if spread is not None:
        losses = losses + spread.sum() * log_partition + spread_distances / temperature
    return losses.masked_fill(targets.ignored, 0)


class _Settings(NamedTuple):
    space: Geometry
    distance: str
    temperature: float
    spread: Tensor | None  # a, with label smoothing


class _ClassSums(torch.autograd.Function):
    """Each point's log Z and Σ_k a_k d_k, in float64. A learned c is passed only so that it gets its gradient."""

    @staticmethod
    def forward(
        ctx: Any, settings: _Settings, points: Tensor, proxies: Tensor, *learned_c: Tensor
    ) -> tuple[Tensor, Tensor]:
        log_partition, spread_distances = _class_sums(settings, points, proxies)
        ctx.save_for_backward(points, proxies, log_partition)
        ctx.settings = settings
        ctx.learned_c = learned_c
        return log_partition, spread_distances

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_log_partition: Tensor, by_spread: Tensor) -> tuple[Tensor | None, ...]:
        points, proxies, log_partition = ctx.saved_tensors
        with torch.autocast(points.device.type, enabled=False):
            incoming = (by_log_partition, by_spread)
            backward = _Backward(ctx.settings, points, proxies, ctx.learned_c, log_partition, incoming)
            gradients = backward.run()
        return None, *gradients  # the settings have no gradient


class _Block:
    """The distances from all the points to some of the proxies, a tile of rows at a time."""

    def __init__(self, settings: _Settings, points: Tensor, left: Tensor, proxies: Tensor) -> None:
        self.space = settings.space
        self.distance = settings.distance
        self.c = self.space.c.item()
        self.dtype = result_dtype(points, proxies)
        self.points = points
        self.proxies = proxies
        self.left = left.detach()
        self.right = right_factor(spatial(self.space, proxies), self.space.c)
        # The factors' last two columns make the product's positive terms. For each point, this is the most they give.
        largest_right = self.right.detach()[:, -2:].amax(0)
        self.near_limits = (_NEAR * self.left[:, -2:]) @ largest_right

    def quick(self, rows: slice) -> tuple[Tensor, Tensor | None] | None:
        """A tile's distances d, and sinh(√c d) / √c if they are geodesic. ``None`` where only ``exact`` will do."""
        near_limits = self.near_limits[rows]
        fits_float32 = near_limits.max() < _NEAR * _MOST_SQUARED
        if not fits_float32:
            return None
        squared = self.left[rows] @ self.right.T
        has_near_pair = (squared.amin(1) < near_limits.clamp_min(_LEAST_SQUARED)).any()
        if has_near_pair:
            return None
        squared = squared.to(self.dtype)
        if self.distance == "geodesic":
            return fused_geodesic(squared, self.c)
        return squared, None

    def exact(self, rows: slice) -> Tensor:
        """A tile's distances, which autograd can differentiate."""
        return self.space.pairwise(self.points[rows], self.proxies, distance=self.distance)


def _class_sums(settings: _Settings, points: Tensor, proxies: Tensor) -> tuple[Tensor, Tensor]:
    """With m a row's least distance in a tile, the tile's part of log Z is log Σ_k exp((m - d_k) / T) - m / T."""
    space, _, temperature, spread = settings
    height, width = _tile_shape(points)
    left = left_factor(spatial(space, points), space.c)
    total = left.new_full((len(points),), -torch.inf)
    spread_distances = torch.zeros_like(total)
    for columns in _slices(len(proxies), width):
        block = _Block(settings, points, left, proxies[columns])
        for rows in _slices(len(points), height):
            tile = block.quick(rows)
            distances = block.exact(rows) if tile is None else tile[0]
            if spread is not None:
                spread_distances[rows] += (distances * spread[columns].to(distances)).sum(1)
            least = distances.amin(1)
            sums = _exp_in_place(distances, least, temperature).sum(1)
            part = sums.double().log() - (least / temperature).double()
            total[rows] = total[rows].logaddexp(part)
    return total, spread_distances


class _Backward:
    """Sums the tiles' gradients by the points, the proxies and a learned c."""

    def __init__(
        self,
        settings: _Settings,
        points: Tensor,
        proxies: Tensor,
        learned_c: tuple[Tensor, ...],
        log_partition: Tensor,
        incoming: tuple[Tensor, Tensor],
    ) -> None:
        self.settings = settings
        self.points = points.detach().requires_grad_()
        self.proxies = proxies.detach()
        self.learned_c = learned_c
        self.dtype = result_dtype(points, proxies)
        with torch.enable_grad():
            self.left = left_factor(spatial(settings.space, self.points), settings.space.c)
        self.narrow_left = self.left.to(self.dtype)  # the gradient's products do not need float64

        # With these, p = exp((soft_minimum - d) / T), and the gradient by d is p times the row's weight.
        self.soft_minimum = (-log_partition * settings.temperature).to(self.dtype)
        by_log_partition, by_spread = incoming
        self.row_weights = (by_log_partition / -settings.temperature).to(self.dtype)[:, None]
        self.by_spread = by_spread.to(self.dtype)

        self.by_points = torch.zeros_like(points)
        self.by_proxies = torch.zeros_like(proxies)
        self.by_learned_c = [torch.zeros_like(weight) for weight in learned_c]
        self.by_left = torch.zeros_like(self.left)

    def run(self) -> list[Tensor]:
        height, width = _tile_shape(self.points)
        for columns in _slices(len(self.proxies), width):
            self._add_block(columns, height)
        (through_left,) = torch.autograd.grad(self.left, self.points, self.by_left)
        self.by_points += through_left
        return [self.by_points, self.by_proxies, *self.by_learned_c]

    def _add_block(self, columns: slice, height: int) -> None:
        proxies = self.proxies[columns].requires_grad_()
        with torch.enable_grad():
            block = _Block(self.settings, self.points, self.left, proxies)
        narrow_right = block.right.to(self.dtype)
        by_right = torch.zeros_like(narrow_right)
        for rows in _slices(len(self.points), height):
            # The hand-written gradient has no term for c.
            tile = None if self.learned_c else block.quick(rows)
            if tile is None:
                self._add_exact_tile(block, rows, columns)
            else:
                by_squared = self._by_squared(rows, columns, *tile)
                self.by_left[rows] += by_squared @ narrow_right
                by_right.addmm_(by_squared.T, self.narrow_left[rows])
        (through_right,) = torch.autograd.grad(block.right, proxies, by_right.to(block.right))
        self.by_proxies[columns] += through_right

    def _add_exact_tile(self, block: _Block, rows: slice, columns: slice) -> None:
        with torch.enable_grad():
            distances = block.exact(rows)
        by_distances = self._by_distances(rows, columns, distances.clone())
        inputs = [self.points, block.proxies, *self.learned_c]
        totals = [self.by_points, self.by_proxies[columns], *self.by_learned_c]
        parts = torch.autograd.grad(distances, inputs, by_distances)
        for total, part in zip(totals, parts, strict=True):
            total += part

    def _by_distances(self, rows: slice, columns: slice, distances: Tensor) -> Tensor:
        """The gradient by a tile's distances, written over them: -p / T through log Z, and a through Σ a d."""
        probabilities = _exp_in_place(distances, self.soft_minimum[rows], self.settings.temperature)
        by_distances = probabilities.mul_(self.row_weights[rows])
        if self.settings.spread is not None:
            by_distances.addr_(self.by_spread[rows], self.settings.spread[columns].to(self.dtype))
        return by_distances

    def _by_squared(self, rows: slice, columns: slice, distances: Tensor, sinh: Tensor | None) -> Tensor:
        """The gradient by a quick tile's D. For the geodesic distance, ∂d/∂D = √c / (2 sinh(√c d))."""
        by_distances = self._by_distances(rows, columns, distances)
        if sinh is None:  # the distance is D itself
            return by_distances
        return by_distances.div_(sinh).mul_(0.5)


def _exp_in_place(distances: Tensor, offsets: Tensor, temperature: float) -> Tensor:
    """exp((offset - d) / T) with one offset for each row, written over ``distances``."""
    exponents = torch.add(offsets[:, None] / temperature, distances, alpha=-1 / temperature, out=distances)
    return exponents.clamp_min_(_LEAST_EXPONENT).exp_()


def _tile_shape(points: Tensor) -> tuple[int, int]:
    return _CPU_TILE if points.device.type == "cpu" else _GPU_TILE


def _slices(count: int, size: int) -> Iterator[slice]:
    for first in range(0, count, size):
        yield slice(first, first + size)
