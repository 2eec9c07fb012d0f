import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from tests.oracle import tangents


@settings(max_examples=settings().max_examples // 2)
@given(count=st.integers(1, 12), dim=st.integers(1, 12), radius=st.floats(0, 15), power=st.integers(0, 12))
def test_the_pulls_on_the_frechet_mean_cancel(space, count, dim, radius, power):
    m = space(0.5)
    x = m.from_tangent(tangents(3 * count, dim, radius) * torch.rand(3 * count, 1)).unflatten(0, (3, count))
    weights = torch.rand(3, count, dtype=torch.float64) ** power + 1e-9
    mean = m.frechet_mean(x, weights)
    pull = (weights[..., None] * m.logmap(mean[:, None], x)).sum(1) / weights.sum(1, keepdim=True)
    assert m.component_inner(mean, pull).sqrt().max() < 1e-9


@pytest.mark.parametrize("share", [0.0, 0.001, 0.5, 0.9])
def test_the_frechet_mean_of_two_far_points_divides_their_geodesic(space, dtype, share):
    m = space()
    x = m.from_tangent(tangents(2, 5, 10 if dtype == torch.float32 else 25, dtype))
    weights = torch.tensor([1 - share, share], dtype=torch.float64)
    torch.testing.assert_close(m.frechet_mean(x, weights), m.geodesic(share, x[0], x[1]))


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.takes_turns
def test_the_frechet_mean_has_exact_first_and_second_derivatives(space, count):
    m = space(2.0, learnable=True)

    def mean(v, weights, log_c):  # gradcheck changes log_c in place
        return m.to_tangent(m.frechet_mean(m.from_tangent(v), weights))

    inputs = [tangents(count, 3, 1).requires_grad_(), (torch.rand(count).double() + 0.5).requires_grad_(), m.log_c]
    assert torch.autograd.gradcheck(mean, inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(mean, inputs, fast_mode=True)


@pytest.mark.parametrize(
    ("weights_shape", "options"),
    [
        (None, {}),
        ((), {"lincomb": True}),
        ((2, 4), {"reducedim": [1]}),
        ((2, 4), {"reducedim": [0], "keepdim": True}),
        ((4,), {"reducedim": [0, 1], "lincomb": True}),
        ((2, 4), {"reducedim": [1], "posweight": True, "lincomb": True}),
        ((2, 4), {"reducedim": [2], "dim": 1}),
        ((2, 4), {"dim": 0, "keepdim": True}),
    ],
)
@pytest.mark.parametrize("least_weight", [0.0, -0.05])
def test_weighted_midpoint_takes_geoopts_options(space, weights_shape, options, least_weight):
    m, stock = space(2.0), geoopt.PoincareBall(torch.tensor(2.0, dtype=torch.float64))
    x = m.from_tangent(torch.randn(2, 4, 3, dtype=torch.float64) / 4)
    weights = None
    if weights_shape is not None:
        weights = torch.rand(weights_shape, dtype=torch.float64) / 4 + 0.2
        weights.view(-1)[-1] = least_weight or 0.1
    axis = options.get("dim", -1)
    expected = stock.weighted_midpoint(m.to_ball(x).movedim(-1, axis), weights, **options)
    found = m.weighted_midpoint(x.movedim(-1, axis), weights, **options)
    torch.testing.assert_close(m.to_ball(found.movedim(axis, -1)).movedim(-1, axis), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, x: m.weighted_midpoint(x, torch.zeros(2)), "give no midpoint"),
        (lambda m, x: m.weighted_midpoint(x, torch.tensor([1.0, -0.9])), "give no midpoint"),
        (lambda m, x: m.weighted_midpoint(x, torch.ones(5)), "must broadcast"),
        (lambda m, x: m.weighted_midpoint(x, reducedim=[-1]), "distinct axes"),
        (lambda m, x: m.weighted_midpoint(x[:0]), "at least one point"),
        (lambda m, x: m.frechet_mean(x, torch.tensor([2.0, -1])), "non-negative"),
        (lambda m, x: m.frechet_mean(x * torch.nan), "finite"),
    ],
)
def test_errors_name_the_cause(space, call, message):
    m = space()
    with pytest.raises(rh.InputError, match=message):
        call(m, m.from_tangent(torch.eye(2)))
