"""Walks over every public method, so that a new or an inherited one cannot escape."""

import inspect

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from tests.exact import Exact, floats
from tests.methods import METHODS, Scene, relative_error

MANIFOLDS = (rh.PoincareBall, rh.Lorentz, rh.Euclidean)
TESTED_IN_TEST_SAMPLING = {"origin", "random", "random_normal", "wrapped_normal"}
# geoopt's own, which compute no geometry. The checks rest on hooks of ours, which test_bad_input.py covers.
NO_GEOMETRY = {"pack_point", "unpack_tensor", "check_point", "check_vector"}
NO_GEOMETRY |= {"check_point_on_manifold", "check_vector_on_tangent"}
NO_GEOMETRY |= {f"assert_{name}" for name in NO_GEOMETRY if name.startswith("check")}
NEED_A_HYPERBOLOID = {"from_beta", "inner0", "sproj", "inv_sproj"}
every_method = pytest.mark.parametrize("name", METHODS)


def public_methods(kind):
    names = {name for name, _ in inspect.getmembers(kind, inspect.isroutine) if not name.startswith("_")}
    return names - set(dir(torch.nn.Module))


@pytest.mark.parametrize("kind", MANIFOLDS)
def test_every_manifold_has_the_same_methods_and_all_are_ours_and_tested(kind):
    assert public_methods(kind) == {*METHODS, *TESTED_IN_TEST_SAMPLING, *NO_GEOMETRY, "from_beta"}
    inherited = {name for name in public_methods(kind) if not getattr(kind, name).__module__.startswith("riemhbp")}
    assert inherited == NO_GEOMETRY


@pytest.mark.parametrize("kind", MANIFOLDS)
@pytest.mark.parametrize("stock", [geoopt.PoincareBall, geoopt.Lorentz, geoopt.Euclidean])
def test_every_keyword_of_geoopt_is_taken(kind, stock):
    for name in public_methods(stock):
        theirs = inspect.signature(getattr(stock, name)).parameters
        assert theirs.keys() - {"kwargs"} - inspect.signature(getattr(kind, name)).parameters.keys() == set(), name


@pytest.mark.parametrize("apart", [None, 1.0, 0.01])
def test_each_method_matches_mpmath_far_out(model, space, dtype, apart):
    radius, bound = {torch.float32: (10, 1e-5), torch.float64: (25, 1e-9)}[dtype]
    check_against_mpmath(model, space(2.0), dtype, bound, radius=radius, apart=apart)


@settings(max_examples=settings().max_examples // 10)
@given(
    c=st.floats(1e-3, 1e3),
    radius=st.floats(1e-4, 8),
    apart=st.sampled_from([None, 2.0, 1e-3]),
    dim=st.integers(2, 9),
    seed=st.integers(0, 999),
)
def test_each_method_matches_mpmath_anywhere(model, space, dtype, c, radius, apart, dim, seed):
    bound = {torch.float32: 1e-5, torch.float64: 1e-9}[dtype]
    check_against_mpmath(model, space(c), dtype, bound, radius=radius, apart=apart, dim=dim, seed=seed)


def check_against_mpmath(model, manifold, dtype, bound, **placement):
    scene = Scene(manifold, dtype, **placement)
    exact = Exact(model, manifold.c.item())
    too_far_for_the_ball = {"mobius_add", "mobius_sub"} if placement["apart"] is None else {"mobius_coadd"}
    for name in METHODS:
        if model == "poincare" and placement["radius"] >= 10 and name in too_far_for_the_ball:
            with pytest.raises(rh.InputError, match="Use the Lorentz model"):
                scene.call(manifold, name)
            continue
        found = scene.call(manifold, name)
        assert {result.dtype for result in found} == {dtype}, name
        assert relative_error(found, scene.call(exact, name)) < bound, name


def on_the_hyperboloid(model, c, scene, name, results):
    """A method's results in coordinates that do not depend on the model."""
    exact = Exact(model, c)
    for kind, result in zip(METHODS[name].result.split(", "), results, strict=True):
        if kind == "point":
            yield floats(exact.point(result))
        elif kind.startswith("vector at "):
            yield floats(exact.vector(getattr(scene, kind.removeprefix("vector at ")), result))
        else:
            yield result


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.result != "own"])
def test_the_models_agree_through_the_isometry_and_flat_space_is_their_limit(name):
    def results(model, manifold, c):
        scene = Scene(manifold, radius=3, unit=1)
        return list(on_the_hyperboloid(model, c, scene, name, scene.call(manifold, name)))

    ball = results("poincare", rh.PoincareBall(1.0), 1.0)
    assert relative_error(ball, results("lorentz", rh.Lorentz(1.0), 1.0)) < 1e-11

    flat = rh.Euclidean()
    scene = Scene(flat, radius=3, unit=1)
    if name in NEED_A_HYPERBOLOID:
        with pytest.raises(NotImplementedError, match="makes no sense in Euclidean space"):
            scene.call(flat, name)
        return
    limit = results("poincare", rh.PoincareBall(1e-12), 1e-12)
    if METHODS[name].result not in ("number", "plain"):
        limit = [result[1:] for result in limit]
    assert relative_error(scene.call(flat, name), limit) < 1e-9


def test_each_method_gives_stock_geoopts_value_near_the_origin(model, space):
    c = torch.tensor(2.0, dtype=torch.float64)
    stock = geoopt.PoincareBallExact(c) if model == "poincare" else geoopt.Lorentz(1 / c)
    ours = space(2.0)
    shared = public_methods(type(stock)) & set(METHODS)
    for name in sorted(shared):
        scene = Scene(ours)
        found = scene.call(ours, name)
        if model == "lorentz" and name == "geodesic_unit":  # geoopt's hyperboloid needs a unit vector
            scene.u = scene.u / stock.norm(scene.u)
        expected = [stock.norm(scene.u)] if (model, name) == ("lorentz", "norm") else scene.call(stock, name)
        assert relative_error(found, expected) < 1e-9, name
    assert len(shared) > 20


def stacked(scenes, axis):
    """One scene whose tensors hold all of these."""
    batch = Scene.__new__(Scene)
    for key, value in vars(scenes[0]).items():
        if isinstance(value, torch.Tensor) and key != "matrix":
            value = torch.stack([getattr(scene, key) for scene in scenes], axis)
        setattr(batch, key, value)
    return batch


@pytest.mark.parametrize("kind", MANIFOLDS)
def test_a_batch_gives_the_results_of_its_rows_along_any_axis(kind):
    manifold = kind()
    scenes = [Scene(manifold, seed=seed, unit=1) for seed in range(5)]
    for scene in scenes:
        scene.matrix = scenes[0].matrix
    for name in METHODS.keys() - {"weighted_midpoint"} - (NEED_A_HYPERBOLOID if kind is rh.Euclidean else set()):
        rows = [torch.stack(column) for column in zip(*(scene.call(manifold, name) for scene in scenes), strict=True)]
        torch.testing.assert_close(stacked(scenes, 0).call(manifold, name), tuple(rows), msg=name)
        if "dim" in inspect.signature(getattr(manifold, name)).parameters:
            transposed = tuple(result.t() for result in rows)
            torch.testing.assert_close(stacked(scenes, -1).call(manifold, name, dim=0), transposed, msg=name)


def as_function(manifold, scene, name):
    """The method as a function of its tensors, and those tensors."""
    words = [word.split("=")[-1] for word in METHODS[name].arguments.split()]
    keys = [word for word in dict.fromkeys(words) if isinstance(getattr(scene, word), torch.Tensor)]

    def function(*tensors):
        changed = Scene.__new__(Scene)
        vars(changed).update(vars(scene) | dict(zip(keys, tensors, strict=True)))
        return changed.call(manifold, name)

    return function, [getattr(scene, key) for key in keys]


@every_method
@pytest.mark.parametrize("radius", [2.0, pytest.param(1e-9, marks=pytest.mark.slow)])
@pytest.mark.takes_turns
def test_each_gradient_matches_finite_differences(space, name, radius):
    manifold = space(2.0)
    if name == "dist0" and radius < 1e-6:
        radius = 1e-3  # the distance has a kink at the origin
    function, tensors = as_function(manifold, Scene(manifold, radius=radius, apart=1.0, dim=2), name)
    assert torch.autograd.gradcheck(function, [tensor.requires_grad_() for tensor in tensors], fast_mode=True)


@every_method
@pytest.mark.takes_turns
def test_each_method_runs_under_torch_func_and_on_the_meta_device(space, name):
    manifold = space(2.0)
    scenes = [Scene(manifold, apart=apart, dim=2) for apart in (1.0, 1e-4)]
    function, first = as_function(manifold, scenes[0], name)
    _, second = as_function(manifold, scenes[1], name)

    def total(*tensors):
        return sum(result.sum() for result in function(*tensors))

    def by_autograd(tensors):
        leaves = [tensor.clone().requires_grad_() for tensor in tensors]
        return torch.autograd.grad(total(*leaves), leaves, materialize_grads=True)

    batch = [torch.stack(pair) for pair in zip(first, second, strict=True)]
    found = torch.func.vmap(torch.func.grad(total, argnums=tuple(range(len(first)))))(*batch)
    expected = [torch.stack(pair) for pair in zip(by_autograd(first), by_autograd(second), strict=True)]
    torch.testing.assert_close(list(found), expected)
    if name != "frechet_mean":  # which takes all its steps where it cannot see that it has converged
        on_meta = function(*(tensor.to("meta") for tensor in first))
        assert [result.shape for result in on_meta] == [result.shape for result in function(*first)]
