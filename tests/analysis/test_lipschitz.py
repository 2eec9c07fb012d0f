import pytest
import torch

import riemhbp as rh
from riemhbp.analysis import _lipschitz


@pytest.mark.parametrize("rows_at_once", [1, 79, 80])
def test_it_is_the_largest_ratio_and_skips_equal_inputs(space, dtype, rows_at_once, monkeypatch):
    monkeypatch.setattr(_lipschitz, "CHUNK", rows_at_once * 80)
    x = torch.randn(80, 3, dtype=dtype)
    x[1] = x[0]
    y = space().from_tangent(x.roll(1, 1) + (torch.arange(80) == 1)[:, None])
    flat = (x[:, None] - x).norm(dim=2)
    expected = (space().dist(y[:, None], y) / flat)[flat > 0].max().item()
    assert rh.analysis.lipschitz(x, y, manifold=space()) == pytest.approx(expected, rel=1e-5)


def test_a_linear_map_approaches_its_operator_norm():
    x, matrix = torch.randn(300, 2).double(), torch.randn(2, 5).double()
    assert rh.analysis.lipschitz(x, x @ matrix) == pytest.approx(torch.linalg.matrix_norm(matrix, 2).item(), rel=1e-4)


@pytest.mark.parametrize(("rows", "message"), [(3, "two different"), (4, "one output for each")])
def test_bad_input_is_named(rows, message):
    with pytest.raises(rh.InputError, match=message):
        rh.analysis.lipschitz(torch.ones(3, 2), torch.randn(rows, 2))
