"""The claims of Song et al. 2024 in their true form, and counterexamples to those that are false as printed."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.nn._heads._kr import kernel_penalty
from tests.theorems.scenes import in_any_scene, quickly, settings


def between(m, u, v):
    return m.dist(*m.from_tangent(torch.tensor([u, v], dtype=torch.float64))).item()


def pooled(s, x):
    """vec(x xᵀ) from the paper's form of the head, read back from the manifold."""
    head = rh.nn.BilinearHead(s.dim, manifold=s.m, constant=None, rescale=False, max_radius=None).to(s.dtype)
    return s.m.to_tangent(head(x))


def features(s, *shape):
    """Features whose pooled form lies within the scene."""
    return s.tangents(*shape) / s.length**0.5


def kernel_of_the_penalty(x, kernel):
    """The matrix K that the library's penalty aims at, read off its gradient.

    The penalty is |B Bᵀ - K|² / |K|², so its gradient at B = t I is 4 t (t² I - K) / |K|². Two values of t give K.
    """
    identity = torch.eye(len(x), dtype=torch.float64)

    def slope(t):
        b = (t * identity).requires_grad_()
        return torch.autograd.grad(kernel_penalty(x, b, kernel), b)[0] / t

    unit = (slope(2) - slope(1))[0, 0] / 3
    return identity - slope(1) / unit


def plain_linear_head(m, in_features, dim):
    return rh.nn.LinearHead(in_features, dim, manifold=m, rescale=False, max_radius=None)


@in_any_scene
def test_equation_3_puts_a_vector_at_its_own_length(scene, drawn):
    s = scene(drawn)
    v = s.tangents(8)
    stock = geoopt.manifolds.stereographic.math.expmap0(v.double() / 2, k=torch.tensor(-s.c, dtype=torch.float64))
    s.assert_equal(s.m.dist0(s.m.from_tangent(v)), v.norm(dim=1))
    s.assert_equal(s.m.to_ball(s.m.from_tangent(v)), stock)


def test_equation_3_lands_half_as_far_as_geoopts_own_map(space):
    m, v = space(), torch.tensor([1.0, 0])
    theirs = m.from_ball(geoopt.PoincareBall().expmap0(v))
    assert m.dist0(theirs).item() == pytest.approx(2, rel=1e-5)
    assert m.dist(m.from_tangent(v), theirs).item() == pytest.approx(1, rel=1e-5)


@in_any_scene
def test_equation_5_is_cross_entropy_on_minus_the_distance(scene, drawn):
    s = scene(drawn)
    classifier = rh.nn.ProxyClassifier(s.dim, 3, head="linear", dim=s.dim, manifold=s.m, temperature=0.5).to(s.dtype)
    x, labels = s.tangents(6), torch.arange(6) % 3
    logits = -s.m.dist(classifier.head(x)[:, None], classifier.proxies.weight) / 0.5
    expected = (logits.logsumexp(1) - logits[range(6), labels]).mean()
    torch.testing.assert_close(classifier.loss(x, labels), expected)


def test_equation_5_as_printed_is_lowest_at_the_wrong_class(space):
    proxies = rh.nn.Proxies(2, 1, manifold=space(), temperature=1)
    points = proxies.manifold.from_tangent(torch.tensor([[1.0], [-1.0]]))
    proxies.set_to_centroids(points, torch.tensor([0, 1]))
    at_its_own_proxy, at_the_other = proxies(points).softmax(1)[:, 0]  # class 0's share, with no minus sign and no log
    assert at_the_other.item() == pytest.approx(1 / (1 + math.exp(2)), rel=1e-5)
    assert at_the_other < at_its_own_proxy


@in_any_scene
def test_theorem_1_collinear_vectors_keep_their_distance(scene, drawn):
    s = scene(drawn)
    u = s.tangents(8)
    v = u * (2 * torch.rand(8, 1) - 1)
    s.assert_equal(s.between(u, v), (u - v).norm(dim=1))


def test_theorem_1_has_no_factor_of_root_c(space):
    assert between(space(4.0), [1, 0], [3, 0]) == pytest.approx(2)


@in_any_scene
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


@in_any_scene
def test_remark_1_the_stretch_is_bounded_within_a_radius(scene, drawn):
    s = scene(drawn)
    u = s.tangents(16)
    v = torch.lerp(u, s.tangents(16), torch.logspace(-3, 0, 16, dtype=s.dtype)[:, None])
    a, b, flat, d = u.norm(dim=1), v.norm(dim=1), (u - v).norm(dim=1), s.between(u, v)
    radius = s.c**0.5 * torch.maximum(a, b)
    s.assert_ordered(flat, d, torch.minimum(flat * radius.sinh() / radius, a + b))


def test_remark_1_has_no_global_constant(space):
    assert between(space(), [20, 0], [20, 0.01]) == pytest.approx(23.4, abs=0.05)


@in_any_scene
def test_theorem_2_bounds_the_pooled_distance(scene, drawn):
    s = scene(drawn)
    x, y = features(s, 2, 8)
    product = (x - y).norm(dim=1) * (x + y).norm(dim=1)
    s.assert_ordered(product / 2**0.5, (pooled(s, x) - pooled(s, y)).norm(dim=1), product)


@in_any_scene
def test_theorem_2_holds_for_the_exponential_kernel(scene, drawn):
    s = scene(drawn)
    x = s.tangents(8).double().abs() / s.length  # without signs, the library's exp(|x·y|) is exp(x·y)
    gram = kernel_of_the_penalty(x, "exponential")
    squared_feature_distances = gram.diag()[:, None] + gram.diag() - 2 * gram
    assert (squared_feature_distances >= 4 * (torch.cdist(x, x).square() / 4).sinh() - 1e-9).all()


@in_any_scene
def test_theorem_2_as_printed_fails_for_opposite_features(scene, drawn):
    s = scene(drawn)
    x = features(s, 4)
    assert torch.equal(pooled(s, x), pooled(s, -x))


@in_any_scene
def test_theorem_3_a_linear_map_stretches_by_at_most_its_operator_norm(scene, drawn):
    s = scene(drawn)
    head = plain_linear_head(s.m, s.dim, 5).to(s.dtype).requires_grad_(False)
    head.linear.weight *= torch.rand(5, 1) / 2
    _, singular_values, directions = torch.linalg.svd(head.linear.weight)
    x, y = s.tangents(2, 30)
    x[0], y[0] = s.length * directions[0], 0  # this pair attains the bound
    stretched = (s.m.to_tangent(head(x)) - s.m.to_tangent(head(y))).norm(dim=1)
    bounds = singular_values[0] * (x - y).norm(dim=1)
    s.assert_ordered(stretched, bounds)
    s.assert_equal(stretched[0], bounds[0])


@quickly(20)
@given(settings, st.integers(1, 30))
def test_theorem_3_a_part_of_an_orthogonal_matrix_stretches_nothing(scene, drawn, dim):
    s = scene(drawn)
    head = plain_linear_head(s.m, s.dim, dim).to(s.dtype)  # a new head's weights are such a part, in float32
    x = s.tangents(30)
    s.assert_ordered(s.m.dist0(head(x)), x.norm(dim=1) * (1 + 1e-6))


def test_theorem_3s_projection_can_lose_separability(space):
    x, labels = torch.tensor([[3.0, 1], [3, -1], [-3, 1], [-3, -1]]), torch.tensor([0, 1, 0, 1])

    def accuracy(direction):
        classifier = rh.nn.ProxyClassifier(2, 2, head=plain_linear_head(space(), 2, 1)).requires_grad_(False)
        classifier.head.linear.weight.copy_(direction)
        classifier.proxies.set_to_centroids(classifier.head(x), labels)
        return (classifier(x).argmax(1) == labels).double().mean()

    leading, dropped = torch.linalg.svd(x).Vh
    assert accuracy(leading) == 0.5
    assert accuracy(dropped) == 1


@in_any_scene
def test_the_kernels_are_positive_semidefinite_where_claimed(scene, drawn):
    s = scene(drawn)
    x = s.tangents(12).double() / s.length
    for kernel, rows in [("polynomial", x), ("exponential", x.abs())]:
        values, vectors = torch.linalg.eigh(kernel_of_the_penalty(rows, kernel))
        assert values.min() > -1e-11
        # The penalty therefore has a zero, at features whose products are the kernel.
        assert kernel_penalty(rows, vectors * values.clamp_min(0).sqrt(), kernel) < 1e-18
    x = features(s, 12)
    assert kernel_penalty(x, pooled(s, x), "polynomial") < s.eps


def test_the_kernels_exponential_of_the_absolute_product_is_not_semidefinite():
    x = normalize(torch.tensor([[1.0, 0], [1, 1], [0, 1], [-1, 1]]))
    least = torch.linalg.eigvalsh(kernel_of_the_penalty(x, "exponential")).min()
    assert least.item() == pytest.approx(-0.338, abs=1e-3)


@in_any_scene
def test_appendix_a_the_symmetric_root_inverts_pooling(scene, drawn):
    s = scene(drawn)
    target = pooled(s, features(s, 3)).mean(0)
    values, vectors = torch.linalg.eigh(target.view(s.dim, s.dim))
    s.assert_equal(pooled(s, vectors * values.clamp_min(0).sqrt() @ vectors.T).sum(0), target)


@in_any_scene
def test_appendix_a_needs_a_semidefinite_matrix_because_pooling_gives_no_other(scene, drawn):
    s = scene(drawn)
    matrix = pooled(s, features(s, 3)).mean(0).view(s.dim, s.dim)
    s.assert_equal(matrix, matrix.T)
    s.assert_ordered(0, torch.linalg.eigvalsh(matrix))


@in_any_scene
def test_appendix_a_has_one_answer_for_each_rotation(scene, drawn):
    s = scene(drawn)
    x = features(s, 3) / 2  # so that the rotated rows lie within the scene too
    rotation = torch.linalg.qr(torch.randn(3, 3, dtype=s.dtype)).Q
    s.assert_equal(pooled(s, rotation @ x).sum(0), pooled(s, x).sum(0))
