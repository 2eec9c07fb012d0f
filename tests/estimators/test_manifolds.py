"""``manifold=`` as an object, where the other tests give a name."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
import torch
from sklearn.base import clone

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.estimators import _training
from riemhbp.estimators._rows import Rows
from riemhbp.estimators._training import Labelled, Schedule, _Trainer

Y = np.arange(24) % 3
X = np.random.default_rng(0).normal(4 * np.eye(3)[Y])
small = partial(rh.HyperbolicClassifier, dim=3, max_iter=1, validation_fraction=0, random_state=0)

# How to build it, and the name and c that mean the same.
FIXED = {
    "default": (rh.Lorentz, "lorentz", 1.0),
    "lorentz": (lambda: rh.Lorentz(c=2.0), "lorentz", 2.0),
    "ball": (lambda: rh.PoincareBall(c=0.5), "poincare", 0.5),
    "euclidean": (rh.Euclidean, "euclidean", 0),
    "stock lorentz": (lambda: geoopt.Lorentz(k=0.5), "lorentz", 2.0),
    "stock ball": (lambda: geoopt.PoincareBall(c=2.0), "poincare", 2.0),
    "frozen": (lambda: rh.Lorentz(c=2.0, learnable=True).requires_grad_(False), "lorentz", 2.0),
}
LEARNED = {
    "lorentz": lambda: rh.Lorentz(c=2.0, learnable=True),
    "stock ball": lambda: geoopt.PoincareBall(c=2.0, learnable=True),
}


@pytest.fixture(autouse=True)
def _short_rounds(monkeypatch):
    monkeypatch.setattr(_training, "_LEAST_STEPS_IN_A_ROUND", 4)


def assert_survives(fitted, path):
    """Pickling and saving keep the model, and a clone of what was loaded trains to the same one."""
    expected = fitted.predict_proba(X)
    fitted.save(path)
    loaded = rh.HyperbolicClassifier.load(path)
    assert np.array_equal(loaded.predict_proba(X), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), expected)
    np.testing.assert_allclose(clone(loaded).fit(X, Y).predict_proba(X), expected, atol=1e-5)


@pytest.mark.parametrize(("make", "name", "c"), FIXED.values(), ids=FIXED)
def test_a_manifold_gives_what_its_name_and_curvature_give(make, name, c, tmp_path):
    fitted = clone(small(manifold=make())).fit(X, Y)
    assert fitted.model_.manifold.c.item() == pytest.approx(c)
    by_name = small(manifold=name, c=c).fit(X, Y)
    np.testing.assert_allclose(fitted.predict_proba(X), by_name.predict_proba(X), atol=1e-5)
    assert_survives(fitted, tmp_path / "file")


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("make", LEARNED.values(), ids=LEARNED)
def test_a_curvature_is_learned_on_a_copy(make, tmp_path):
    manifold = make()
    before = copy.deepcopy(manifold.state_dict())
    fitted = small(manifold=manifold, validation_fraction=0.2).fit(X, Y)
    assert abs(fitted.model_.manifold.c.item() - 2) > 0.02
    assert fitted.manifold is manifold
    torch.testing.assert_close(manifold.state_dict(), before, atol=0, rtol=0)
    assert all(weight.requires_grad and weight.grad is None for weight in manifold.parameters())
    assert_survives(fitted, tmp_path / "file")


def test_the_average_keeps_its_proxies_tangents_while_the_curvature_moves(space):
    model = rh.nn.ProxyClassifier(3, 3, head="linear", dim=3, manifold=space(2.0, learnable=True)).double()
    tangents = model.manifold.to_tangent(model.proxies.weight).detach()
    data = Labelled(Rows(X, np.zeros(3), np.ones(3), torch.float64), torch.arange(24), torch.tensor(Y), None)
    schedule = Schedule(lr=0, batch_size=24, noise=0, rounds=1, patience=1)  # only c steps
    _Trainer(model, schedule, data, torch.Generator()).run_round(1)
    assert abs(model.manifold.c.item() - 2) > 0.02
    torch.testing.assert_close(model.manifold.to_tangent(model.proxies.weight), tangents)


def test_c_may_repeat_the_manifolds_curvature_but_not_contradict_it(space):
    assert small(manifold=space(2.0), c=2).fit(X, Y).model_.manifold.c == 2
    for manifold in (space(2.0), rh.Euclidean()):
        with pytest.raises(rh.InputError, match="c=3 contradicts"):
            small(manifold=manifold, c=3).fit(X, Y)
