"""Random settings for the properties: a dimension, a curvature, a radius and a seed."""

import itertools
import math

import hypothesis
import torch
from hypothesis import strategies as st


def quickly(examples):
    """Draw only so many examples in the quick profile. The long one keeps all of its own."""
    is_quick = hypothesis.settings.get_current_profile_name() == "quick"
    return hypothesis.settings(max_examples=examples) if is_quick else hypothesis.settings()


def log_uniform(low, high):
    return st.floats(math.log(low), math.log(high)).map(math.exp)


class Scene:
    """``m`` is the manifold, and ``slack`` bounds what rounding can add to a length in it."""

    def __init__(self, space, dtype, dim, c, reach, seed):
        self.dtype, self.dim, self.c, self.m = dtype, dim, c, space(c)
        self.radius = reach * (4 if dtype == torch.float32 else 12)
        self.length = self.radius / c**0.5
        self.eps = 64 * torch.finfo(dtype).eps
        self.slack = self.eps * math.sinh(self.radius) / c**0.5
        torch.manual_seed(seed)

    def directions(self, *shape):
        return torch.nn.functional.normalize(torch.randn(*shape, self.dim, dtype=self.dtype), dim=-1)

    def tangents(self, *shape):
        """Vectors from a tenth of the scene's length up to all of it."""
        return self.directions(*shape) * self.length * (0.1 + 0.9 * torch.rand(*shape, 1, dtype=self.dtype))

    def points(self, *shape):
        return self.m.from_tangent(self.tangents(*shape))

    def between(self, u, v):
        """The distance between the images of two tangent vectors."""
        return self.m.dist(self.m.from_tangent(u), self.m.from_tangent(v))

    def norm(self, x, u):
        return self.m.inner(x, u).sqrt()

    def assert_equal(self, a, b):
        torch.testing.assert_close(a.double(), b.double(), atol=self.slack, rtol=self.eps)

    def assert_ordered(self, *lengths):
        for low, high in itertools.pairwise(lengths):
            assert (low <= high + self.slack).all()


settings = st.tuples(st.integers(2, 24), log_uniform(1e-3, 200), log_uniform(1e-3, 1), st.integers(0, 2**31))


def in_any_scene(test):
    """Runs a test with drawn ``settings`` as its last argument."""
    return quickly(20)(hypothesis.given(settings)(test))
