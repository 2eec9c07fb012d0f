"""The claims of Law et al. 2019 on the squared Lorentzian distance D and its centroid."""

import pytest
import torch

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from tests.theorems.scenes import in_any_scene


def on_a_line(m, *positions):
    return m.from_tangent(torch.tensor(positions, dtype=torch.float64)[:, None])


@in_any_scene
def test_the_centroid_minimises_the_weighted_sum_of_d(scene, drawn):
    s = scene(drawn)
    x, weights = s.points(6), torch.rand(6, dtype=s.dtype)
    centre = s.m.to_tangent(s.m.centroid(x, weights)).double().requires_grad_()

    def cost(v):
        return s.m.squared_lorentzian(s.m.from_tangent(v).unsqueeze(-2), x.double()) @ weights.double()

    stiffness = 2 * weights.sum() + s.c * cost(centre)  # the cost's second derivative at its minimum
    s.assert_ordered(
        torch.autograd.grad(cost(centre), centre)[0].norm() / stiffness / torch.cosh(s.c**0.5 * centre.norm()), 0
    )
    assert (cost(centre + s.tangents(20) / 20) > cost(centre)).all()


@in_any_scene
def test_the_centroid_is_geoopts_weighted_midpoint(scene, drawn):
    s = scene(drawn)
    x, weights = s.m.from_tangent(s.tangents(6) / 3), torch.rand(6, dtype=s.dtype)
    stock = geoopt.PoincareBall(torch.tensor(s.c, dtype=torch.float64))
    expected = stock.weighted_midpoint(s.m.to_ball(x.double()), weights.double()).detach()
    torch.testing.assert_close(s.m.to_ball(s.m.centroid(x, weights)).double(), expected, atol=1e-6 * s.length, rtol=0)


def test_the_centroid_is_not_the_frechet_mean(space):
    assert space().to_tangent(space().centroid(on_a_line(space(), 0, 0, 6))).item() == pytest.approx(2.655, abs=1e-3)


@in_any_scene
def test_the_centroid_lies_no_farther_out_than_its_farthest_point(scene, drawn):
    s = scene(drawn)
    x = s.points(8, 3)
    s.assert_ordered(s.m.dist0(s.m.centroid(x, torch.rand(8, 3) ** 4 + 1e-6)), s.m.dist0(x).amax(1))


@in_any_scene
def test_the_centroid_moves_inward_as_two_points_spread(scene, drawn):
    s = scene(drawn)
    angles = torch.linspace(0, 1.5, 12, dtype=s.dtype)[:, None] * torch.tensor([1, -1])
    x = s.m.from_tangent(s.length * torch.stack([angles.cos(), angles.sin()], -1))
    assert (s.m.dist0(s.m.centroid(x)).diff() < 0).all()


@in_any_scene
def test_norms_sort_alike_in_both_models(scene, drawn):
    s = scene(drawn)
    x = s.m.from_tangent(s.directions(10) * s.length * (1 + torch.randperm(10))[:, None] / 10)
    ball = s.m.to_ball(x)
    assert torch.equal(ball.norm(dim=1).argsort(), rh.Lorentz(s.c).from_ball(ball).norm(dim=1).argsort())


def centroid_on_the_sheet(space, beta, spatial, weights):
    sheet, m = rh.Lorentz.from_beta(beta), space(1 / beta)
    x = m.from_ball(sheet.to_ball(torch.nn.functional.pad(spatial, (1, 0))))
    return sheet.from_ball(m.to_ball(m.centroid(x, weights)))


@in_any_scene
def test_the_centroids_norm_falls_with_beta_at_fixed_spatial_coordinates(space, scene, drawn):
    s = scene(drawn)
    spatial, weights = s.tangents(5), torch.rand(5, dtype=s.dtype)
    s.assert_ordered(*(centroid_on_the_sheet(space, k / s.c, spatial, weights)[1:].norm() for k in (0.1, 1, 10, 1e3)))


def test_that_claim_fails_in_the_unit_ball_and_at_fixed_tangent_vectors(space):
    spatial = torch.tensor([[2.0, 0], [1, 1]], dtype=torch.float64)
    small, large = (centroid_on_the_sheet(space, beta, spatial, None) for beta in (0.1, 1))
    assert small[1:].norm() < large[1:].norm()
    assert small[1:].norm() / (0.1**0.5 + small[0]) > large[1:].norm() / (1 + large[0])
    small, large = (m.dist0(m.centroid(on_a_line(m, 0, 0, 2))) for m in (space(10.0), space(1.0)))
    assert small > large


@in_any_scene
def test_d_ranks_exactly_as_the_geodesic_distance_does(scene, drawn):
    s = scene(drawn)
    x, y = s.points(1), s.points(20)
    geodesic, squared = s.m.dist(x, y), s.m.squared_lorentzian(x, y)
    assert (geodesic[squared.argsort()].diff() >= -s.eps * s.length).all()
    torch.testing.assert_close(squared, 4 / s.c * (s.c**0.5 * geodesic / 2).sinh().square(), atol=0, rtol=s.eps)


def test_neither_d_nor_its_root_is_a_metric(space):
    x, y, z = on_a_line(space(), -1, 0, 1)
    for power in (1, 0.5):
        far, first, second = (space().squared_lorentzian(*pair) ** power for pair in ((x, z), (x, y), (y, z)))
        assert far > first + second
