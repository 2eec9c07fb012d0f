import itertools

import dendropy
import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh
from riemhbp.hierarchy._internal import class_distances, class_nodes, nearest_relatives, used_nodes
from tests.trees import dags

PETS = [("poodle", "dog"), ("beagle", "dog"), ("dog", "animal"), ("cat", "animal"), ("fern", "plant")]
CLASSES = ["poodle", "beagle", "cat", "fern"]


@st.composite
def scenes(draw):
    """A taxonomy on some nodes of a DAG and of a second tree, and each class's links up to each of its ancestors."""
    tree = rh.Hierarchy([*draw(dags), ("x", "y"), ("y", "z")])
    classes = draw(st.lists(st.sampled_from(tree.names), min_size=2, max_size=20, unique=True))
    graph = nx.DiGraph([(tree.names[child], tree.names[parent]) for child, parent in tree.edges])
    return rh.Taxonomy(tree, classes), [nx.shortest_path_length(graph, name) for name in classes]


@given(scenes(), st.integers(1, 8))
def test_distances_and_relatives_equal_brute_force(scene, count):
    taxonomy, paths = scene
    size = len(paths)
    related = np.full((size, size), np.inf)
    for (a, up_a), (b, up_b) in itertools.product(enumerate(paths), repeat=2):
        related[a, b] = min((up_a[node] + up_b[node] for node in up_a.keys() & up_b.keys()), default=np.inf)
    depths = np.array([up.get("n0", up.get("z")) for up in paths])
    expected = np.where(np.isinf(related), depths[:, None] + depths + 2, related)
    assert np.array_equal(taxonomy.distances, expected)
    assert np.array_equal(class_distances(taxonomy, *np.indices((size, size)).reshape(2, -1)), expected.ravel())

    np.fill_diagonal(related, np.inf)
    relatives, distances = nearest_relatives(taxonomy, count)
    padded = np.pad(related, [(0, 0), (0, count)], constant_values=np.inf)
    assert np.array_equal(distances, np.sort(padded)[:, :count])
    for row in range(size):
        found = np.isfinite(distances[row])
        assert len(set(relatives[row, found])) == found.sum()
        assert np.array_equal(related[row, relatives[row, found]], distances[row, found])


@given(scenes(), st.floats(0.05, 1), st.integers(0, 6))
def test_probabilities_and_decisions_equal_brute_force(scene, threshold, depth):
    taxonomy, paths = scene
    tree = taxonomy.tree
    shares = np.random.default_rng(0).dirichlet(np.full(len(paths), 0.5))
    sums = {node: sum(share for share, up in zip(shares, paths, strict=True) if node in up) for node in tree.names}
    assert taxonomy.node_probabilities([shares])[0] == pytest.approx(list(sums.values()))
    assert [tree.names[node] for node in class_nodes(taxonomy)] == list(taxonomy.classes)
    assert used_nodes(taxonomy).tolist() == [any(node in up for up in paths) for node in tree.names]

    downward = nx.DiGraph([(tree.names[parent], tree.names[child]) for child, parent in tree.edges])
    level = {node: number for number, nodes in enumerate(nx.topological_generations(downward)) for node in nodes}
    reaching = {node: (level[node], sums[node]) for node in sums if sums[node] >= threshold - 1e-6}
    assert reaching.get(taxonomy.deepest([shares], threshold)[0]) == pytest.approx(max(reaching.values(), default=None))

    depth_of = dict(zip(tree.names, tree.depth, strict=True))
    rivals = {node: sums[node] for node in sums if depth_of[node] == depth}
    rivals |= {name: share for name, share in zip(taxonomy.classes, shares, strict=True) if depth_of[name] < depth}
    assert rivals[taxonomy.at_depth([shares], depth)[0]] == pytest.approx(max(rivals.values()))


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16, torch.float32, torch.float64])
def test_probabilities_may_be_a_tensor_with_a_gradient(precision):
    rows = torch.tensor([[0.5, 0.5, 0, 0]], dtype=precision, requires_grad=True)
    assert rh.Taxonomy(rh.Hierarchy(PETS), CLASSES).deepest(rows).tolist() == ["dog"]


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
