"""Means of points: Law et al.'s closed-form centroid, and the geodesic Fréchet mean."""

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError
from riemhbp.manifolds import _sheet
from riemhbp.manifolds._arithmetic import dot
from riemhbp.manifolds._checks import check_finite, check_shapes
from riemhbp.manifolds._methods.storage import Storage
from riemhbp.manifolds._transforms import holds, surely

_MOST_STEPS = 100  # Newton's method takes about 5. A recorded graph, which cannot stop early, holds them all.
_CLOSE_ENOUGH = 1e-7  # as a radius. The final steps then square the error twice.
_ROUNDINGS = 16  # a step that is shorter than so many rounding errors of the mean is noise
_FINAL_STEPS = 2  # each makes one more order of the derivatives right
_SERIES_BELOW = 1e-4  # here the series and the closed form are both right to 10 digits


class Means(Storage):
    def centroid(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        """The point with the least weighted sum of squared Lorentzian distances to ``x``, in closed form.

        On the hyperboloid it is S / √(-c <S, S>), for the weighted sum S of the points.

        Args:
            x: Points, ``(..., n, coordinates)``.
            weights: Non-negative with a positive sum, ``(..., n)``. Equal by default.

        Returns:
            ``(..., coordinates)``.
        """
        shares = self._shares(x, weights)
        return self._point(_sheet.centroid(self._spatial(x), shares, self.c), x)

    def frechet_mean(self, x: Tensor, weights: Tensor | None = None) -> Tensor:
        """The point with the least weighted sum of squared geodesic distances to ``x``.

        Newton's method finds it, starting from the centroid. Its first and second derivatives by ``x``, ``weights``
        and c are exact. The arguments are ``centroid``'s.
        """
        shares = self._shares(x, weights)
        points = x.double()
        with torch.no_grad():
            mean = self._search_mean(points.detach(), shares.detach()).detach()
        # At the solution, the derivative of a Newton step is that of the solution itself.
        for _ in range(_FINAL_STEPS):
            step = _newton_step(self._log(mean, points), shares, self.c)
            spatial = self._exp(mean, step)
            mean = self._point(spatial, points)
        return self._point(spatial.squeeze(-2), x)

    def _search_mean(self, points: Tensor, shares: Tensor) -> Tensor:
        """The mean, as ``(..., 1, coordinates)``. A step that does not shrink the gradient is halved."""
        c = self.c
        mean = self._point(_sheet.centroid(self._spatial(points), shares, c), points).unsqueeze(-2)
        logs = self._log(mean, points)
        damping = torch.ones_like(mean[..., :1])
        for _ in range(_MOST_STEPS):
            step = damping * _newton_step(logs, shares, c)
            rounding = torch.finfo(torch.float64).eps * _sheet.cosh_radius(self._spatial(mean), c)
            settled = (c * dot(step, step)).sqrt() < _CLOSE_ENOUGH + _ROUNDINGS * rounding
            if surely(settled):
                return mean
            trial = self._point(self._exp(mean, step), points)
            trial_logs = self._log(trial, points)
            better = ~settled & (_squared_pull(trial_logs, shares) < _squared_pull(logs, shares))
            mean = torch.where(better, trial, mean)
            logs = torch.where(better, trial_logs, logs)
            damping = torch.where(better, (2 * damping).clamp_max(1), damping / 2)
        if not holds(settled, "The Fréchet mean did not converge"):
            raise InputError(f"The Fréchet mean did not converge in {_MOST_STEPS} steps. Use centroid.")
        return mean

    def _check_set(self, x: Tensor) -> None:
        self._check(x, axes=2)
        if x.shape[-2] == 0:
            raise InputError("A mean needs at least one point, got none.")

    def _shares(self, x: Tensor, weights: Tensor | None) -> Tensor:
        """Checked weights as float64 that sum to 1, of shape ``(..., n, 1)``."""
        self._check_set(x)
        count = x.shape[-2]
        if weights is None:
            weights = x.new_ones(count)
        check_shapes(weights)
        if weights.shape[-1] != count:
            raise InputError(f"Expected one weight for each of {count} points, got shape {tuple(weights.shape)}.")
        check_shapes(weights, x[..., 0])
        check_finite("Weights", weights)
        shares = weights.double().unsqueeze(-1)
        total = shares.sum(-2, keepdim=True)
        problem = "Weights must be non-negative with a positive sum"
        if not holds((shares >= 0) & (total > 0), problem):
            raise InputError(f"{problem}.")
        return shares / total

    def weighted_midpoint(
        self,
        xs: Tensor,
        weights: Tensor | None = None,
        *,
        reducedim: list[int] | None = None,
        dim: int = -1,
        keepdim: bool = False,
        lincomb: bool = False,
        posweight: bool = False,
        project: bool = True,
    ) -> Tensor:
        """The ``centroid`` under geoopt's name and arguments. It also takes negative weights.

        Args:
            xs: Points.
            weights: They broadcast with ``xs`` without its axis ``dim``.
            reducedim: The axes to average over. By default all but ``dim``.
            lincomb: Scale the result by the sum of the weights, with ``mobius_scalar_mul``.
            posweight: A negative weight counts as a positive one on the point's ``antipode``.
        """
        check_shapes(xs)
        factors = self._factor("Weights", 1.0 if weights is None else weights, xs)
        if factors.ndim > 0:
            factors = factors.unsqueeze(dim)
        try:
            points, factors = torch.broadcast_tensors(xs, factors)
        except RuntimeError as error:
            raise InputError(f"The weights must broadcast with the points, without their axis dim. {error}") from error

        coordinate_axis = dim % points.ndim
        reduced_axes = _reduced_axes(reducedim, coordinate_axis, points.ndim)
        sources = [*reduced_axes, coordinate_axis]
        ends = list(range(-len(sources), 0))

        def as_rows(tensor: Tensor) -> Tensor:
            moved = tensor.movedim(sources, ends)
            return moved.unsqueeze(-2).flatten(ends[0] - 1, -2)

        spatial = self._signed_centroid(as_rows(points), as_rows(factors)[..., :1], lincomb, posweight)
        midpoint = self._point(spatial, xs)
        kept = midpoint.unflatten(-1, [1] * len(reduced_axes) + [-1]).movedim(ends, sources)
        return kept if keepdim else kept.squeeze(reduced_axes)

    def _signed_centroid(self, points: Tensor, weights: Tensor, lincomb: bool, posweight: bool) -> Tensor:
        self._check_set(points)
        check_finite("Coordinates", points)
        s = self._spatial(points)
        if posweight:
            s = torch.where(weights < 0, -s, s)
            weights = weights.abs()
        centroid = _sheet.centroid(s, weights / weights.abs().sum(-2, keepdim=True), self.c)
        problem = "These weights give no midpoint: they are all zero, or the negative ones carry it past infinity"
        if not holds(centroid.isfinite(), problem):
            raise InputError(f"{problem}.")
        if lincomb:
            return _sheet.scale(weights.sum(-2), centroid, self.c)
        return centroid


def _reduced_axes(reducedim: list[int] | None, coordinate_axis: int, axes: int) -> list[int]:
    others = [axis for axis in range(axes) if axis != coordinate_axis]
    if reducedim is None:
        return others
    chosen = sorted(axis + axes if axis < 0 else axis for axis in reducedim)
    if len(set(chosen)) < len(chosen) or not set(chosen) <= set(others):
        raise InputError(f"reducedim must list distinct axes out of {others}, got {reducedim}.")
    return chosen


def _squared_pull(logs: Tensor, shares: Tensor) -> Tensor:
    """|Σ w v|², the squared length of the gradient of Σ w d² / 2."""
    pull = (shares * logs).sum(-2, keepdim=True)
    return dot(pull, pull)


def _newton_step(logs: Tensor, shares: Tensor, c: Tensor) -> Tensor:
    """H⁻¹ Σ w v, where the rows v of ``logs`` lead from the mean to the points.

    The Hessian of d² / 2 is 1 along v, and h = a coth(a) across it, where a = √c |v|. So for the whole sum,

        H = (Σ w h) I - Σ w (h - 1) v vᵀ / |v|².

    With fewer points than dimensions, Woodbury's identity gives the same step from a smaller system.
    """
    angle_squared = c * dot(logs, logs)
    bend = _coth_excess(angle_squared)
    stiffness = (shares * (1 + bend * angle_squared)).sum(-2, keepdim=True)  # Σ w h
    weighted = shares * c * bend * logs
    pull = (shares * logs).sum(-2, keepdim=True).mT

    def solve(low_rank: Tensor, right_side: Tensor) -> Tensor:
        identity = torch.eye(low_rank.shape[-1], dtype=logs.dtype, device=logs.device)
        return torch.linalg.solve(stiffness * identity - low_rank, right_side)

    count, dim = logs.shape[-2:]
    if dim <= count:
        return solve(logs.mT @ weighted, pull).mT
    return (pull + logs.mT @ solve(weighted @ logs.mT, weighted @ pull)).mT / stiffness


def _coth_excess(square: Tensor) -> Tensor:
    """(a coth(a) - 1) / a² as a smooth function of a². A Newton step needs only its leading digits."""
    small = square < _SERIES_BELOW
    safe = square.masked_fill(small, 1)
    angle = safe.sqrt()
    return torch.where(small, 1 / 3 - square / 45, (angle / angle.tanh() - 1) / safe)
