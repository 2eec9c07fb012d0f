"""torch.func, torch.export and ONNX, against plain autograd and plain calls."""

import copy

import pytest
import torch
from torch import func
from torch.testing import assert_close

import riemhbp as rh
from riemhbp.nn import _classifier
from riemhbp.nn._heads import _bilinear
from tests.nn.small import HEADS, PETS, batch, classifier, every_head, gradients, trained

slow = pytest.mark.slow
MANIFOLDS = ["poincare", "lorentz", "euclidean"]


class Loss(torch.nn.Module):
    """``functional_call`` calls ``forward``."""

    def __init__(self, net):
        super().__init__()
        self.net = net

    def forward(self, features, labels):
        return self.net.loss(features, labels)


def functional(module):
    """The module's weights, and the module as a function of them."""
    weights = {name: weight.detach() for name, weight in module.named_parameters()}
    return weights, lambda weights, *inputs: func.functional_call(module, weights, inputs)


@every_head
@pytest.mark.parametrize("training", [True, pytest.param(False, marks=slow)])
def test_grad_gives_autograds_gradient_and_buffers(head, training, model):
    net, (x, labels) = trained(head, manifold=model).train(training), batch()
    twin = copy.deepcopy(net)
    weights, loss = functional(Loss(twin))
    found = func.grad(loss)(weights, x, labels)
    assert_close(tuple(found.values()), gradients(net.loss(x, labels), net))
    assert_close(twin.state_dict(), net.state_dict())


def check_per_sample_gradients(net):
    x, labels = batch(4)
    labels[1] = -100
    twin = copy.deepcopy(net)
    weights, loss = functional(Loss(twin))
    found = func.vmap(func.grad(loss), (None, 0, 0))(weights, x, labels)
    net.loss(x, labels)  # in training, the samples share the whole batch's scale
    for row in range(4):
        expected = gradients(net.loss(x[row], labels[row]), net)
        assert_close(tuple(gradient[row] for gradient in found.values()), expected)
    assert_close(copy.deepcopy(twin).state_dict(), net.state_dict())


@every_head
@pytest.mark.parametrize("training", [True, pytest.param(False, marks=slow)])
def test_per_sample_gradients_are_those_of_a_loop(head, training, model):
    check_per_sample_gradients(trained(head, manifold=model).train(training))


@slow
@every_head
@pytest.mark.parametrize("tiles", [False, True])
def test_per_sample_gradients_with_a_taxonomy_a_learned_c_and_many_classes(head, tiles, model, monkeypatch):
    monkeypatch.setattr(_bilinear, "CHUNK", 1)
    monkeypatch.setattr(_bilinear, "_LEAST_MATRICES", 1)
    if tiles:
        monkeypatch.setattr(_classifier, "_MANY_CLASSES", 2)
    check_per_sample_gradients(classifier(head, manifold=model, hierarchy=PETS, learn_curvature=True))


@pytest.mark.parametrize("head", [pytest.param(head, marks=[] if head == "kr" else slow) for head in HEADS])
@pytest.mark.parametrize("part", ["head", "classifier"])
def test_vmap_and_jacobians_are_the_plain_ones(head, part, model):
    net, (x, _) = classifier(head, manifold=model, dim=4), batch(3)
    module = net.head if part == "head" else net
    twin = copy.deepcopy(module)
    assert_close(func.vmap(module)(x), twin(x))
    expected = torch.autograd.functional.jacobian(twin, x[0])
    assert_close(func.jacrev(module)(x[0]), expected)
    assert_close(func.jacfwd(module)(x[0]), expected)


@pytest.mark.parametrize("learns_c", [False, True])
def test_functional_call_puts_the_shared_curvature_back(learns_c):
    net, (x, _) = classifier("linear", learn_curvature=learns_c).eval(), batch(3)
    own = dict(net.named_parameters()) | dict(net.named_buffers())
    other = classifier("linear", seed=1, c=0.5, learn_curvature=learns_c).eval()
    others = dict(other.named_parameters()) | dict(other.named_buffers())
    assert_close(func.functional_call(net, others, x, strict=True), other(x))
    assert all(tensor is own[name] for name, tensor in [*net.named_parameters(), *net.named_buffers()])


def test_a_learned_c_that_functional_call_has_lost_is_an_error():
    net = classifier("linear", learn_curvature=True)
    optimizer = rh.nn.make_optimizer(net)
    func.functional_call(net, net.state_dict(), batch(3)[0])
    with pytest.raises(rh.InputError, match="no longer a parameter"):
        optimizer.step()


def test_an_ensemble_trains_as_its_members_do():
    members = [Loss(classifier(seed=seed)) for seed in range(2)]
    x, labels = batch()
    x = torch.stack([x, 5 * x])
    weights, buffers = func.stack_module_state(members)
    _, loss = functional(copy.deepcopy(members[0]))
    found = func.vmap(loss, (0, 0, None))((weights, buffers), x, labels)
    assert_close(found, torch.stack([member(rows, labels) for member, rows in zip(members, x, strict=True)]))
    assert_close(buffers, func.stack_module_state(members)[1])


def test_bad_input_is_still_refused_inside_vmap():
    net, (x, labels) = classifier("linear"), batch(3)
    with pytest.raises(rh.InputError, match="label is out of range"):
        func.vmap(net.loss)(x, labels + 4)
    with pytest.raises(rh.InputError, match="not finite"):
        func.vmap(net)(x / 0)


def with_a_near_pair(head, manifold, **options):
    """An eval-mode classifier, and features whose first row lies next to a proxy."""
    net, (x, _) = trained(head, manifold=manifold, dtype=torch.float32, **options).eval(), batch(dtype=torch.float32)
    net.proxies.set_to_centroids(net.head(x[:1] + 1e-3), torch.tensor([0]))
    return net, x


def exported(net, x):
    return torch.export.export(net, (x[5:8],), dynamic_shapes=({0: torch.export.Dim("rows")},))


@slow
@every_head
@pytest.mark.parametrize("manifold", MANIFOLDS)
def test_an_exported_classifier_takes_any_batch_and_refuses_bad_input(head, manifold, tmp_path):
    net, x = with_a_near_pair(head, manifold)
    torch.export.save(exported(net, x), tmp_path / "model.pt2")
    program = torch.export.load(tmp_path / "model.pt2").module()
    for rows in (x, x[:1], x[1:3]):
        assert_close(program(rows), net(rows))
    with pytest.raises(RuntimeError, match="not finite"):
        program(x / 0)


@slow
@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_traced_classifier_takes_any_batch(model):
    net, x = with_a_near_pair("kr", model)
    assert_close(torch.jit.trace(net, x[5:8])(x), net(x))


@slow
@pytest.mark.parametrize(
    ("head", "manifold", "options"),
    [
        *((head, manifold, {}) for head in HEADS for manifold in MANIFOLDS),
        ("kr", "poincare", {"dim": 8, "c": 0.3, "learn_curvature": True, "distance": "squared_lorentzian"}),
    ],
)
def test_onnxruntime_gives_the_logits_of_any_batch(head, manifold, options, tmp_path):
    import onnxruntime

    net, x = with_a_near_pair(head, manifold, **options)
    torch.onnx.export(net, (x[5:8],), tmp_path / "model.onnx", dynamic_shapes=({0: "rows"},), verbose=False)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for rows in (x, x[:1], x[1:3], 0 * x[:2]):
        (logits,) = session.run(None, {"features": rows.numpy()})
        assert_close(torch.from_numpy(logits), net(rows), atol=2e-5, rtol=1e-5)
