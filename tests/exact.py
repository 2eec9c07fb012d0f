"""Every method of a manifold by its textbook formula, in 150 digits, on one point at a time.

The inputs are read exactly as they are stored. Nothing here calls riemhbp. Inside, a point or a vector is an array of
hyperboloid coordinates, time first. The Möbius operations use Ungar's formulas on the ball.
"""

import numpy as np
import torch

from tests.oracle import minkowski, mp, sheet


def numbers(tensor):
    return np.array([mp.mpf(value) for value in tensor.flatten().tolist()], object).reshape(tensor.shape)


def floats(values):
    return torch.tensor(np.array(values, object).astype(float))


def length(vector):
    return mp.sqrt(mp.fdot(vector, vector))


class Space:
    """The hyperboloid of curvature -c, and how ``model`` stores its points and vectors."""

    def __init__(self, model, c):
        self.model = model
        self.c = mp.mpf(c)
        self.root_c = mp.sqrt(self.c)

    def point(self, x):
        return np.array(sheet(self.model, x, self.c), object)

    def vector(self, x, u):
        """A stored tangent vector at the stored point ``x``. On the ball, by the derivative of s = 2p / (1 - c|p|²)."""
        at = self.point(x)
        if self.model == "lorentz":
            spatial = numbers(u)[1:]
        else:
            p = numbers(x)
            gap = 1 - self.c * p @ p
            spatial = numbers(u) * (2 / gap) + p * (4 * self.c * (p @ numbers(u)) / gap**2)
        return np.array([at[1:] @ spatial / at[0], *spatial], object)

    def store(self, point):
        return floats(point if self.model == "lorentz" else self.ball(point))

    def store_vector(self, at, vector):
        return floats(vector if self.model == "lorentz" else self.ball_vector(at, vector))

    def ball(self, point):
        return point[1:] / (1 + self.root_c * point[0])

    def ball_vector(self, at, vector):
        divisor = 1 + self.root_c * at[0]
        return vector[1:] / divisor - at[1:] * (self.root_c * vector[0] / divisor**2)

    def unball(self, p):
        gap = 1 - self.c * p @ p
        return np.array([(2 / gap - 1) / self.root_c, *(p * (2 / gap))], object)

    def origin_like(self, point):
        return self.unball(point[1:] * 0)

    def distance(self, a, b):
        return mp.acosh(max(1, -self.c * minkowski(a, b))) / self.root_c

    def exp(self, at, vector):
        angle = self.root_c * mp.sqrt(minkowski(vector, vector))
        return at * mp.cosh(angle) + vector * (mp.sinh(angle) / angle if angle else 1)

    def log(self, at, target):
        angle = self.root_c * self.distance(at, target)
        return (target - at * mp.cosh(angle)) * (angle / mp.sinh(angle) if angle else 1)

    def transport(self, a, b, vector):
        return vector + (a + b) * (self.c * minkowski(b, vector) / (1 - self.c * minkowski(a, b)))

    def add(self, p, q):
        c = self.c
        numerator = p * (1 + 2 * c * (p @ q) + c * (q @ q)) + q * (1 - c * (p @ p))
        return numerator / (1 + 2 * c * (p @ q) + c * c * (p @ p) * (q @ q))

    def gyrate(self, p, q, z):
        return self.add(-self.add(p, q), self.add(p, self.add(q, z)))

    def through_origin(self, function, point):
        """exp(function(log(point))), both at the origin, on the spatial coordinates."""
        result = np.array([mp.zero, *function(self.log(self.origin_like(point), point)[1:])], object)
        return self.exp(self.origin_like(result), result)

    def normalised(self, total):
        return total / mp.sqrt(-self.c * minkowski(total, total))

    def frechet_mean(self, points, weights):
        """Lou et al.'s iteration: a centroid in which each weight is multiplied by a / sinh(a), for a = √c d."""
        mean = self.normalised(weights @ points)
        while True:
            angles = [self.root_c * self.distance(mean, point) for point in points]
            factors = np.array([angle / mp.sinh(angle) if angle else 1 for angle in angles], object)
            previous, mean = mean, self.normalised((weights * factors) @ points)
            if self.distance(previous, mean) * self.root_c < 1e-14:
                return mean


class Exact(Space):
    """The methods under their own names. They take stored tensors, and give float64 in the stored form."""

    def dist(self, x, y):
        return floats(self.distance(self.point(x), self.point(y)))

    def dist2(self, x, y):
        return floats(self.distance(self.point(x), self.point(y)) ** 2)

    def dist0(self, x):
        return self.dist(x, x * 0)

    def squared_lorentzian(self, x, y):
        return floats(-2 / self.c - 2 * minkowski(self.point(x), self.point(y)))

    def pairwise(self, xs, ys):
        return torch.stack([torch.stack([self.dist(x, y) for y in ys]) for x in xs])

    def dist2plane(self, x, p, a):
        normal = self.vector(p, a)
        sinh = self.root_c * minkowski(self.point(x), normal) / mp.sqrt(minkowski(normal, normal))
        return floats(abs(mp.asinh(sinh)) / self.root_c)

    def lambda_x(self, x):
        p = self.ball(self.point(x))
        return floats(2 / (1 - self.c * p @ p))

    def inner0(self, x):
        return floats(minkowski(self.point(x * 0), self.point(x)))

    def inner(self, x, u, v):
        return floats(minkowski(self.vector(x, u), self.vector(x, v)))

    def component_inner(self, x, u, v):
        return self.inner(x, u, v)[None]

    def norm(self, x, u):
        return self.inner(x, u, u).sqrt()

    def from_tangent(self, v):
        return self.store(self.through_origin(lambda _: numbers(v), self.unball(numbers(v * 0))))

    def to_tangent(self, x):
        return floats(self.log(self.point(x * 0), self.point(x))[1:])

    def to_ball(self, x):
        return floats(self.ball(self.point(x)))

    def from_ball(self, p):
        return self.store(self.unball(numbers(p)))

    def inv_sproj(self, x):
        return floats(self.point(x)).roll(-1)

    def sproj(self, time_last):
        return self.store(np.array(sheet("lorentz", time_last.roll(1), self.c), object))

    def projx(self, x):
        return self.store(self.point(x))

    def proju(self, x, raw):
        if self.model == "poincare":
            return raw.double()
        at = self.point(x)
        return floats(numbers(raw) + at * (self.c * minkowski(at, numbers(raw))))

    def egrad2rgrad(self, x, raw):
        if self.model == "poincare":
            return raw.double() / self.lambda_x(x) ** 2
        return self.proju(x, torch.cat([-raw[:1], raw[1:]]))

    def expmap(self, x, u):
        return self.store(self.exp(self.point(x), self.vector(x, u)))

    def expmap0(self, u):
        return self.expmap(u * 0, u)

    def logmap(self, x, y):
        return self.store_vector(self.point(x), self.log(self.point(x), self.point(y)))

    def logmap0(self, y):
        return self.logmap(y * 0, y)

    def logmap0back(self, x):
        return self.logmap(x, x * 0)

    def transp(self, x, y, v):
        return self.store_vector(self.point(y), self.transport(self.point(x), self.point(y), self.vector(x, v)))

    def transp0(self, y, u):
        return self.transp(y * 0, y, u)

    def transp0back(self, x, u):
        return self.transp(x, x * 0, u)

    def transp_follow_expmap(self, x, u, v):
        end = self.exp(self.point(x), self.vector(x, u))
        return self.store_vector(end, self.transport(self.point(x), end, self.vector(x, v)))

    def expmap_transp(self, x, u, v):
        return self.expmap(x, u), self.transp_follow_expmap(x, u, v)

    retr = expmap
    retr_transp = expmap_transp
    transp_follow_retr = transp_follow_expmap

    def geodesic(self, t, x, y):
        return self.store(self.exp(self.point(x), self.log(self.point(x), self.point(y)) * numbers(t)[0]))

    def geodesic_unit(self, t, x, u):
        vector = self.vector(x, u)
        return self.store(self.exp(self.point(x), vector * (numbers(t)[0] / mp.sqrt(minkowski(vector, vector)))))

    def _on_the_ball(self, function, *points):
        return self.store(self.unball(function(*(self.ball(self.point(x)) for x in points))))

    def antipode(self, x):
        return self._on_the_ball(lambda p: -p, x)

    def mobius_add(self, x, y):
        return self._on_the_ball(self.add, x, y)

    def mobius_sub(self, x, y):
        return self._on_the_ball(lambda p, q: self.add(p, -q), x, y)

    def mobius_coadd(self, x, y):
        return self._on_the_ball(lambda p, q: self.add(p, self.gyrate(p, -q, q)), x, y)

    def mobius_cosub(self, x, y):
        return self._on_the_ball(lambda p, q: self.add(p, self.gyrate(p, q, -q)), x, y)

    def gyration(self, x, y, z):
        return self._on_the_ball(self.gyrate, x, y, z)

    def mobius_scalar_mul(self, r, x):
        return self.store(self.through_origin(lambda v: v * numbers(r), self.point(x)))

    mobius_pointwise_mul = mobius_scalar_mul

    def mobius_matvec(self, m, x):
        return self.store(self.through_origin(lambda v: numbers(m) @ v, self.point(x)))

    def mobius_fn_apply(self, fn, x):
        """``fn`` must use only arithmetic, so that it takes these numbers too."""
        return self.store(self.through_origin(lambda v: fn(v / 2) * 2, self.point(x)))

    def mobius_fn_apply_chain(self, x, first, second):
        return self.mobius_fn_apply(lambda v: second(first(v)), x)

    def centroid(self, xs, weights):
        return self.store(self.normalised(numbers(weights) @ np.stack([self.point(x) for x in xs])))

    weighted_midpoint = centroid

    def frechet_mean(self, xs, weights):
        return self.store(super().frechet_mean(np.stack([self.point(x) for x in xs]), numbers(weights)))

    def wrapped_normal_log_prob(self, x, *, mean, std):
        centre = self.point(mean)
        normal = self.transport(centre, self.point(mean * 0), self.log(centre, self.point(x)))[1:]
        angle = self.root_c * length(normal)
        log_density = sum(mp.log(mp.npdf(value, 0, std)) for value in normal)
        return floats(log_density - (len(normal) - 1) * mp.log(mp.sinh(angle) / angle))
