import pytest

import riemhbp as rh


@pytest.mark.parametrize(
    ("name", "counts"),
    [("nouns", (82_115, 743_241, 1)), ("verbs", (13_542, 35_079, 334)), ("mammals", (1_182, 6_542, 1))],
)
def test_wordnet_has_its_published_counts(name, counts):
    tree = rh.datasets.load_hierarchy(f"wordnet-{name}")
    assert (len(tree), len(tree.closure()), len(tree.roots)) == counts


def test_a_closure_is_downloaded_and_reduced(publish):
    publish("hierarchies/acm.tsv", b"c\tb\nc\ta\nb\ta\n")
    assert rh.datasets.load_hierarchy("ACM").edges.tolist() == [[1, 0], [2, 1]]


def test_mesh_is_derived_from_its_tree_numbers(publish):
    publish("upstream/mesh_rank.txt", b"<x/A01>\t0\n<x/A01.1>\t0.5\n<x/A01.1.7>\t1\n")
    tree = rh.datasets.load_hierarchy("mesh")
    assert (tree.names, tree.depth.tolist()) == (("A01", "A01.1", "A01.1.7"), [0, 1, 2])
