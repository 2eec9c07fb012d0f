"""The accuracy that docs/accuracy.md promises, and training where geoopt goes NaN."""

import pytest
import torch

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from tests import oracle
from tests.oracle import tangents


def check_accuracy(model, m, x, y):
    for name, distance in {"dist": "geodesic", "squared_lorentzian": "squared_lorentzian"}.items():
        exact = [getattr(oracle, name)(model, a, b, m.c.item()) for a in x for b in y]
        assert oracle.relative_error(getattr(m, name)(x[:, None], y), exact) < 1e-6
        assert oracle.relative_error(m.pairwise(x, y, distance=distance), exact) < 1e-6
    for points in (x, torch.stack([x[0], y[0]]), torch.stack([x[0], x[0]])):
        weights = torch.rand(len(points))
        exact = oracle.centroid(model, points, weights, m.c.item())
        assert (m.centroid(points, weights) - exact).norm() < 1e-6 * exact.norm()


@pytest.mark.parametrize("dim", [2, 64])
@pytest.mark.parametrize("radius", [0.01, 6, 12, 16, 20, 34, 40])
@pytest.mark.parametrize("angle", [1, 1e-3, 1e-6])
@pytest.mark.takes_turns
def test_distances_and_centroids_are_right_as_far_as_a_point_can_be_stored(model, space, dtype, dim, radius, angle):
    m, u = space(2.0), tangents(4, dim, radius / 2**0.5)
    v = torch.nn.functional.normalize(u + angle * tangents(4, dim, radius)) * radius / 2**0.5
    if model == "poincare" and radius > {torch.float32: 16.5, torch.float64: 35}[dtype]:
        with pytest.raises(rh.InputError, match="Use the Lorentz model"):
            m.from_tangent(u.to(dtype))
    else:
        check_accuracy(model, m, m.from_tangent(u.to(dtype)), m.from_tangent(v.to(dtype)))


@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_pairs_a_thousandth_apart(model, space, dtype, share):
    m, ball = space(), rh.PoincareBall()
    p = ball.from_tangent(tangents(6, 5, share * (12 if dtype == torch.float32 else 20)))
    q = ball.expmap(p, tangents(6, 5, 1e-3) * (1 - p.square().sum(1, keepdim=True)) / 2)
    check_accuracy(model, m, m.from_ball(p).to(dtype), m.from_ball(q).to(dtype))


THOUSAND_STEPS = [pytest.param(1000, radius, pull, marks=pytest.mark.slow) for radius in (7, 12) for pull in (0, 1)]


@pytest.mark.parametrize(("steps", "radius", "pull"), [(250, 7, 0), *THOUSAND_STEPS])
def test_float32_steps_stay_finite_and_lower_the_loss(space, steps, radius, pull):
    """Cross-entropy alone keeps the proxies far out, where they turn slowly. A pull sends them across the space."""
    m, labels, losses = space(), torch.arange(120) % 40, []
    directions = torch.nn.functional.normalize(tangents(40, 16, 1)[labels] + tangents(120, 16, 0.1))
    x = m.from_tangent(radius * directions.float())
    proxies = geoopt.ManifoldParameter(m.from_tangent(tangents(40, 16, radius, torch.float32)), manifold=m)
    optimizer = geoopt.optim.RiemannianAdam([proxies], lr=0.03)
    for _ in range(steps):
        optimizer.zero_grad()
        distances = m.pairwise(x, proxies)
        losses.append(
            torch.nn.functional.cross_entropy(-distances, labels) + pull * distances[range(120), labels].mean()
        )
        losses[-1].backward()
        optimizer.step()
    assert torch.stack(losses).isfinite().all()
    assert losses[-1] < losses[0] / (1 + pull)
    assert m.check_point_on_manifold(proxies)


def test_bf16_autocast_changes_no_distance(space):
    m = space()
    x = m.from_tangent(tangents(1, 8, 5, torch.float32) + 0.01 * torch.randn(20, 8))

    def distances():
        return m.dist(x, x.flip(0)), m.squared_lorentzian(x, x.flip(0)), m.pairwise(x, x), m.centroid(x)

    with torch.autocast("cpu", torch.bfloat16):
        found = distances()
    torch.testing.assert_close(found, distances(), atol=0, rtol=0)
