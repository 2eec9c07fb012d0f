"""The geometry of curvature -c as pure float64 functions of the hyperboloid's spatial coordinates.

No function reads a stored time coordinate or forms a Minkowski product of two large vectors. A tangent vector is
given in the *frame*: its parallel transport to the origin, where the metric is the plain dot product.
Scalars keep a last axis of length 1. At c = 0 the functions give Euclidean space.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from riemhbp.manifolds._arithmetic import asinhc, dot, reject, sinhc, split

_LONG_STEP = 2  # as the cosh of its length. Below it, the plain formula of `expmap` loses at most three bits.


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
    """The inverse of ``from_frame``. It loses a factor of cosh(radius) in precision, which float32 can spare."""
    return v - c * dot(s, v) / cosh_radius(s, c) * to_ball(s, c)


def to_frame_exactly(s: Tensor, v: Tensor, c: Tensor) -> Tensor:
    """``to_frame`` without that loss: the part of ``v`` along ``s`` is only divided by cosh(radius)."""
    parts = split(v, s)
    far = _is_far(s, c)
    multiple = torch.where(far, parts.coarse + parts.fine, 0)
    rest = torch.where(far, parts.across, v)
    return multiple / cosh_radius(s, c) * s + to_frame(s, rest, c)


def _is_far(s: Tensor, c: Tensor) -> Tensor:
    """Whether ``s`` is long enough to split along. Multiples of a short vector are large, and spoil gradients."""
    return c * dot(s, s) > 1


def squared_lorentzian(s: Tensor, t: Tensor, c: Tensor) -> Tensor:
    """-2/c - 2<x, y> as a sum of non-negative terms: one form for an acute angle, one for the rest."""
    ss = dot(s, s)
    tt = dot(t, t)
    st = dot(s, t)
    times = 1 + (1 + c * ss).sqrt() * (1 + c * tt).sqrt()
    delta = s - t
    across = reject(t, s)
    wedge = ss * dot(across, across) - dot(across, s).square()
    acute = (dot(delta, delta) + c * wedge) / (times + c * st.abs())
    return 2 * torch.where(st > 0, acute, (ss + tt + c * ss * tt) / times - st)


def squared_geodesic(squared: Tensor, c: Tensor) -> Tensor:
    """d² from D = (4/c) sinh²(√c d / 2). Unlike the square of d, it is smooth where the points coincide."""
    return squared * asinhc(c * squared / 4).square()


def centroid(s: Tensor, weights: Tensor, c: Tensor) -> Tensor:
    """The weighted sum S rescaled onto the sheet, for ``weights`` of shape ``(..., n, 1)``.

    In light-cone coordinates along the dominant point, -c <S, S> is a mean plus a variance, so nothing cancels.
    With negative weights, S may have no multiple on the sheet, and the result is then NaN.
    """
    s, _ = torch.broadcast_tensors(s, weights)
    with torch.no_grad():
        axis = s.take_along_dim((weights.abs() * dot(s, s).sqrt()).argmax(-2, keepdim=True), -2)
        unit = axis / dot(axis, axis).sqrt().clamp_min(1e-100)
    along = c.sqrt() * dot(s, unit)
    across = c.sqrt() * reject(s, axis)
    behind = along < 0
    larger = cosh_radius(s, c) + torch.where(behind, -along, along)
    ahead = torch.where(behind, (1 + dot(across, across)) / larger, larger)

    def mean(values: Tensor) -> Tensor:
        return (weights * values).sum(-2, keepdim=True)

    mean_ahead = mean(ahead)
    spread = across - ahead * (mean(across) / mean_ahead)
    length = (mean_ahead * mean((1 + dot(spread, spread)) / ahead)).sqrt()  # √(-c <S, S>)
    return (mean_ahead.sign() * mean(s) / length).squeeze(-2)


def scale(factor: Tensor, s: Tensor, c: Tensor) -> Tensor:
    """Möbius scalar multiplication: the point on the same line through the origin, ``factor`` times as far out."""
    return from_tangent(factor * to_tangent(s, c), c)


def geodesic(fraction: Tensor, s: Tensor, t: Tensor, squared: Tensor, c: Tensor) -> Tensor:
    """(sinh((1 - f) a) s + sinh(f a) t) / sinh(a), where a is √c times the distance, and ``squared`` is D."""
    angle_squared = c * squared_geodesic(squared, c)

    def weight(part: Tensor) -> Tensor:
        return part * sinhc(part.square() * angle_squared) / sinhc(angle_squared)

    return weight(1 - fraction) * s + weight(fraction) * t


def coadd(s: Tensor, t: Tensor, squared: Tensor, c: Tensor) -> Tensor:
    """Möbius coaddition, which is twice as far out as the midpoint. ``squared`` is D between the two."""
    return (s + t) * (cosh_radius(s, c) + cosh_radius(t, c)) / (2 + c * squared / 2)


class BallView(NamedTuple):
    """Two points as the ball points p and q, in four terms that each keep all their digits, however far out."""

    p: Tensor
    step: Tensor  # q - p
    gap_p: Tensor  # 1 - c|p|²
    gap_q: Tensor


def ball_view(s: Tensor, t: Tensor, c: Tensor) -> BallView:
    """Far out, p and q share their leading digits, so the step comes from t = m s + rest instead.

    With x and y the cosh of the two radii, this holds for every m ≥ 0:

        (1 + y) (q - p) = rest + (m - 1 + m x - y) p,  where  m x - y = (m² - 1 - c rest·(2 m s + rest)) / (m x + y)

    It is exact if m projects t onto s. Near the origin m = 1 does as well, and m = 0 does for an obtuse angle.
    """
    parts = split(t, s)
    far = _is_far(s, c)
    projects = far & (parts.coarse > 0)
    plain_multiple = torch.where(far, 0.0, 1.0).to(s.dtype)
    multiple = torch.where(projects, parts.coarse + parts.fine, plain_multiple)
    excess = torch.where(projects, parts.coarse - 1 + parts.fine, plain_multiple - 1)  # m - 1
    rest = torch.where(projects, parts.across, t - plain_multiple * s)

    cosh_s = cosh_radius(s, c)
    cosh_t = cosh_radius(t, c)
    p = s / (1 + cosh_s)
    cosh_difference = (excess * (multiple + 1) - c * dot(rest, 2 * multiple * s + rest)) / (multiple * cosh_s + cosh_t)
    step = (rest + (excess + cosh_difference) * p) / (1 + cosh_t)
    return BallView(p, step, gap_p=2 / (1 + cosh_s), gap_q=2 / (1 + cosh_t))


def relative(view: BallView, c: Tensor) -> Tensor:
    """The Möbius difference (-p) ⊕ q: where q goes when p is moved to the origin."""
    p, step, gap_p, gap_q = view
    return 2 * (gap_p * step - c * dot(step, step) * p) / (gap_p * gap_q)


def transport(view: BallView, w: Tensor, c: Tensor) -> Tensor:
    """Parallel transport from p to q. Between frames it is a rotation in the plane of the two points.

    In Cayley's form it is w + 2 (r A w + A² w) / (r² + |A|²), with r = 1 - c p·q and A w = c (p (q·w) - q (p·w)). Only
    the part of q across p counts in A.
    """
    p, step, gap_p, gap_q = view
    real = (c * dot(step, step) + gap_p + gap_q) / 2  # 1 - c p·q
    across = reject(step, p)

    pp = c * dot(p, p)
    pa = c * dot(p, across)
    aa = c * dot(across, across)
    pw = c * dot(p, w)
    aw = c * dot(across, w)
    factor = 2 / (real.square() + pp * aa - pa.square())
    of_p = factor * (real * aw + pa * aw - aa * pw)
    of_across = factor * (pa * pw - real * pw - pp * aw)
    return w + of_p * p + of_across * across


def expmap(s: Tensor, w: Tensor, c: Tensor) -> tuple[Tensor, BallView]:
    """The point that ``w`` reaches from ``s``, and a view with which ``transport`` carries a vector there.

    Let t be the point that ``w`` reaches from the origin, and p and q the ball points of s and t. Moving the origin to
    s takes t to t + (cosh(radius of t) + c p·t) s. For a long step inward that factor cancels. It equals
    (c|p + q|² + 1 - c|p|²) / (1 - c|q|²), in which nothing does.

    The transport is the gyration gyr[p, q], which is also the transport from -q to p. Taken so, it does not suffer
    from the rounding of the end point.
    """
    t = from_tangent(w, c)
    cosh_t = cosh_radius(t, c)
    gap_p = 2 / (1 + cosh_radius(s, c))
    gap_q = 2 / (1 + cosh_t)
    p = s * (gap_p / 2)
    minus_q = t * (gap_q / -2)
    both = p - minus_q
    short_step = cosh_t + c * dot(p, t)  # exactly 1 for a step of zero
    long_step = (c * dot(both, both) + gap_p) / gap_q
    end = torch.addcmul(t, torch.where(cosh_t < _LONG_STEP, short_step, long_step), s)
    return end, BallView(minus_q, both, gap_q, gap_p)
