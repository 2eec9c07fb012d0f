"""Tangent vectors: their lengths, the maps between them and points, and their transport.

geoopt's optimisers call these. No method clips, so ``project``, which geoopt's methods take, has nothing to do.
"""

import warnings
from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor

from riemhbp._runtime.errors import InputError
from riemhbp.manifolds import _sheet
from riemhbp.manifolds._arithmetic import dot, root
from riemhbp.manifolds._checks import result_dtype, rounded
from riemhbp.manifolds._methods.storage import Storage, check_factor, either
from riemhbp.manifolds._transforms import anywhere, is_recording


class Maps(Storage):
    # By dtype, the radius that a line search's trial step may reach. Flat space needs no limit.
    _trial_radius: ClassVar[dict[torch.dtype, float]] = {}

    def inner(self, x: Tensor, u: Tensor, v: Tensor | None = None, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """The Riemannian inner product of tangent vectors at ``x``. By default ``v`` is ``u``."""
        if x is None:
            raise InputError(f"On {type(self).__name__}, an inner product or a norm needs the point x.")
        vectors = [u] if v is None else [u, v]
        return self._reduce(self._frame_product, x, *vectors, keepdim=keepdim, dim=dim)

    def component_inner(self, x: Tensor, u: Tensor, v: Tensor | None = None) -> Tensor:
        """``inner`` with a last axis of length 1, so that RiemannianAdam keeps one second moment for each point."""
        vectors = [u] if v is None else [u, v]
        return self._reduce(self._frame_product, x, *vectors, keepdim=True, dim=-1)

    def norm(self, x: Tensor | None = None, u: Tensor | None = None, *, keepdim: bool = False, dim: int = -1) -> Tensor:
        """The length of the tangent vector ``u`` at ``x``. Its gradient is zero at a vector of zero.

        ``norm(u)`` works too, except on the ball, where a length depends on the point.
        """
        if x is None or u is None:
            return self._reduce(self._norm_without_point, either(x, u, "x and u"), keepdim=keepdim, dim=dim)
        return self._reduce(self._norm, x, u, keepdim=keepdim, dim=dim)

    def _frame_product(self, x: Tensor, *vectors: Tensor) -> Tensor:
        frames = [self._to_frame(x, vector) for vector in vectors]
        return dot(frames[0], frames[-1])

    def _norm(self, x: Tensor, u: Tensor) -> Tensor:
        return root(self._frame_product(x, u))

    def _norm_without_point(self, u: Tensor) -> Tensor:
        raise InputError(f"On {type(self).__name__}, a vector's length depends on its point. Call norm(x, u).")

    def projx(self, x: Tensor, *, dim: int = -1) -> Tensor:
        """The point of the manifold with the spatial coordinates of ``x``."""
        return self._along(lambda x: self._point(self._spatial(x), x), x, dim=dim)

    def proju(self, x: Tensor, v: Tensor | None = None, *, u: Tensor | None = None, dim: int = -1) -> Tensor:
        """The orthogonal projection of ``v``, or ``u``, onto the tangent space at ``x``."""
        return self._along(lambda x, v: rounded(self._projected(x, v), x, v), x, either(v, u, "v and u"), dim=dim)

    def _projected(self, x: Tensor, v: Tensor) -> Tensor:
        """Where there is no extra coordinate, every vector is tangent."""
        return torch.broadcast_tensors(x, v)[1]

    def egrad2rgrad(self, x: Tensor, u: Tensor, *, dim: int = -1) -> Tensor:
        """The Riemannian gradient, from the gradient ``u`` by the stored coordinates."""
        return self._along(lambda x, u: rounded(self._riemannian_gradient(x, u), x, u), x, u, dim=dim)

    def _riemannian_gradient(self, x: Tensor, gradient: Tensor) -> Tensor:
        raise NotImplementedError

    def expmap(self, x: Tensor, u: Tensor, *, norm_tan: bool = True, project: bool = True, dim: int = -1) -> Tensor:
        """The point that the geodesic from ``x`` with velocity ``u`` reaches at time 1.

        With ``norm_tan``, ``u`` is first projected onto the tangent space.
        """

        def step(x: Tensor, u: Tensor) -> Tensor:
            tangent = self._projected(x, u) if norm_tan else u
            return self._point(self._exp(x, self._to_frame(x, tangent)), x, u)

        return self._along(step, x, u, dim=dim)

    def retr(self, x: Tensor, u: Tensor, *, norm_tan: bool = False, project: bool = True, dim: int = -1) -> Tensor:
        """An optimiser's step. It is the exact ``expmap``, so that both models train alike.

        A line search tries steps of any length while it records gradients. A trial step that would end farther out
        than the dtype can hold is shortened, with a warning. Any other such step is an error.
        """
        if norm_tan:
            u = self.proju(x, u, dim=dim)
        return self._along(lambda x, u: self._point(self._exp(x, self._step(x, u)), x, u), x, u, dim=dim)

    def _step(self, x: Tensor, u: Tensor) -> Tensor:
        """The frame coordinates of ``retr``'s step."""
        w = self._to_frame(x, u)
        is_trial = torch.is_grad_enabled() and x.requires_grad and not is_recording()
        if is_trial and self._trial_radius:
            return self._within_reach(x, w, self._trial_radius[result_dtype(x, u)])
        return w

    def _within_reach(self, x: Tensor, w: Tensor, limit: float) -> Tensor:
        """Steps that would end past the radius ``limit`` keep only the length that surely stays within it."""
        with torch.no_grad():
            start = _radius(self._spatial(x), self.c)
            end = _radius(self._exp(x, w), self.c)
            too_long = ~(end <= limit) & (start < limit) & w.isfinite().all(-1, keepdim=True)
            if w.is_meta or not anywhere(too_long).any():
                return w
            share = torch.where(too_long, (limit - start) / (self.c * dot(w, w)).sqrt(), 1)
        warnings.warn(f"retr shortened a trial step that would have ended past radius {limit:g}.", stacklevel=1)
        return share * w

    def expmap0(self, u: Tensor, *, project: bool = True, dim: int = -1) -> Tensor:
        """``expmap`` at the origin. On the ball it lands at distance 2|u|, and elsewhere at |u|."""

        def step(u: Tensor) -> Tensor:
            w = self._to_frame(self._origin_like(u), u)
            return self._point(_sheet.from_tangent(w, self.c), u)

        return self._along(step, u, dim=dim)

    def logmap(self, x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
        """The inverse of ``expmap``: the tangent vector at ``x`` that reaches ``y``."""
        return self._along(self._logmap, x, y, dim=dim)

    def logmap0(self, y: Tensor | None = None, *, x: Tensor | None = None, dim: int = -1) -> Tensor:
        """The inverse of ``expmap0``. The point may be called ``y`` or ``x``."""
        return self._along(lambda y: self._logmap(self._origin_like(y), y), either(y, x, "y and x"), dim=dim)

    def logmap0back(self, x: Tensor, *, dim: int = -1) -> Tensor:
        """The tangent vector at ``x`` that reaches the origin."""
        return self._along(lambda x: self._logmap(x, self._origin_like(x)), x, dim=dim)

    def _logmap(self, x: Tensor, y: Tensor) -> Tensor:
        return rounded(self._from_frame(x, self._log(x, y)), x, y)

    def transp(self, x: Tensor, y: Tensor, v: Tensor, *, dim: int = -1) -> Tensor:
        """The tangent vector ``v`` at ``x``, in parallel transport along the geodesic to ``y``."""

        def carry(x: Tensor, y: Tensor, v: Tensor) -> Tensor:
            frame = self._transport(x, y, self._to_frame(x, v))
            return rounded(self._from_frame(y, frame), x, y, v)

        return self._along(carry, x, y, v, dim=dim)

    def transp0(self, y: Tensor, u: Tensor, *, dim: int = -1) -> Tensor:
        """``transp`` from the origin to ``y``."""

        def carry(y: Tensor, u: Tensor) -> Tensor:
            frame = self._to_frame(self._origin_like(u), u)
            return rounded(self._from_frame(y, frame), y, u)

        return self._along(carry, y, u, dim=dim)

    def transp0back(
        self, y: Tensor | None = None, u: Tensor | None = None, *, x: Tensor | None = None, dim: int = -1
    ) -> Tensor:
        """``transp`` of ``u`` to the origin, from the point that may be called ``y`` or ``x``."""
        if u is None:
            raise TypeError("transp0back needs the tangent vector u.")

        def carry(y: Tensor, u: Tensor) -> Tensor:
            frame = self._to_frame(y, u)
            return rounded(self._from_frame(self._origin_like(y), frame), y, u)

        return self._along(carry, either(y, x, "y and x"), u, dim=dim)

    def expmap_transp(
        self, x: Tensor, u: Tensor, v: Tensor, *, dim: int = -1, project: bool = True
    ) -> tuple[Tensor, Tensor]:
        """``expmap(x, u)``, and ``v`` carried there."""
        return self._step_and_carry(lambda x, u: self._to_frame(x, self._projected(x, u)), x, u, v, dim)

    def retr_transp(self, x: Tensor, u: Tensor, v: Tensor, *, dim: int = -1) -> tuple[Tensor, Tensor]:
        """``retr(x, u)``, and ``v`` carried there."""
        return self._step_and_carry(self._step, x, u, v, dim)

    def _step_and_carry(
        self, frame_of: Callable[[Tensor, Tensor], Tensor], x: Tensor, u: Tensor, v: Tensor, dim: int
    ) -> tuple[Tensor, Tensor]:
        def both(x: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
            end, carried = self._exp_and_transport(x, frame_of(x, u), self._to_frame(x, v))
            return self._point(end, x, u), rounded(self._vector(end, carried), x, u, v)

        point, vector = self._each_along(both, x, u, v, dim=dim)
        return point, vector

    def transp_follow_expmap(self, x: Tensor, u: Tensor, v: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """``v`` carried to ``expmap(x, u)``."""
        return self.expmap_transp(x, u, v, dim=dim)[1]

    def transp_follow_retr(self, x: Tensor, u: Tensor, v: Tensor, *, dim: int = -1) -> Tensor:
        """``v`` carried to ``retr(x, u)``."""
        return self.retr_transp(x, u, v, dim=dim)[1]

    def geodesic(self, t: float | Tensor, x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
        """The point at time ``t`` on the geodesic that passes ``x`` at time 0 and ``y`` at time 1.

        ``t`` is a number, or a tensor that broadcasts with the points and has length 1 along ``dim``.
        """

        def between(x: Tensor, y: Tensor, t: Tensor) -> Tensor:
            check_factor("t", t, x, y)
            s = _sheet.geodesic(t, self._spatial(x), self._spatial(y), self._squared(x, y), self.c)
            return self._point(s, x, y)

        return self._along(between, x, y, dim=dim, factor=self._factor("t", t, x))

    def geodesic_unit(self, t: float | Tensor, x: Tensor, u: Tensor, *, dim: int = -1, project: bool = True) -> Tensor:
        """The point at distance ``t`` from ``x``, in the direction of ``u``. A vector of zero leads nowhere."""

        def towards(x: Tensor, u: Tensor, t: Tensor) -> Tensor:
            check_factor("t", t, x, u)
            w = self._to_frame(x, u)
            square = dot(w, w)
            direction = w * square.masked_fill(square == 0, 1).rsqrt()
            return self._point(self._exp(x, t * direction), x, u)

        return self._along(towards, x, u, dim=dim, factor=self._factor("t", t, x))


def _radius(s: Tensor, c: Tensor) -> Tensor:
    return (c * dot(s, s)).sqrt().asinh()
