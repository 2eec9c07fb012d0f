"""Finite differences against every gradient that is written by hand or holds a detached term."""

import pytest
import torch
from torch.autograd import gradcheck
from torch.func import functional_call

import riemhbp as rh
from riemhbp.graph._backbones._gcnii import FusedLayers
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._operators._sparse import SparseProduct
from riemhbp.manifolds._arithmetic import ArcLength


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


def test_the_implicit_bilinear_path(model):
    classifier = rh.nn.ProxyClassifier(3, 2, head="bilinear", manifold=model).double().eval()
    assert gradcheck(classifier, leaves((4, 3)))


def test_the_sparse_product_and_the_gcnii_layers():
    adjacency = Inputs(torch.ones(6, 1, dtype=torch.float64), torch.randint(6, (2, 12))).adjacency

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
