"""The claims of Song et al. 2024 in their true form, and counterexamples to those that are false as printed."""

import math

import pytest
import torch
from hypothesis import given
from torch.nn.functional import normalize

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.nn._heads._kr import kernel_penalty
from tests.theorems.scenes import settings


def between(m, u, v):
    return m.dist(*m.from_tangent(torch.tensor([u, v], dtype=torch.float64))).item()


def pooled(s, x):
    """vec(x xᵀ) from the paper's form of the head, read back from the manifold."""
    head = rh.nn.BilinearHead(s.dim, manifold=s.m, constant=None, rescale=False, max_radius=None).to(s.dtype)
    return s.m.to_tangent(head(x))


def features(s, *shape):
    """Features whose pooled form lies within the scene."""
    return s.tangents(*shape) / s.length**0.5


@given(settings)
def test_equation_3_puts_a_vector_at_its_own_length(scene, drawn):
    s = scene(drawn)
    v = s.tangents(8)
    stock = geoopt.manifolds.stereographic.math.expmap0(v.double() / 2, k=torch.tensor(-s.c, dtype=torch.float64))
    s.assert_equal(s.m.dist0(s.m.from_tangent(v)), v.norm(dim=1))
    s.assert_equal(s.m.to_ball(s.m.from_tangent(v)), stock)


def test_geoopts_own_map_lands_twice_as_far():
    ball = geoopt.PoincareBall()
    assert ball.dist0(ball.expmap0(torch.tensor([1.0, 0]))).item() == pytest.approx(2, rel=1e-5)


@given(settings)
def test_equation_5_is_cross_entropy_on_minus_the_distance(scene, drawn):
    s = scene(drawn)
    classifier = rh.nn.ProxyClassifier(s.dim, 3, head="linear", dim=s.dim, manifold=s.m, temperature=0.5).to(s.dtype)
    x, labels = s.tangents(6), torch.arange(6) % 3
    logits = -s.m.dist(classifier.head(x)[:, None], classifier.proxies.weight) / 0.5
    expected = (logits.logsumexp(1) - logits[range(6), labels]).mean()
    torch.testing.assert_close(classifier.loss(x, labels), expected)


def test_equation_5_as_printed_is_lowest_at_the_wrong_class(space):
    def printed(position):  # the true class's share of exp(-d), with no minus sign and no log
        return torch.tensor([-between(space(), [position], [proxy]) for proxy in (1.0, -1.0)]).softmax(0)[0]

    assert printed(-1.0) < printed(1.0)


@given(settings)
def test_theorem_1_collinear_vectors_keep_their_distance(scene, drawn):
    s = scene(drawn)
    u = s.tangents(8)
    v = u * (2 * torch.rand(8, 1) - 1)
    s.assert_equal(s.between(u, v), (u - v).norm(dim=1))


def test_theorem_1_has_no_factor_of_root_c(space):
    assert between(space(4.0), [1, 0], [3, 0]) == pytest.approx(2)


@given(settings)
def test_theorem_1_orthogonal_vectors_obey_the_hyperbolic_pythagoras(scene, drawn):
    s, root = scene(drawn), drawn[1] ** 0.5
    u, v = s.tangents(2, 8)
    u[:, 0], v[:, 1:] = 0, 0
    a, b, d = u.double().norm(dim=1), v.double().norm(dim=1), s.between(u, v).double()
    torch.testing.assert_close(
        (root * d).cosh(), (root * a).cosh() * (root * b).cosh(), atol=0, rtol=s.eps + root * s.slack
    )
    s.assert_ordered(0, a + b - d, math.log(2) / root)


def test_theorem_1s_gap_does_not_vanish(space):
    assert 30 - between(space(), [15, 0], [0, 15]) == pytest.approx(math.log(2))


@given(settings)
def test_remark_1_the_stretch_is_bounded_within_a_radius(scene, drawn):
    s = scene(drawn)
    u = s.tangents(16)
    v = torch.lerp(u, s.tangents(16), torch.logspace(-3, 0, 16, dtype=s.dtype)[:, None])
    a, b, flat, d = u.norm(dim=1), v.norm(dim=1), (u - v).norm(dim=1), s.between(u, v)
    radius = s.c**0.5 * torch.maximum(a, b)
    s.assert_ordered(flat, d, torch.minimum(flat * radius.sinh() / radius, a + b))


def test_remark_1_has_no_global_constant(space):
    assert between(space(), [20, 0], [20, 0.01]) == pytest.approx(23.4, abs=0.05)


@given(settings)
def test_theorem_2_bounds_the_pooled_distance(scene, drawn):
    s = scene(drawn)
    x, y = features(s, 2, 8)
    product = (x - y).norm(dim=1) * (x + y).norm(dim=1)
    s.assert_ordered(product / 2**0.5, (pooled(s, x) - pooled(s, y)).norm(dim=1), product)


@given(settings)
def test_theorem_2_holds_for_the_exponential_kernel(scene, drawn):
    s = scene(drawn)
    x, y = s.tangents(2, 8).double() * s.c**0.5
    squared = x.square().sum(1).expm1() + y.square().sum(1).expm1() - 2 * (x * y).sum(1).expm1()
    assert (squared >= 4 * ((x - y).square().sum(1) / 4).sinh() * (1 - 1e-9)).all()


@given(settings)
def test_theorem_2_as_printed_fails_for_opposite_features(scene, drawn):
    s = scene(drawn)
    x = features(s, 4)
    assert torch.equal(pooled(s, x), pooled(s, -x))


@given(settings)
def test_theorem_3_a_linear_map_stretches_by_at_most_its_operator_norm(scene, drawn):
    s = scene(drawn)
    x, y = s.tangents(2, 30)
    assert (torch.linalg.svd(pooled(s, features(s, 30)), full_matrices=False).U.norm(dim=1) <= 1 + s.eps).all()
    head = rh.nn.LinearHead(s.dim, 5, manifold=s.m, rescale=False, max_radius=None).to(s.dtype)
    head.linear.weight.data *= torch.rand(5, 1) / 2
    stretched = (s.m.to_tangent(head(x)) - s.m.to_tangent(head(y))).norm(dim=1)
    s.assert_ordered(stretched, torch.linalg.matrix_norm(head.linear.weight, 2) * (x - y).norm(dim=1))


def test_theorem_3s_projection_can_lose_separability():
    x = torch.tensor([[9, 1], [9, -1], [-9, 1], [-9, -1]], dtype=torch.float64)  # the second column is the class
    leading = torch.linalg.svd(x).U[:, 0]
    torch.testing.assert_close(leading[::2], leading[1::2])


@given(settings)
def test_the_kernels_are_positive_semidefinite_where_claimed(scene, drawn):
    s = scene(drawn)
    x = s.tangents(12).double() / s.length
    positive = (x.abs() @ x.abs().T).exp()
    for gram in ((x @ x.T).square(), (x @ x.T).exp(), positive):
        assert torch.linalg.eigvalsh(gram).min() > -1e-12
    # The penalty therefore has a zero, at features whose products are the kernel.
    values, vectors = torch.linalg.eigh(positive)
    assert kernel_penalty(x.abs(), vectors * values.clamp_min(0).sqrt(), "exponential") < 1e-20
    x = features(s, 12)
    assert kernel_penalty(x, pooled(s, x), "polynomial") < s.eps


def test_the_exponential_of_the_absolute_product_is_no_kernel():
    x = normalize(torch.tensor([[1.0, 0], [1, 1], [0, 1], [-1, 1]]))
    assert torch.linalg.eigvalsh((x @ x.T).abs().exp()).min().item() == pytest.approx(-0.338, abs=1e-3)


@given(settings)
def test_appendix_a_the_symmetric_root_inverts_pooling(scene, drawn):
    s = scene(drawn)
    target = pooled(s, features(s, 3)).mean(0)
    values, vectors = torch.linalg.eigh(target.view(s.dim, s.dim))
    s.assert_equal(pooled(s, vectors * values.clamp_min(0).sqrt() @ vectors.T).sum(0), target)


def test_appendix_a_needs_a_semidefinite_matrix_and_has_many_answers():
    assert torch.linalg.eigvalsh(torch.tensor([[1.0, 2], [2, 1]])).min() < 0  # z₁c < z₂², and X Xᵀ has no such value
    x, turn = torch.tensor([[2.0, 1], [1, 3]]), torch.tensor([[0.6, 0.8], [-0.8, 0.6]])
    torch.testing.assert_close((x @ turn) @ (x @ turn).T, x @ x.T)
