import pytest
import torch

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt


@pytest.mark.parametrize("c", [-1, 0, float("nan"), float("inf"), "1", torch.ones(2)])
def test_a_bad_curvature_is_refused(space, c):
    with pytest.raises(rh.InputError, match=r"c .*must be"):
        space(c)


def test_a_tensor_curvature_is_left_alone(space):
    c = torch.tensor(100.0)
    assert space(c).c.item() == c.item() == 100


def test_casting_a_module_does_not_round_c(space):
    assert space(0.1).float().c.item() == 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, x: m.dist(x, x[:, :-1]), "one number of coordinates"),
        (lambda m, x: m.dist(x, x[:2]), "must broadcast"),
        (lambda m, x: m.dist(x.numpy(), x), "torch tensor"),
        (lambda m, x: m.dist(x, x * torch.nan), r"finite.*index \[0, "),
        (lambda m, x: m.pairwise(x[0], x), "n, coordinates"),
        (lambda m, x: m.pairwise(x, x, distance="cosine"), "Unknown distance 'cosine'"),
        (lambda m, x: m.centroid(x[:0]), "at least one point"),
        (lambda m, x: m.centroid(x, torch.zeros(3)), "positive sum"),
        (lambda m, x: m.centroid(x, torch.tensor([2.0, -1, 1])), "non-negative"),
        (lambda m, x: m.centroid(x, torch.ones(4)), "one weight for each of 3"),
        (lambda m, x: m.from_ball(torch.tensor([[0, 0], [1.5, 0]])), r"index \[1\] has norm 1.5"),
    ],
)
def test_errors_name_the_cause(space, call, message):
    m = space()
    with pytest.raises(rh.InputError, match=message):
        call(m, m.from_tangent(torch.randn(3, 4)))


def test_a_point_that_storage_cannot_hold_is_an_error_not_a_clip(model, space, dtype):
    message = "Use the Lorentz model" if model == "poincare" else "overflows"
    with pytest.raises(rh.InputError, match=message):
        space().from_tangent(
            torch.tensor([100.0 if dtype == torch.float32 or model == "poincare" else 800], dtype=dtype)
        )


def test_the_lower_sheet_is_not_on_the_manifold(dtype):
    m = rh.Lorentz()
    x = m.from_tangent(torch.tensor([[12.0, 1.0]], dtype=dtype))
    assert m.check_point_on_manifold(x)
    assert not m.check_point_on_manifold(-x)


@pytest.mark.parametrize(
    ("stock", "ours"), [(lambda: geoopt.PoincareBall(4.0), rh.PoincareBall), (lambda: geoopt.Lorentz(0.25), rh.Lorentz)]
)
def test_a_stock_manifold_is_converted(stock, ours):
    manifold = rh.nn.LinearHead(3, manifold=stock()).manifold
    assert type(manifold) is ours
    assert manifold.c.item() == pytest.approx(4)
    with pytest.raises(rh.InputError, match="contradicts"):
        rh.nn.LinearHead(3, manifold=stock(), c=2)
