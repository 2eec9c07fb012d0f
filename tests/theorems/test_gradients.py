"""Finite differences against the torch gradients that are written by hand or hold a detached term."""

import math

import pytest
import torch
from torch.autograd import gradcheck
from torch.func import functional_call

import riemhbp as rh
from riemhbp.graph._backbones._gcnii import FusedLayers
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._operators._sparse import SparseProduct
from riemhbp.manifolds._arithmetic import ArcLength
from riemhbp.nn import _many_classes
from riemhbp.nn._targets import Targets


def leaves(*shapes):
    return [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in shapes]


OPERATIONS = {
    "dist": lambda m, x, y: m.dist(x, y),
    "squared_lorentzian": lambda m, x, y: m.squared_lorentzian(x, y),
    "pairwise": lambda m, x, y: m.pairwise(x, y),
    "near pairs": lambda m, x, y: m.pairwise(x, m.expmap(x, m.logmap(x, y) / 1000)),
    "centroid": lambda m, x, y: m.centroid(x, m.dist0(y)),
    "maps": lambda m, x, y: m.to_tangent(m.from_ball(m.to_ball(x))),
    "transp": lambda m, x, y: m.transp(x, y, m.logmap(x, y.flip(0))),
}


class Applied(torch.nn.Module):
    def __init__(self, m, operation):
        super().__init__()
        self.m, self.operation = m, operation

    def forward(self, u, v):
        return self.operation(self.m, self.m.from_tangent(u), self.m.from_tangent(v))


@pytest.mark.parametrize("name", OPERATIONS)
def test_manifold_operations_by_points_and_curvature(space, name):
    module = Applied(space(learnable=True), OPERATIONS[name])
    assert gradcheck(lambda c, *v: functional_call(module, {"m.log_c": c / 3}, v), leaves((), (3, 2), (3, 2)))


def test_arc_length():
    assert gradcheck(lambda x: ArcLength.apply((3 * x).exp()), leaves((9,)))


@pytest.mark.parametrize("head", ["bilinear", "kr"])
def test_the_heads_that_never_build_their_points(model, head):
    classifier = rh.nn.ProxyClassifier(3, 2, head=head, manifold=model).double().eval()
    assert gradcheck(classifier, leaves((4, 3)))


@pytest.mark.parametrize("distance", ["geodesic", "squared_lorentzian"])
def test_the_loss_over_many_classes(space, distance, monkeypatch):
    monkeypatch.setattr(_many_classes, "_CPU_TILE", (2, 3))
    m, labels = space(0.5), torch.tensor([0, 3, 1])

    targets = Targets(labels, labels.shape, 4, None, 0.1, -100, "none")

    def loss(u, v):
        return _many_classes.cross_entropy(m, m.from_tangent(u), m.from_tangent(v), targets, distance, 0.7)

    assert gradcheck(loss, leaves((3, 2), (4, 2)))


def test_proxies_that_follow_a_learned_curvature(space):
    """When c changes, the optimiser keeps the proxies' tangent coordinates. The gradient by c must count on that."""
    u, v = (tensor.detach() for tensor in leaves((4, 2), (3, 2)))
    proxies = rh.nn.Proxies(3, 2, manifold=space(2.0, learnable=True)).double()
    m = proxies.manifold
    proxies.weight.data = m.from_tangent(v).detach()
    (slope,) = torch.autograd.grad(proxies(m.from_tangent(u)).sum(), m.log_c)

    def total(log_step):
        moved = space(2 * math.exp(log_step))
        return -moved.pairwise(moved.from_tangent(u), moved.from_tangent(v)).sum().item() / proxies.temperature

    assert slope.item() == pytest.approx((total(1e-5) - total(-1e-5)) / 2e-5, rel=1e-6)


def test_the_sparse_product_and_the_gcnii_layers():
    adjacency = Inputs(torch.ones(6, 1, dtype=torch.float64), Edges(torch.randint(6, (2, 12)))).adjacency

    def layers(first, matrices):
        torch.manual_seed(1)  # the same dropout masks every time
        return FusedLayers.apply(first.exp(), matrices, adjacency, 0.2, 0.25, True)

    assert gradcheck(lambda dense: SparseProduct.apply(adjacency, dense, adjacency.values), leaves((6, 3)))
    assert gradcheck(layers, leaves((6, 3), (2, 3, 3)))


@pytest.mark.parametrize("name", [name for name in OPERATIONS if name != "centroid"])
@pytest.mark.parametrize("length", [0.0, 1.0])
def test_gradients_are_finite_at_the_origin_and_at_equal_points(space, dtype, name, length):
    module, v = Applied(space(learnable=True), OPERATIONS[name]), torch.full((3, 2), length, dtype=dtype)
    gradients = torch.autograd.grad(module(v.requires_grad_(), v).sum(), [v, module.m.log_c])
    assert all(gradient.isfinite().all() for gradient in gradients)


@pytest.mark.parametrize("length", [0.0, 1.0])
def test_the_centroids_gradients_are_finite_at_zero_weights(space, dtype, length):
    v, weights = torch.tensor([[length, 0], [length, 0], [0, 9]], dtype=dtype), torch.tensor([1, 0, 0], dtype=dtype)
    centre = space().centroid(space().from_tangent(v.requires_grad_()), weights.requires_grad_())
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(centre.sum(), [v, weights]))
