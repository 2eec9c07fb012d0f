import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from tests import oracle
from tests.oracle import tangents


@pytest.mark.parametrize("c", [1e-6, 1.0, 100.0])
@pytest.mark.parametrize("radius", [1e-3, 1, 10])
def test_distances_match_mpmath(model, space, dtype, c, radius):
    m = space(c)
    x, y = (m.from_tangent(tangents(5, 4, radius / c**0.5, dtype)) for _ in range(2))
    bound = 2e-7 if dtype == torch.float32 else 1e-12
    for name, found in {"dist": m.dist(x, y), "squared_lorentzian": m.squared_lorentzian(x, y)}.items():
        exact = [getattr(oracle, name)(model, a, b, c) for a, b in zip(x, y, strict=True)]
        assert found.dtype == dtype
        assert oracle.relative_error(found, exact) < bound
    exact = [oracle.dist(model, a, b, c) for a in x for b in y]
    assert oracle.relative_error(m.pairwise(x, y), exact) < bound


def test_near_pair_far_out(space, dtype):
    m = space()
    x, y = m.from_tangent(torch.tensor([[6.0, 8.0], [6.3, 8.4]], dtype=dtype))
    assert m.dist(x, y).item() == pytest.approx(0.5, abs=2e-3 if dtype == torch.float32 else 1e-9)


def test_distance_to_itself_is_zero_with_finite_gradients(space, dtype):
    m = space()
    x = m.from_tangent(tangents(1000, 8, 10, dtype)).requires_grad_()
    for distances in (m.dist(x, x), m.pairwise(x, x).diagonal()):
        assert not distances.any()
        assert torch.autograd.grad(distances.sum(), x)[0].isfinite().all()


def test_far_points_do_not_saturate(space):
    m = space()
    x = m.from_tangent(torch.tensor([[15.0, 0], [0, 20]], dtype=torch.float64))
    assert m.dist0(x).tolist() == pytest.approx([15, 20], abs=1e-6)


def test_curvature_means_the_same_on_both_models(space, dtype):
    m = space(4.0)
    x = m.from_ball(torch.tensor([0.25, 0.0], dtype=dtype))
    assert m.dist0(x).item() == pytest.approx(math.atanh(0.5), rel=1e-6)
    assert m.to_ball(x).tolist() == pytest.approx([0.25, 0])


def test_beta_is_the_inverse_of_c():
    assert rh.Lorentz.from_beta(0.01).c.item() == pytest.approx(100)


def test_inherited_names_keep_geoopts_scaling(model, space):
    c = torch.tensor(2.0, dtype=torch.float64)
    ours, stock = space(2.0), geoopt.PoincareBallExact(c) if model == "poincare" else geoopt.Lorentz(1 / c)
    x, y = (ours.from_tangent(tangents(6, 3, 0.8)) for _ in range(2))
    raw = torch.randn_like(x) / 5
    u = stock.proju(x, raw)
    calls = {"dist": (x, y), "logmap": (x, y), "expmap": (x, u), "retr": (x, u), "transp": (x, y, u)}
    calls |= {"proju": (x, raw), "logmap0": (y,), "dist0": (x,)}
    for name, arguments in calls.items():
        torch.testing.assert_close(getattr(ours, name)(*arguments), getattr(stock, name)(*arguments), msg=name)
    torch.testing.assert_close(ours.inner(x, u), stock.inner(x, u, keepdim=True).squeeze(1))
    assert isinstance(ours, geoopt.PoincareBall if model == "poincare" else geoopt.Lorentz)


def test_euclidean_space_is_flat(dtype):
    m, x, y = rh.Euclidean(), torch.randn(5, 3, dtype=dtype), torch.randn(4, 3, dtype=dtype)
    torch.testing.assert_close(m.pairwise(x, y), torch.cdist(x, y))
    torch.testing.assert_close(m.squared_lorentzian(x[:4], y), (x[:4] - y).square().sum(1))
    torch.testing.assert_close(m.centroid(x), x.mean(0))
    torch.testing.assert_close(m.from_tangent(x), x)
    torch.testing.assert_close(m.dist0(x), x.norm(dim=1))
    torch.testing.assert_close(m.dist0(x, dim=0, keepdim=True), x.norm(dim=0, keepdim=True))
    torch.testing.assert_close([m.expmap0(x), m.logmap0(x)], [x, x])


@pytest.mark.parametrize("distance", ["geodesic", "squared_lorentzian"])
def test_pairwise_broadcasts_like_the_elementwise_distance(space, dtype, distance):
    m = space(3.0)
    x = m.from_tangent(torch.randn(2, 1, 5, 3, dtype=dtype))
    y = torch.cat([m.from_tangent(torch.randn(4, 3, dtype=dtype)), x[0, 0, :2]]).expand(3, -1, -1)
    each = m.dist if distance == "geodesic" else m.squared_lorentzian
    torch.testing.assert_close(m.pairwise(x, y, distance=distance), each(x.unsqueeze(-2), y.unsqueeze(-3)))


def test_pairwise_recomputes_many_near_pairs_in_chunks(space):
    m = space()
    x = m.from_tangent(tangents(1, 64, 6) + 1e-7 * torch.randn(150, 64, dtype=torch.float64)).requires_grad_()
    found, expected = m.pairwise(x, x), m.dist(x[:, None], x[None])
    torch.testing.assert_close(found, expected, atol=0, rtol=1e-12)
    torch.testing.assert_close(*(torch.autograd.grad(result.sum(), x)[0] for result in (found, expected)))


def test_centroid_matches_mpmath(model, space, dtype):
    m = space(2.0)
    x, weights = m.from_tangent(torch.randn(3, 7, 4, dtype=dtype) * 2), torch.rand(3, 7, dtype=dtype)
    exact = torch.stack([oracle.centroid(model, *batch, 2.0) for batch in zip(x, weights, strict=True)])
    torch.testing.assert_close(m.centroid(x, weights), exact.to(dtype))


@given(dim=st.integers(1, 70), rows=st.integers(1, 4), columns=st.integers(1, 4), c=st.floats(1e-3, 1e3))
def test_any_size_and_curvature_matches_mpmath(model, space, dtype, dim, rows, columns, c):
    m = space(c)
    x = m.from_tangent(tangents(rows, dim, 3 / c**0.5, dtype))
    y = m.from_tangent(tangents(columns, dim, 5 / c**0.5, dtype))
    exact = [oracle.dist(model, a, b, c) for a in x for b in y]
    bound = 2e-7 if dtype == torch.float32 else 1e-12
    assert oracle.relative_error(m.pairwise(x, y), exact) < bound
    assert oracle.relative_error(m.dist(x[:, None], y), exact) < bound
