import networkx as nx
import pytest
from hypothesis import given

import riemhbp as rh
from riemhbp.hierarchy import _hierarchy
from tests.trees import ANIMALS, dags

DIAMOND = [("d", "b"), ("d", "c"), ("b", "a"), ("c", "a")]


def named(tree, pairs):
    return {(tree.names[low], tree.names[high]) for low, high in pairs}


def test_a_diamond_has_five_pairs():
    tree = rh.Hierarchy(DIAMOND)
    assert (len(tree), len(tree.edges), len(tree.closure()), tree.roots) == (4, 4, 5, ("a",))


@given(dags)
def test_closure_depth_and_rank_match_networkx(links):
    tree, graph = rh.Hierarchy(links), nx.DiGraph(links)
    assert named(tree, tree.closure()) == set(nx.transitive_closure_dag(graph).edges)
    for name, depth, rank in zip(tree.names, tree.depth, tree.normalized_rank, strict=True):
        height = nx.dag_longest_path_length(graph.subgraph({name, *nx.ancestors(graph, name)}))
        assert depth == nx.shortest_path_length(graph, name, "n0")
        assert rank == pytest.approx(depth / (depth + height))


@given(dags)
def test_closed_pairs_give_the_direct_edges(links):
    graph = nx.DiGraph(links)
    tree = rh.Hierarchy(nx.transitive_closure_dag(graph).edges)
    assert named(tree, tree.edges) == set(nx.transitive_reduction(graph).edges)


def test_order_repeats_and_self_pairs_change_nothing():
    plain, messy = rh.Hierarchy(ANIMALS), rh.Hierarchy([("fish", "fish"), *ANIMALS[::-1], *ANIMALS])
    assert (messy.names, messy.edges.tolist()) == (plain.names, plain.edges.tolist())


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("x", "a"), ("a", "b"), ("b", "c"), ("c", "a")], r"own ancestor \(a -> b -> c -> a\)"),
        ([], "at least one link"),
        ([("a", "b", "c")], "Expected a .child, parent. pair"),
        ([("a", None)], "got None"),
        ([("a", float("nan"))], "got nan"),
        ("tree.csv", "use read_hierarchy"),
        ([(i + 1, i) for i in range(100_000)], "100,000 links deep.*limit of 50,000,000"),
    ],
    ids=range(7),
)
def test_bad_pairs_are_named(pairs, message):
    with pytest.raises(rh.InputError, match=message):
        rh.Hierarchy(pairs)


def test_the_limit_also_holds_for_a_wide_shallow_dag(monkeypatch):
    monkeypatch.setattr(_hierarchy, "MAX_PAIRS", 100)
    with pytest.raises(rh.InputError, match="limit of 100"):
        rh.Hierarchy([("hub", f"top{i}") for i in range(20)] + [(f"leaf{i}", "hub") for i in range(20)])
