import copy
import io

import pytest
import torch

import riemhbp as rh
from riemhbp._parts import HEADS
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.nn._internal import has_temperature

heads = pytest.mark.parametrize("head", [head for head in HEADS if has_temperature(head)])


def build(seed=0, dtype=torch.float64, **options):
    torch.manual_seed(seed)
    return rh.nn.ProxyClassifier(6, 4, dim=49, **options).to(dtype)


def batch(dtype=torch.float64):
    generator = torch.Generator().manual_seed(1)
    labels = torch.arange(4).repeat(25)
    return (torch.randn(100, 6, generator=generator) + 3 * torch.eye(6)[labels]).to(dtype), labels


def train(net, optimizer, steps, x, labels):
    for _ in range(steps):
        optimizer.zero_grad()
        net.loss(x, labels).backward()
        optimizer.step()


@heads
@pytest.mark.parametrize("c", [1.0, 4.0])
@pytest.mark.parametrize("distance", ["geodesic", "squared_lorentzian"])
def test_both_models_give_the_same_logits_before_and_after_training(head, c, distance):
    x, labels = batch()
    nets = [build(head=head, manifold=model, c=c, distance=distance) for model in ("poincare", "lorentz")]
    before = [net(x) for net in nets]
    torch.testing.assert_close(*before, atol=1e-8, rtol=0)
    for net in nets:
        train(net, geoopt.optim.RiemannianAdam(net.parameters(), lr=0.05), 6, x, labels)
    torch.testing.assert_close(nets[0](x), nets[1](x), atol=1e-8, rtol=0)
    assert (nets[0](x) - before[0]).abs().max() > 0.1


@heads
def test_in_eval_mode_a_row_depends_on_itself_alone(head, model, dtype):
    net, (x, labels) = build(dtype=dtype, head=head, manifold=model), batch(dtype)
    train(net, rh.nn.make_optimizer(net), 3, x, labels)
    net.eval()
    torch.testing.assert_close(net(x[7]), net(torch.cat([x, 50 * x]))[7])


@heads
@pytest.mark.takes_turns
def test_every_head_separates_opposite_classes(head, model, dtype):
    labels = torch.arange(2).repeat(100)
    x = (torch.randn(200, 6) + 2 * (2 * labels[:, None] - 1)).to(dtype)
    net = rh.nn.ProxyClassifier(6, 2, head=head, manifold=model).to(dtype)
    train(net, rh.nn.make_optimizer(net, head_lr=0.006, proxy_lr=0.03), 10, x[:100], labels[:100])
    assert torch.equal(net.eval()(x[100:]).argmax(1), labels[100:])


@pytest.mark.parametrize(
    "options",
    [{"head": "linear"}, {"head": "bilinear"}, {"head": "maclaurin"}, {"head": "kr"}, {"kernel": "exponential"}],
)
@pytest.mark.parametrize("width", [64, pytest.param(1024, marks=pytest.mark.slow)])
def test_unsafe_input_gives_a_finite_loss_and_gradients(options, width, model, dtype):
    x = 3200 * torch.randn(8, width, dtype=dtype) / width**0.5
    x[1], x[2] = x[0], 0
    net = rh.nn.ProxyClassifier(width, 2, manifold=model, **options).to(dtype)
    loss = net.loss(x.requires_grad_(), torch.arange(8) % 2)
    assert loss.isfinite()
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(loss, [x, *net.parameters()]))


@pytest.mark.parametrize("c", [1e-6, 100.0])
@pytest.mark.takes_turns
def test_extreme_curvatures_train(model, dtype, c):
    net, (x, labels) = build(dtype=dtype, manifold=model, c=c), batch(dtype)
    first = net.loss(x, labels).item()
    train(net, rh.nn.make_optimizer(net, head_lr=0.006, proxy_lr=0.03), 15, x, labels)
    assert net.loss(x, labels) < first / 1.5


def test_the_loss_is_cross_entropy_plus_the_weighted_penalty(model):
    net, (x, labels) = build(manifold=model, kr_weight=0.3, temperature=0.5).eval(), batch()
    logits = -net.manifold.dist(net.head(x)[:, None], net.proxies.weight) / 0.5
    expected = torch.nn.functional.cross_entropy(logits, labels) + 0.3 * net.head.penalty(x)
    torch.testing.assert_close(net.loss(x, labels), expected)


def test_proxies_move_to_their_classes_centroids(space, dtype):
    m, (x, labels) = space(2.0), batch(dtype)
    proxies, points = rh.nn.Proxies(5, 6, manifold=m).to(dtype), m.from_tangent(x / 4)
    unused = proxies.weight[4].clone()
    proxies.set_to_centroids(points, labels)
    torch.testing.assert_close(proxies.weight[2], m.centroid(points[labels == 2]))
    assert torch.equal(proxies.weight[4], unused)


def reloaded(net, assign):
    fresh = build(seed=5, dtype=torch.float32, manifold=type(net.manifold)())  # another curvature: it must load too
    fresh.load_state_dict(copy.deepcopy(net.state_dict()), assign=assign)
    return fresh


@pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda net: net.double(), lambda net: reloaded(net, False), lambda n: reloaded(n, True)],
)
def test_copies_give_the_same_logits_and_still_train(model, duplicate):
    net, (x, labels) = build(dtype=torch.float32, manifold=model, c=3.0), batch(torch.float32)
    train(net, rh.nn.make_optimizer(net), 3, x, labels)
    expected = net.eval()(x)
    twin = duplicate(net).eval()
    x = x.to(twin.proxies.weight.dtype)
    torch.testing.assert_close(twin(x).float(), expected, atol=1e-4, rtol=1e-4)
    before = twin.proxies.weight.detach().clone()
    train(twin.train(), rh.nn.make_optimizer(twin), 5, x, labels)
    assert twin.proxies.weight.manifold is twin.manifold
    assert twin.manifold.check_point_on_manifold(twin.proxies.weight)
    assert twin.manifold.dist(before, twin.proxies.weight).min() > 0.01


def test_a_resumed_run_equals_an_unbroken_one(model, dtype):
    x, labels = batch(dtype)
    straight, first, second = (build(seed, dtype, manifold=model) for seed in (0, 0, 9))
    train(straight, rh.nn.make_optimizer(straight), 8, x, labels)
    train(first, optimizer := rh.nn.make_optimizer(first), 4, x, labels)
    torch.save([first.state_dict(), optimizer.state_dict()], file := io.BytesIO())
    weights, state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    second.load_state_dict(weights)
    (optimizer := rh.nn.make_optimizer(second)).load_state_dict(state)
    train(second, optimizer, 4, x, labels)
    torch.testing.assert_close(second.state_dict(), straight.state_dict(), atol=0, rtol=0)


def test_the_optimizer_decays_only_the_backbone():
    net = torch.nn.Sequential(torch.nn.Linear(3, 6), build())
    optimizer = rh.nn.make_optimizer(net, weight_decay=0.1)
    assert isinstance(optimizer, geoopt.optim.RiemannianAdam)
    groups = {group["name"]: (len(group["params"]), group["weight_decay"]) for group in optimizer.param_groups}
    assert groups == {"backbone": (2, 0.1), "head": (3, 0), "proxies": (1, 0)}


def test_a_diverged_batch_names_its_step_and_leaves_the_weights(model):
    net, (x, labels) = build(manifold=model), batch()
    train(net, optimizer := rh.nn.make_optimizer(net), 4, x, labels)
    good = copy.deepcopy(dict(net.named_parameters()))
    (net.loss(x, labels) * torch.inf).backward()
    with pytest.raises(rh.DivergenceError, match="step 5"):
        optimizer.step()
    assert all(torch.equal(weight, good[name]) for name, weight in net.named_parameters())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: build(head="quadratic"), "Unknown head 'quadratic'"),
        (lambda x, y: build(manifold="sphere"), "Unknown manifold 'sphere'"),
        (lambda x, y: build(kernel="rbf"), "Unknown kernel 'rbf'"),
        (lambda x, y: build(head="linear", kr_weight=1), "kr_weight cannot be used"),
        (lambda x, y: build(manifold="euclidean", c=4), "no curvature"),
        (lambda x, y: build(head=rh.nn.KRHead(6)), "dim cannot be used"),
        (lambda x, y: build()(x[:, :5]), r"\(..., 6\), got shape \(100, 5\)"),
        (lambda x, y: build()(x.float()), "float32 but the head is torch.float64"),
        (lambda x, y: build()(x.index_fill(0, torch.tensor([3]), torch.inf)), r"index \[3, 0\] is inf"),
        (lambda x, y: build().loss(x, y + 1), "label 4 at index .3. is out of range"),
        (lambda x, y: build().loss(x, y[:9]), "one label for each row"),
        (lambda x, y: build().loss(x, y.float()), "integers"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(rh.InputError, match=message):
        call(*batch())
