import itertools

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh


def brute_force(distances):
    """The definition, over all sets of four points that lie in one component."""
    quadruples = np.array(list(itertools.combinations(range(len(distances)), 4)), int).reshape(-1, 4)
    a, b, c, d = quadruples.T
    pairings = [distances[a, b] + distances[c, d], distances[a, c] + distances[b, d], distances[a, d] + distances[b, c]]
    sums = np.sort(pairings, axis=0)
    _, second, largest = sums[:, np.isfinite(sums[2])]
    return ((largest - second) / 2).max(initial=0)


def edges(graph):
    return torch.tensor(list(graph.edges)).T


@given(st.integers(2, 60), st.integers(0, 1000))
def test_a_tree_has_delta_zero(nodes, seed):
    tree = nx.random_labeled_tree(nodes, seed=seed)
    found = rh.analysis.graph_delta(edges(tree))
    assert (found.delta, found.exact, found.diameter) == (0, True, nx.diameter(tree))


def shaped(shape, nodes, seed):
    if shape == "chain":
        return nx.path_graph(nodes)
    if shape == "star":
        return nx.star_graph(nodes - 1)
    if shape == "forest":
        return nx.disjoint_union(nx.random_labeled_tree(nodes, seed=seed), nx.path_graph(2))
    if shape == "rings":
        return nx.disjoint_union(nx.cycle_graph(nodes), nx.cycle_graph(5))
    return nx.gnm_random_graph(nodes, 1 + seed % (2 * nodes), seed)


@pytest.mark.kernels
@given(
    shape=st.sampled_from(["chain", "star", "forest", "rings", "random"]),
    nodes=st.integers(2, 14) | st.sampled_from([32, 33]),  # paths are found from 32 nodes at a time
    seed=st.integers(0, 1000),
)
def test_small_graphs_equal_brute_force(shape, nodes, seed):
    graph = shaped(shape, nodes, seed)
    distances = nx.floyd_warshall_numpy(graph)
    found = rh.analysis.graph_delta(3 * edges(graph), seed=seed)  # the nodes' numbers may have gaps
    assert (found.delta, found.diameter) == (brute_force(distances), distances[np.isfinite(distances)].max())


@pytest.mark.kernels
@given(count=st.integers(1, 16), dim=st.integers(1, 40), size=st.integers(4, 16), seed=st.integers(0, 1000))
def test_each_sample_of_features_equals_brute_force(count, dim, size, seed):
    x = np.random.default_rng(seed).normal(size=(count, dim))
    distances = np.linalg.norm(x[:, None] - x, axis=2)
    generator = np.random.default_rng(seed)
    samples = [generator.permutation(count)[:size] for _ in range(3)]
    expected = max(brute_force(distances[sample][:, sample]) for sample in samples)
    found = rh.analysis.feature_delta(x, size=size, samples=3, seed=seed)
    assert (found.delta, found.exact) == (pytest.approx(expected, abs=1e-10), count <= size)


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
