import copy
import io

import pytest
import torch

import riemhbp as rh
from riemhbp._runtime.quiet_geoopt import geoopt


def build(model, dtype=torch.float64, head="kr", **rates):
    torch.manual_seed(0)
    classifier = rh.nn.ProxyClassifier(5, 3, head=head, dim=16, manifold=model, c=2.0, learn_curvature=True).to(dtype)
    return classifier, rh.nn.make_optimizer(classifier, **rates)


def train(classifier, optimizer, steps):
    x = torch.randn(12, 5, generator=torch.Generator().manual_seed(1)).to(classifier.proxies.weight.dtype)
    for _ in range(steps):
        optimizer.zero_grad()
        classifier.loss(x, torch.arange(12) % 3).backward()
        optimizer.step()
    return classifier(x)


@pytest.mark.parametrize("head", ["linear", "bilinear", "kr"])
def test_both_models_learn_the_same_curvature(head):
    ball, sheet = build("poincare", head=head), build("lorentz", head=head)
    torch.testing.assert_close(train(*ball, 10), train(*sheet, 10), atol=1e-8, rtol=0)
    assert ball[0].manifold.c.item() == pytest.approx(sheet[0].manifold.c.item())
    assert abs(ball[0].manifold.c.item() - 2) > 0.05


@pytest.mark.parametrize(("sign", "bound"), [(1, 1e-3), (-1, 1e3)])
def test_a_bound_is_reported_and_proxies_and_momentum_are_carried(model, dtype, sign, bound):
    classifier, optimizer = build(model, dtype, proxy_lr=0.0, curvature_lr=0.7)
    m, proxies = classifier.manifold, classifier.proxies.weight
    train(classifier, optimizer, 1)
    momentum = optimizer.state[proxies]["exp_avg"]

    def state():
        inward = m.logmap(proxies, m.origin(proxies.shape, dtype=dtype))
        return m.to_tangent(proxies), m.inner(proxies, momentum), m.inner(proxies, momentum, inward)

    before = state()

    def drive():
        for _ in range(25):
            optimizer.zero_grad()
            (sign * m.c.log()).backward()
            optimizer.step()
            m.assert_check_vector_on_tangent(proxies.detach(), momentum)

    with pytest.warns(UserWarning, match=f"bound of {bound:g}"):
        drive()
    assert m.c.item() == pytest.approx(bound)
    torch.testing.assert_close(state(), before, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("assign", [False, True])
def test_a_learned_curvature_survives_saving_and_resumes_exactly(model, dtype, assign):
    first, file = build(model, dtype), io.BytesIO()
    train(*first, 3)
    torch.save([part.state_dict() for part in first], file)
    weights, state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    classifier = build(model, dtype)[0]
    classifier.load_state_dict(weights, assign=assign)
    optimizer = rh.nn.make_optimizer(classifier)
    optimizer.load_state_dict(state)
    assert torch.equal(train(classifier, optimizer, 3), train(*first, 3))


def test_a_copy_learns_its_own_curvature(model):
    original = build(model)[0]
    twin = copy.deepcopy(original)
    train(twin, rh.nn.make_optimizer(twin), 3)
    assert twin.proxies.weight.manifold is twin.manifold
    assert original.manifold.c.item() == pytest.approx(2) != twin.manifold.c.item()


def test_a_fixed_curvature_cannot_be_unfrozen(space):
    assert not space().requires_grad_(True).c.requires_grad


@pytest.mark.parametrize("stock", [geoopt.PoincareBall, geoopt.Lorentz])
def test_a_stock_manifold_stays_learnable(stock):
    assert rh.nn.LinearHead(2, manifold=stock(learnable=True)).manifold.c.requires_grad


@pytest.mark.parametrize(("options", "message"), [({"manifold": "euclidean"}, "no curvature"), ({"c": 1e-6}, "from")])
def test_what_cannot_be_learned_is_refused(options, message):
    with pytest.raises(rh.InputError, match=message):
        rh.nn.ProxyClassifier(2, 2, learn_curvature=True, **options)
