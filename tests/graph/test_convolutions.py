import pytest
import torch

from riemhbp.graph import Recipe
from riemhbp.graph._backbones._convolutions import Convolutions
from riemhbp.graph._operators._inputs import Inputs


@pytest.mark.parametrize("backbone", ["gcn", "gat", "sage", "transformer"])
@pytest.mark.parametrize("density", [0.05, 1.0])
@pytest.mark.parametrize("nodes", [None, torch.tensor([6, 3, 39, 6])])
@pytest.mark.parametrize("skip", [False, True])
def test_they_equal_stock_layers_on_the_dropped_features(dtype, backbone, density, nodes, skip):
    x = torch.randn(40, 30, dtype=dtype) * (torch.rand(40, 30) < density)
    edges = torch.cat([torch.randint(38, (2, 80)), torch.tensor([[3, 5, 5], [3, 6, 6]])], 1)  # directed, loops, twins
    recipe = Recipe(backbone=backbone, layers=3, hidden=8, input_dropout=0.5, dropout=0, skip=skip)
    model, inputs = Convolutions(30, recipe).to(dtype), Inputs(x, edges)
    torch.manual_seed(1)
    found = model(inputs, nodes)
    torch.manual_seed(1)
    expected = inputs.dropped_times(0.5)(torch.eye(30, dtype=dtype))
    for index, layer in enumerate(model.layers):
        expected = (layer(expected, edges) + (model.skips[index](expected) if skip else 0)).relu()
    expected = expected if nodes is None else expected[nodes]
    torch.testing.assert_close(found, expected)
    probe, weights = torch.randn_like(found), list(model.parameters())
    gradients = (torch.autograd.grad(output, weights, probe) for output in (found, expected))
    torch.testing.assert_close(*gradients, **({"atol": 1e-4, "rtol": 1e-4} if dtype == torch.float32 else {}))
