import itertools

import dendropy
import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import riemhbp as rh
from tests.trees import dags

PETS = [("poodle", "dog"), ("beagle", "dog"), ("dog", "animal"), ("cat", "animal"), ("fern", "plant")]
CLASSES = ["poodle", "beagle", "cat", "fern"]


@given(dags)
def test_distances_and_node_probabilities_equal_brute_force(links):
    tree = rh.Hierarchy(links)
    graph = nx.DiGraph([(tree.names[child], tree.names[parent]) for child, parent in tree.edges])
    classes = tree.names[:: -2 if len(tree) > 3 else -1]
    taxonomy, up = rh.Taxonomy(tree, classes), [nx.shortest_path_length(graph, name) for name in classes]
    expected = [min(a[node] + b[node] for node in a.keys() & b.keys()) for a, b in itertools.product(up, up)]
    assert taxonomy.distances.flatten().tolist() == expected
    shares = np.random.default_rng(0).dirichlet(np.ones(len(classes)))
    sums = [sum(share for share, way in zip(shares, up, strict=True) if node in way) for node in taxonomy.tree.names]
    assert taxonomy.node_probabilities([shares])[0] == pytest.approx(sums)


def test_the_decisions():
    taxonomy = rh.Taxonomy(rh.Hierarchy(PETS), CLASSES)
    rows = [[0.95, 0.05, 0, 0], [0.5, 0.45, 0.05, 0], [0.31, 0.3, 0.39, 0], [0.3, 0, 0, 0.7]]
    assert taxonomy.deepest(rows, 0.9).tolist() == ["poodle", "dog", "animal", None]
    assert taxonomy.nearest(rows).tolist() == ["poodle", "poodle", "poodle", "fern"]
    assert taxonomy.at_depth(rows, 1).tolist() == ["dog", "dog", "dog", "fern"]
    assert taxonomy.at_depth(rows, 2).tolist() == ["poodle", "poodle", "cat", "fern"]
    assert taxonomy.distances[0].tolist() == [0, 2, 3, 5]


def test_a_root_can_be_a_class_and_answers_use_clear_labels():
    tree = rh.Hierarchy([(2, 1), (3, 1), (5, 4)], labels={"1": "Tools", "2": "Saws"})
    taxonomy = rh.Taxonomy(tree, ["Saws", 3, 4])
    assert taxonomy.deepest([[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]]).tolist() == ["Tools", 3, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: rh.Taxonomy(tree, ["cat", "begle"]), "'begle' is not in the hierarchy. Did you mean 'beagle'"),
        (lambda tree: rh.Taxonomy(tree, ["cat", "cat"]), "its own node"),
        (lambda tree: rh.Taxonomy(tree, CLASSES).deepest([[3, -1, 0, 0]]), "softmax"),
        (lambda tree: rh.Taxonomy(tree, CLASSES).deepest([[1, 0, 0, 0]], 90), "at most 1"),
        (lambda tree: tree.to_newick(), "several roots"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rh.InputError, match=message):
        call(rh.Hierarchy(PETS))


def test_newick_keeps_odd_names():
    links = [("it's", "a (b)"), ("x_1, y", "a (b)"), ("a (b)", "top;")]
    parsed = dendropy.Tree.get(data=rh.Hierarchy(links).to_newick(), schema="newick", suppress_leaf_node_taxa=True)
    assert {(node.label, node.parent_node.label) for node in parsed if node.parent_node} == set(links)


def test_pairs_and_relatives_agree_with_the_matrix():
    generator = np.random.default_rng(0)
    links = [(f"n{i}", f"n{parent}") for i in range(1, 80) for parent in generator.integers(i, size=1 + (i % 7 == 0))]
    taxonomy = rh.Taxonomy(rh.Hierarchy([*links, ("x", "y")]), [*(f"n{i}" for i in range(5, 80)), "x"])
    first, second = np.indices((76, 76)).reshape(2, -1)
    assert np.array_equal(taxonomy._between(first, second), taxonomy.distances.ravel())
    which, far = taxonomy._relatives(6)
    assert np.array_equal(far[:-1], np.sort(taxonomy.distances[:-1, :-1])[:, 1:7])
    assert np.array_equal(far[:-1], np.take_along_axis(taxonomy.distances, which, 1)[:-1])
    assert np.isinf(far[-1]).all()
