"""Levels, depths, heights and the closure, against networkx."""

import itertools
import tracemalloc
from unittest import mock

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import riemhbp as rh
from riemhbp.hierarchy import _closure, _hierarchy, _traversal
from riemhbp.hierarchy._internal import CycleError, structure


@st.composite
def shapes(draw):
    """Chains, stars, trees, forests and DAGs from sparse to dense, numbered in any order."""
    node_count = draw(st.integers(2, 50))
    reach = draw(st.sampled_from([1, 2, 5, 50]))  # how many of the nodes just before it a node may hang from
    inner_count = draw(st.sampled_from([1, 4, 50]))  # later nodes are leaves
    parent_counts = draw(st.sampled_from([[1], [0, 1, 1], [1, 1, 2], [0, 1, 3], [10]]))
    generator = np.random.default_rng(draw(st.integers(0, 10**6)))
    names = generator.permutation(node_count).astype(str).tolist()
    graph = nx.DiGraph([(names[1], names[0])])
    for child in range(2, node_count):
        candidates = names[: min(child, inner_count)][-reach:]
        for parent in generator.choice(candidates, generator.choice(parent_counts)).tolist():
            graph.add_edge(names[child], parent)
    return graph


def named(tree, pairs):
    return [(tree.names[child], tree.names[parent]) for child, parent in pairs.tolist()]


def longest_paths(graph):
    """Each node's longest path from one that no edge leads to."""
    return {node: length for length, nodes in enumerate(nx.topological_generations(graph)) for node in nodes}


@pytest.mark.parametrize("pairs_in_block", [1, 20, _closure._PAIRS_IN_BLOCK])
@pytest.mark.parametrize("dense_keys", [0, _closure._DENSE_KEYS, 10**6], ids=["sorted", "either", "marked"])
@given(graph=shapes(), closed=st.booleans(), wide_level=st.sampled_from([1, 3, 100]))
def test_the_structure_equals_networkxs(graph, closed, wide_level, pairs_in_block, dense_keys):
    closure = nx.transitive_closure_dag(graph)
    given_pairs = closure.edges if closed else graph.edges
    with (
        mock.patch.multiple(_closure, _PAIRS_IN_BLOCK=pairs_in_block, _DENSE_KEYS=dense_keys),
        mock.patch.object(_traversal, "_WIDE_LEVEL", wide_level),
    ):
        tree = rh.Hierarchy(given_pairs)

    direct = nx.transitive_reduction(graph) if len(given_pairs) == len(closure.edges) else graph
    assert named(tree, tree.edges) == sorted(direct.edges)
    assert structure(tree).pair_count == len(closure.edges)
    assert named(tree, tree.closure()) == sorted(closure.edges)

    roots = sorted(node for node in direct if direct.out_degree(node) == 0)
    depth = nx.multi_source_dijkstra_path_length(direct.reverse(), roots)
    height = longest_paths(direct)
    assert list(tree.roots) == roots
    assert dict(zip(tree.names, tree.depth, strict=True)) == depth
    assert dict(zip(tree.names, structure(tree).level, strict=True)) == longest_paths(direct.reverse())
    assert tree.normalized_rank.tolist() == [depth[name] / (depth[name] + height[name]) for name in tree.names]


@given(shapes(), st.data())
def test_a_reported_cycle_is_one(graph, data):
    low, high = data.draw(st.sampled_from(sorted(nx.transitive_closure_dag(graph).edges)))
    graph.add_edge(high, low)
    with pytest.raises(CycleError) as caught:
        rh.Hierarchy(graph.edges)
    path = caught.value.path
    assert path[0] == path[-1]
    assert len(set(path)) == len(path) - 1 >= 2
    assert all(graph.has_edge(*link) for link in itertools.pairwise(path))


@given(shapes())
def test_the_limit_on_pairs_is_exact(graph):
    pair_count = len(nx.transitive_closure_dag(graph).edges)
    assume(pair_count > 1)
    with mock.patch.object(_hierarchy, "MAX_PAIRS", pair_count):
        assert len(rh.Hierarchy(graph.edges).closure()) == pair_count
    with mock.patch.object(_hierarchy, "MAX_PAIRS", pair_count - 1), pytest.raises(rh.InputError, match="limit of"):
        rh.Hierarchy(graph.edges)


@pytest.mark.parametrize(
    "pairs",
    [
        [(node + 1, node) for node in range(5000)],
        [("hub", f"top{i}") for i in range(3000)] + [(f"leaf{i}", "hub") for i in range(3000)],
    ],
    ids=["deep", "wide"],
)
def test_too_many_pairs_are_refused_before_they_are_listed(pairs, monkeypatch):
    """Each input has over 9 million pairs, which would take 36 MB as bare int32 numbers."""
    monkeypatch.setattr(_hierarchy, "MAX_PAIRS", 100_000)
    tracemalloc.start()
    try:
        with pytest.raises(rh.InputError, match="limit of 100,000"):
            rh.Hierarchy(pairs)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20e6
