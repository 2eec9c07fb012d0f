"""The geometry of curvature -c as pure float64 functions of the hyperboloid's spatial coordinates.

No function reads a stored time coordinate or forms a Minkowski product of two large vectors. A tangent vector is
given in the *frame*: its parallel transport to the origin, where the metric is the plain dot product.
Scalars keep a last axis of length 1. At c = 0 the functions give Euclidean space.
"""

import torch
from torch import Tensor

from riemhbp.manifolds._arithmetic import asinhc, dot, reject, sinhc


def cosh_radius(s: Tensor, c: Tensor) -> Tensor:
    """√c times the time coordinate."""
    return (1 + c * dot(s, s)).sqrt()


def from_tangent(v: Tensor, c: Tensor) -> Tensor:
    return sinhc(c * dot(v, v)) * v


def to_tangent(s: Tensor, c: Tensor) -> Tensor:
    return asinhc(c * dot(s, s)) * s


def to_ball(s: Tensor, c: Tensor) -> Tensor:
    return s / (1 + cosh_radius(s, c))


def from_frame(s: Tensor, w: Tensor, c: Tensor) -> Tensor:
    """The spatial part of the tangent vector at ``s`` whose frame coordinates are ``w``."""
    return w + c * dot(s, w) * to_ball(s, c)


def to_frame(s: Tensor, v: Tensor, c: Tensor) -> Tensor:
    return v - c * dot(s, v) / cosh_radius(s, c) * to_ball(s, c)


def squared_lorentzian(s: Tensor, t: Tensor, c: Tensor) -> Tensor:
    """-2/c - 2<x, y> as a sum of non-negative terms: one form for an acute angle, one for the rest."""
    ss, tt, st = dot(s, s), dot(t, t), dot(s, t)
    times = 1 + (1 + c * ss).sqrt() * (1 + c * tt).sqrt()
    delta, across = s - t, reject(t, s)
    wedge = ss * dot(across, across) - dot(across, s).square()
    acute = (dot(delta, delta) + c * wedge) / (times + c * st.abs())
    return 2 * torch.where(st > 0, acute, (ss + tt + c * ss * tt) / times - st)


def centroid(s: Tensor, weights: Tensor, c: Tensor) -> Tensor:
    """The weighted sum S rescaled onto the sheet, for ``weights`` of shape ``(..., n, 1)`` that sum to 1.

    In light-cone coordinates along the dominant point, -c <S, S> is a mean plus a variance, so nothing cancels.
    """
    s, _ = torch.broadcast_tensors(s, weights)
    with torch.no_grad():
        axis = s.take_along_dim((weights * dot(s, s).sqrt()).argmax(-2, keepdim=True), -2)
        unit = axis / dot(axis, axis).sqrt().clamp_min(1e-100)
    along, across = c.sqrt() * dot(s, unit), c.sqrt() * reject(s, axis)
    behind = along < 0
    larger = cosh_radius(s, c) + torch.where(behind, -along, along)
    ahead = torch.where(behind, (1 + dot(across, across)) / larger, larger)

    def mean(values: Tensor) -> Tensor:
        return (weights * values).sum(-2, keepdim=True)

    spread = across - ahead * (mean(across) / mean(ahead))
    return (mean(s) / (mean(ahead) * mean((1 + dot(spread, spread)) / ahead)).sqrt()).squeeze(-2)


def expmap(s: Tensor, w: Tensor, c: Tensor) -> Tensor:
    square = c * dot(w, w)
    cosh = 1 + square / 2 * sinhc(square / 4).square()
    return cosh * s + sinhc(square) * from_frame(s, w, c)


def _ball_view(s: Tensor, t: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The ball point p of ``s``, the step from it to the ball point q of ``t``, 1 - c|p|² and 1 - c|q|²."""
    gap_p, gap_q = 2 / (1 + cosh_radius(s, c)), 2 / (1 + cosh_radius(t, c))
    return s * gap_p / 2, (t * gap_q - s * gap_p) / 2, gap_p, gap_q


def logmap(s: Tensor, t: Tensor, c: Tensor) -> Tensor:
    """The direction of the Möbius difference, at the length of the geodesic."""
    p, delta, gap_p, gap_q = _ball_view(s, t, c)
    square = c * dot(delta, delta)
    sinh_half_squared = square / (gap_p * gap_q)
    length = 2 * asinhc(sinh_half_squared) / (gap_p * gap_q * (1 + sinh_half_squared).sqrt())
    return length * (gap_p * delta - square * p)


def transport(s: Tensor, t: Tensor, w: Tensor, c: Tensor) -> Tensor:
    """Parallel transport, which between frames is a rotation in the plane of the two points (Cayley's form)."""
    p, delta, gap_p, gap_q = _ball_view(s, t, c)
    real = (c * dot(delta, delta) + gap_p + gap_q) / 2  # 1 - c p·q
    across = reject(delta, p)

    def turn(v: Tensor) -> Tensor:
        return c * (p * dot(across, v) - across * dot(p, v))

    wedge = c.square() * (dot(p, p) * dot(across, across) - dot(p, across).square())
    turned = turn(w)
    return w + 2 * (real * turned + turn(turned)) / (real.square() + wedge)
