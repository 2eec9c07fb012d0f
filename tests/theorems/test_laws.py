"""The laws of a Riemannian manifold, each once for both models."""

import torch

import riemhbp as rh
from tests import oracle
from tests.theorems.scenes import in_any_scene


@in_any_scene
def test_distances_are_the_textbook_ones(model, scene, drawn):
    s = scene(drawn)
    x, y = s.points(3), s.points(3)
    for name, distance in {"dist": "geodesic", "squared_lorentzian": "squared_lorentzian"}.items():
        exact = [getattr(oracle, name)(model, a, b, s.c) for a, b in zip(x, y, strict=True)]
        assert oracle.relative_error(getattr(s.m, name)(x, y), exact) < s.eps * 100
        assert oracle.relative_error(s.m.pairwise(x, y, distance=distance).diagonal(), exact) < s.eps * 1000


@in_any_scene
def test_the_geodesic_distance_is_a_metric(scene, drawn):
    s = scene(drawn)
    x, y, z = s.points(3, 8)
    assert not s.m.dist(x, x).any()
    s.assert_equal(s.m.dist(x, y), s.m.dist(y, x))
    s.assert_ordered(s.m.dist(x, z), s.m.dist(x, y) + s.m.dist(y, z))


@in_any_scene
def test_exp_and_log_invert(scene, drawn):
    s = scene(drawn)
    v = s.tangents(2, 8) / 3  # an error in a step grows exponentially along it
    x, y = s.m.from_tangent(v)
    step = s.m.logmap(x, y)
    s.assert_equal(s.m.to_tangent(x), v[0])
    s.assert_equal(s.norm(x, step), s.m.dist(x, y))
    s.assert_ordered(s.m.dist(s.m.expmap(x, step), y), 0)


@in_any_scene
def test_transport_keeps_inner_products_and_carries_a_geodesic_along_itself(scene, drawn):
    s = scene(drawn)
    x, y, a, b = s.m.from_tangent(s.tangents(4, 8) / 2)
    u, v = s.m.logmap(x, a), s.m.logmap(x, b)
    moved = s.m.inner(y, s.m.transp(x, y, u), s.m.transp(x, y, v))
    s.assert_equal(moved / s.length, s.m.inner(x, u, v) / s.length)
    s.assert_ordered(s.norm(y, s.m.transp(x, y, s.m.logmap(x, y)) + s.m.logmap(y, x)), 0)


@in_any_scene
def test_the_gradient_of_half_the_squared_distance_is_minus_the_log(scene, drawn):
    s = scene(drawn)
    x, y = s.m.from_tangent(s.tangents(2, 8) / 2)
    (gradient,) = torch.autograd.grad(s.m.dist(x.requires_grad_(), y).square().sum() / 2, x)
    s.assert_ordered(s.norm(x, s.m.egrad2rgrad(x, gradient) + s.m.logmap(x, y)), 0)


@in_any_scene
def test_the_maps_between_the_models_are_isometries(scene, drawn):
    s = scene(drawn)
    x = s.points(8)
    for other in (rh.PoincareBall(s.c), rh.Lorentz(s.c)):
        image = other.from_ball(s.m.to_ball(x))
        assert other.check_point_on_manifold(image)
        s.assert_equal(other.pairwise(image, image), s.m.pairwise(x, x))
        s.assert_ordered(s.m.dist(s.m.from_ball(other.to_ball(image)), x), 0)
