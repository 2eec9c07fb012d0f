"""Our manifolds inside geoopt's optimisers and wrappers, and under its users' habits."""

import pytest
import torch

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from tests import oracle
from tests.methods import METHODS, Scene
from tests.oracle import tangents

OPTIMIZERS = {
    "sgd": lambda points: geoopt.optim.RiemannianSGD(points, lr=0.1),
    "momentum": lambda points: geoopt.optim.RiemannianSGD(points, lr=0.02, momentum=0.7, stabilize=3),
    "adam": lambda points: geoopt.optim.RiemannianAdam(points, lr=0.2, betas=(0.5, 0.9), amsgrad=True, stabilize=3),
    "sparse sgd": lambda points: geoopt.optim.SparseRiemannianSGD(points, lr=0.02, momentum=0.7, stabilize=3),
    "sparse adam": lambda points: geoopt.optim.SparseRiemannianAdam(points, lr=0.2, betas=(0.5, 0.9)),
}


@pytest.mark.parametrize("name", OPTIMIZERS)
@pytest.mark.takes_turns
def test_each_optimizer_takes_the_same_steps_on_both_models(name, dtype):
    start, goal = tangents(4, 3, 2, dtype), tangents(4, 3, 1, dtype)

    def trained(m):
        points = geoopt.ManifoldParameter(m.from_tangent(start), manifold=m)
        optimizer = OPTIMIZERS[name]([points])
        if optimizer.defaults.get("momentum"):  # as docs/moving.md advises
            optimizer.state[points]["momentum_buffer"] = torch.zeros_like(points)
        for _ in range(25):
            optimizer.zero_grad()
            rows = torch.nn.functional.embedding(torch.arange(4), points, sparse="sparse" in name)
            m.dist2(rows, m.from_tangent(goal)).sum().backward()
            optimizer.step()
        assert m.dist(points, m.from_tangent(goal)).max() < 0.3
        return m.to_tangent(points)

    bound = 1e-4 if dtype == torch.float32 else 1e-11
    torch.testing.assert_close(trained(rh.Lorentz()), trained(rh.PoincareBall()), atol=bound, rtol=0)


@pytest.mark.parametrize("search", ["armijo", "wolfe"])
@pytest.mark.parametrize(("direction", "weight"), [("steepest", 1), ("steepest", 300), ("fr", 20), ("pr", 20)])
@pytest.mark.filterwarnings("ignore:retr shortened", "ignore::RuntimeWarning")
@pytest.mark.takes_turns
def test_the_line_search_converges(space, dtype, search, direction, weight):
    m = space()
    points = geoopt.ManifoldParameter(m.from_tangent(tangents(3, 4, 1, dtype)), manifold=m)
    goal = m.from_tangent(tangents(3, 4, 2, dtype))
    optimizer = geoopt.optim.RiemannianLineSearch([points], line_search_method=search, cg_method=direction)

    def closure():
        optimizer.zero_grad()
        loss = weight * m.dist2(points, goal).sum()
        loss.backward()
        return loss.item()

    for _ in range(40):
        optimizer.step(closure)
        if m.dist(points, goal).max() < 1e-3:
            return
    pytest.fail(f"The points stay {m.dist(points, goal).max()} from their goal.")


def test_only_a_trial_step_is_shortened_and_never_in_silence(space, dtype):
    m = space()
    x = m.from_tangent(tangents(2, 3, 1, dtype))
    steps = m.logmap0back(x) * torch.tensor([[3.0], [3000.0]], dtype=dtype)
    with pytest.raises(rh.InputError):
        m.retr(x, steps)
    with pytest.raises(rh.InputError):
        m.expmap(x.requires_grad_(), steps)
    with pytest.warns(UserWarning, match="shortened a trial step"):
        reached = m.retr(x, steps)
    assert m.dist0(reached[0]).item() == pytest.approx(2, rel=1e-5)
    assert 14 < m.dist0(reached[1]) < 41


def test_a_product_with_stock_manifolds_trains(space, dtype):
    parts = [(space(), 3), (geoopt.SphereProjection().to(dtype), 2), (rh.Euclidean(), 2), (geoopt.Sphere(), 3)]
    product = geoopt.ProductManifold(*parts)
    goal = product.random(5, 10, dtype=dtype)
    points = geoopt.ManifoldParameter(product.origin(5, 10, dtype=dtype), manifold=product)
    optimizer = geoopt.optim.RiemannianSGD([points], lr=0.2)
    for _ in range(25):
        optimizer.zero_grad()
        product.dist2(points, goal).sum().backward()
        optimizer.step()
    assert points.dtype == dtype
    assert product.dist(points, goal).max() < 0.015  # geoopt's sphere never gives less than 0.0141


def test_scaled_multiplies_every_length(space):
    m = space()
    scaled, scene = geoopt.Scaled(m, 2), Scene(m)
    powers = {"dist": 1, "dist0": 1, "pairwise": 1, "dist2plane": 1, "dist2": 2, "squared_lorentzian": 2}
    powers |= {"to_tangent": 1, "logmap": 1, "logmap0": 1, "logmap0back": 1}
    shrunk = {"from_tangent": "tangent", "expmap0": "outward", "geodesic_unit": "step"}
    shrunk |= {name: "u" for name in METHODS if "retr" in name or name.endswith(("expmap", "expmap_transp"))}
    for name in METHODS:
        if name in ("wrapped_normal_log_prob", "mobius_fn_apply", "mobius_fn_apply_chain"):
            with pytest.raises(NotImplementedError, match="Scaled version"):
                scene.call(scaled, name)
            continue
        plain = Scene(m)
        if name in shrunk:
            setattr(plain, shrunk[name], getattr(plain, shrunk[name]) / 2)
        expected = tuple(result * 2 ** powers.get(name, 0) for result in plain.call(m, name))
        torch.testing.assert_close(scene.call(scaled, name), expected, msg=name)
    squared = scaled.pairwise(scene.xs, scene.ys, distance="squared_lorentzian")
    torch.testing.assert_close(squared, 4 * m.squared_lorentzian(scene.xs[:, None], scene.ys))


@pytest.mark.parametrize("stock", [geoopt.PoincareBall, geoopt.Lorentz])
def test_copying_a_stock_manifold_that_learns_its_curvature_warns(stock):
    with pytest.warns(UserWarning, match="learns a curvature of its own"):
        assert rh.nn.LinearHead(3, manifold=stock(learnable=True)).manifold.learnable


@pytest.mark.parametrize("radius", [0.5, 10, 25])
@pytest.mark.parametrize("apart", [None, 0.5])
def test_lorentz_inner_is_the_minkowski_product_of_points(dtype, radius, apart):
    m = rh.Lorentz(2.0)
    scene = Scene(m, dtype, radius=radius, apart=apart)
    x, y = scene.x, scene.y
    exact = float(oracle.minkowski(oracle.sheet("lorentz", x, 2), oracle.sheet("lorentz", y, 2)))
    found = [m.inner(x, x, y), m.inner(None, x, y), m.inner(x, x), m.inner(None, y)]
    assert [value.item() for value in found] == pytest.approx([exact, exact, -0.5, -0.5], rel=1e-6)


def test_lorentz_inner_and_norm_take_any_vectors_as_geoopts_do(dtype):
    m, stock = rh.Lorentz(), geoopt.Lorentz()
    x = m.from_tangent(tangents(6, 3, 1, dtype))
    u, v = torch.randn(2, 6, 4, dtype=dtype)
    tangent = m.proju(x, u)
    for at, first, second in [(x, u, v), (None, u, v), (x, x, v), (x, tangent, v), (x, x, tangent)]:
        torch.testing.assert_close(m.inner(at, first, second), stock.inner(at, first, second))
    torch.testing.assert_close([m.norm(tangent), m.norm(u=tangent), m.norm(x, tangent)], [stock.norm(tangent)] * 3)
    with pytest.raises(rh.InputError, match="not a tangent vector"):
        m.norm(x)


@pytest.mark.parametrize("radius", [1, 8])
def test_a_difference_of_tangent_vectors_is_still_tangent(dtype, radius):
    m = rh.Lorentz()
    x = m.from_tangent(tangents(50, 4, radius, dtype))
    u = m.logmap0back(x) / radius
    assert m.inner(x, u - 0.99 * u).sqrt().tolist() == pytest.approx([0.01] * 50, rel=1e-3)
    assert m.inner(x, u - (u / 3) * 3).sqrt().max() < 1e-3


def test_far_out_a_length_needs_its_point():
    for m in (rh.Lorentz(), rh.PoincareBall()):
        x = m.from_tangent(tangents(3, 4, 10, torch.float32))
        assert m.norm(x, m.logmap0back(x)).tolist() == pytest.approx([10] * 3, rel=1e-3)
    with pytest.raises(rh.InputError, match=r"Call norm\(x, u\)"):
        m.norm(x)
    m = rh.Lorentz()
    with pytest.warns(UserWarning, match=r"Call norm\(x, u\)"):
        m.norm(m.logmap0back(m.from_tangent(tangents(3, 4, 10, torch.float32))))


def test_far_out_a_length_has_a_sound_gradient(space):
    m = space()
    v = tangents(4, 3, 10, torch.float32).requires_grad_()
    x = m.from_tangent(v)
    (gradient,) = torch.autograd.grad(m.norm(x, m.logmap0back(x)).sum(), v)
    torch.testing.assert_close(gradient, v.detach() / 10, atol=0.01, rtol=0)


def test_both_of_geoopts_keywords_work(space):
    m = space()
    scene = Scene(m)
    x, u = scene.x, scene.u
    assert torch.equal(m.logmap0(x=x), m.logmap0(y=x))
    assert torch.equal(m.transp0back(x=x, u=u), m.transp0back(y=x, u=u))
    assert torch.equal(m.proju(x, u=scene.raw), m.proju(x, v=scene.raw))
    with pytest.raises(TypeError, match="exactly one"):
        m.logmap0(x, x=x)


def test_identities_keep_a_far_point_where_it_is(space, dtype):
    m = space()
    x = m.from_tangent(tangents(5, 3, 10, dtype))
    origin = m.origin(x.shape, dtype=dtype)
    same = [m.mobius_add(x, origin), m.mobius_add(origin, x), m.mobius_matvec(torch.eye(3), x)]
    for found in [*same, m.mobius_scalar_mul(1, x), m.geodesic(0, x, origin), m.geodesic_unit(2, x, x * 0)]:
        assert m.dist(found, x).max() < (1e-10 if dtype == torch.float64 else 1e-3)
