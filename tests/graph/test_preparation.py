from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import StandardScaler, normalize

from riemhbp.graph._data import _preparation
from riemhbp.graph._data._preparation import Preparation
from tests.graph.strategies import awkward_graphs


@pytest.mark.parametrize(("kind", "norm"), [("rows", "l1"), ("unit", "l2")])
def test_rows_are_scaled_as_by_scikit_learn(kind, norm, dtype):
    x = torch.tensor([[3, -4, 0], [0, 0, 0], [1e-6, 0, 2e-6]], dtype=dtype)
    prepared = Preparation(kind, x)(x, torch.zeros(3))
    torch.testing.assert_close(prepared, torch.from_numpy(normalize(x.numpy(), norm=norm)))


@given(data=awkward_graphs(), entries_at_once=st.sampled_from([30, 2**22]))
def test_standard_features_are_scores_then_ramps_then_degrees(data, entries_at_once):
    nodes, width = data.x.shape
    degrees = data.edge_index[1].bincount(minlength=nodes)
    with mock.patch.object(_preparation, "_ENTRIES_AT_ONCE", entries_at_once):
        preparation = Preparation("standard", data.x)
    prepared = preparation(data.x, degrees).numpy()
    ramps = min(32, 256 // width)
    assert prepared.shape == (nodes, preparation.out_features) == (nodes, width + ramps * width + 6)
    np.testing.assert_allclose(prepared[:, :width], StandardScaler().fit_transform(data.x.numpy()), atol=1e-9)
    np.testing.assert_array_equal(prepared[:, -6:], np.eye(6)[degrees.clamp_max(5).numpy()])
    assert (np.abs(prepared[:, width:-6]) <= 0.5).all()


def test_ramps_rise_between_quantiles_and_are_steps_where_those_are_equal():
    x = torch.stack([torch.arange(33.0).square(), torch.zeros(33)], 1)
    prepared = Preparation("standard", x)(torch.tensor([[6.0, 0.0], [-1.0, 2.0]]), torch.tensor([0, 0]))
    ramps = prepared[:, 2:-6].view(2, 32, 2) + 0.5
    assert ramps[0, :, 0].tolist() == pytest.approx([1, 1, (6 - 4) / (9 - 4)] + [0] * 29)
    assert ramps[1, :, 0].tolist() == [0] * 32
    assert ramps[:, :, 1].tolist() == [[0] * 32, [1] * 32]


@pytest.mark.parametrize(("kind", "expected"), [("unit", [0.6, 0.8]), ("rows", [3 / 7, 4 / 7])])
def test_a_row_whose_norm_overflows_is_still_scaled(kind, expected):
    x = torch.tensor([[3, 4], [3e20, 4e20], [2.4e38, 3.2e38], [0, 0]])
    torch.testing.assert_close(Preparation(kind, x)(x, torch.zeros(4)), torch.tensor([expected] * 3 + [[0, 0]]))
