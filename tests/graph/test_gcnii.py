import pytest
import torch
from torch_geometric.nn import GCN2Conv

from riemhbp.graph import Recipe
from riemhbp.graph._backbones import _gcnii
from riemhbp.graph._operators import _dropout
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._inputs import Inputs


@pytest.mark.parametrize("density", [0.05, 1.0])
@pytest.mark.parametrize("rate", [0.0, 0.5])
def test_the_tuned_path_equals_stock_layers_in_outputs_and_gradients(dtype, density, rate, monkeypatch):
    masks = []

    def record(like, rate, draw=_dropout.keep_mask):
        masks.append(draw(like, rate))
        return masks[-1]

    monkeypatch.setattr(_gcnii, "keep_mask", record)
    monkeypatch.setattr(_dropout, "keep_mask", record)
    x = torch.randn(40, 30, dtype=dtype) * (torch.rand(40, 30) < density)
    edges = torch.cat([torch.randint(38, (2, 120)), torch.tensor([[3, 5, 5], [3, 6, 6]])], 1)  # directed, loops, twins
    tuned = _gcnii.GCNII(30, Recipe(layers=5, hidden=8, alpha=0.2, theta=0.7, input_dropout=0, dropout=rate)).to(dtype)
    found = tuned(Inputs(x, Edges(edges)))

    def drop(h):
        return h * masks.pop(0) / (1 - rate) if rate else h

    layers = [GCN2Conv(8, alpha=0.2, theta=0.7, layer=index + 1).to(dtype) for index in range(5)]
    h = first = tuned.input(x).relu()
    for layer, weight in zip(layers, tuned.weights, strict=True):
        layer.weight1.data.copy_(weight)
        h = layer(drop(h), first, edges).relu()
    expected = drop(h)
    torch.testing.assert_close(found, expected)

    probe, shared = torch.randn_like(found), list(tuned.input.parameters())
    ours = torch.autograd.grad(found, [*shared, tuned.weights], probe)
    stock = torch.autograd.grad(expected, [*shared, *(layer.weight1 for layer in layers)], probe)
    torch.testing.assert_close(ours, (*stock[:2], torch.stack(stock[2:])))


@pytest.mark.parametrize("density", [0.05, 1.0])
def test_input_dropout_drops_at_its_rate_and_keeps_the_mean(density):
    x = (torch.rand(1000, 200) < density).float()
    dropped = Inputs(x, Edges(torch.zeros(2, 0, dtype=torch.long))).dropped_times(0.6)(torch.eye(200))
    assert (dropped.count_nonzero() / x.sum()).item() == pytest.approx(0.4, abs=0.02)
    assert dropped.sum().item() == pytest.approx(x.sum().item(), rel=0.04)
