import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh


def brute_force(distances):
    best = 0
    for a, b, c, d in itertools.combinations(range(len(distances)), 4):
        sums = sorted(distances[i, j] + distances[k, m] for i, j, k, m in [(a, b, c, d), (a, c, b, d), (a, d, b, c)])
        best = max(best, (sums[2] - sums[1]) / 2) if sums[2] < np.inf else best
    return best


def edges(graph):
    return torch.tensor(list(graph.edges)).T


@given(st.integers(2, 60), st.integers(0, 1000))
def test_a_tree_has_delta_zero(nodes, seed):
    tree = nx.random_labeled_tree(nodes, seed=seed)
    found = rh.analysis.graph_delta(edges(tree))
    assert (found.delta, found.exact, found.diameter) == (0, True, nx.diameter(tree))


@given(st.integers(5, 14), st.integers(1, 20), st.integers(0, 1000))
def test_small_graphs_equal_brute_force(nodes, links, seed):
    graph = nx.gnm_random_graph(nodes, links, seed)
    assert rh.analysis.graph_delta(edges(graph)).delta == brute_force(nx.floyd_warshall_numpy(graph))


def test_features_equal_brute_force(space, dtype):
    x = 3 * torch.randn(14, 3, dtype=dtype)
    assert rh.analysis.feature_delta(x.numpy()).delta == pytest.approx(brute_force(torch.cdist(x, x).numpy()), 1e-5)
    points = space().from_tangent(x)
    expected = brute_force(space().dist(points[:, None], points).numpy())
    assert np.log(2) > rh.analysis.feature_delta(points, manifold=space()).delta == pytest.approx(expected, 1e-5)


def test_a_large_input_is_sampled_and_says_so():
    found = rh.analysis.graph_delta(edges(nx.cycle_graph(400)), size=60)
    assert not found.exact
    assert 95 < found.delta <= 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rh.analysis.graph_delta(torch.zeros(3, 2, dtype=torch.long)), r"shape \(2, edges\)"),
        (lambda: rh.analysis.feature_delta(torch.full((5, 2), torch.nan)), "must be finite"),
        (lambda: rh.analysis.feature_delta(torch.zeros(5, 2), size=10**6), "at most"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rh.InputError, match=message):
        call()
