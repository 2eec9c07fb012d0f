import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh
from tests.trees import ANIMALS

DIAMOND = [("d", "b"), ("d", "c"), ("b", "a"), ("c", "a")]


def test_a_diamond_has_five_pairs():
    tree = rh.Hierarchy(DIAMOND)
    assert (len(tree), len(tree.edges), len(tree.closure()), tree.roots) == (4, 4, 5, ("a",))


def test_order_repeats_and_self_pairs_change_nothing():
    plain, messy = rh.Hierarchy(ANIMALS), rh.Hierarchy([("fish", "fish"), *ANIMALS[::-1], *ANIMALS])
    assert (messy.names, messy.edges.tolist()) == (plain.names, plain.edges.tolist())


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("x", "a"), ("a", "b"), ("b", "c"), ("c", "a")], r"own ancestor \(a -> b -> c -> a\)"),
        ([(i, (i + 1) % 20) for i in range(20)], r"\(0 -> 1 .* 7 -> \(11 more\) -> 19 -> 0\)"),
        ([], "at least one link"),
        ([("a", "b", "c")], "Expected a .child, parent. pair"),
        ([("a", None)], "got None"),
        ([("a", float("nan"))], "got nan"),
        ("tree.csv", "use read_hierarchy"),
        ([(i + 1, i) for i in range(20_000)], "20,000 links deep.*limit of 100,000,000"),
    ],
    ids=range(8),
)
def test_bad_pairs_are_named(pairs, message):
    with pytest.raises(rh.InputError, match=message):
        rh.Hierarchy(pairs)


@pytest.mark.parametrize("key", [1, "1", np.int64(1)])
@pytest.mark.parametrize("pair", [(1, 2), ("1", "2")])
def test_a_whole_number_gets_its_label(pair, key):
    assert rh.Hierarchy([pair], labels={key: "one"}).labels == ("one", "2")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({1: "one", "1": "uno"}, "'1' is given two labels, 'one' and 'uno'"),
        ({1.5: "one"}, "text or a whole number, got 1.5"),
        (["one", "two"], "must be a dictionary"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(rh.InputError, match=message):
        rh.Hierarchy([(1, 2)], labels=labels)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))), st.sampled_from([(1, 0), (0, -1), (10**12, 0)]))
def test_an_array_of_integers_is_read_as_their_texts(pairs, last):
    upward = [(max(pair), min(pair)) for pair in [*pairs, last]]
    from_array = rh.Hierarchy(np.array(upward))
    from_texts = rh.Hierarchy([(str(child), str(parent)) for child, parent in upward])
    assert (from_array.names, from_array.edges.tolist()) == (from_texts.names, from_texts.edges.tolist())


def test_definitions_lie_beside_the_names():
    assert rh.Hierarchy([(1, 2), (3, 2)], definitions={3: "three"}).definitions == ("", "", "three")
    assert rh.Hierarchy(ANIMALS).definitions == ("",) * 4


def test_lengths_lie_beside_the_edges_and_go_into_newick():
    lengths = {("mammal", "animal"): 2, ("dog", "mammal"): 0.0, ("cat", "mammal"): np.float64(1e-7)}
    tree = rh.Hierarchy(ANIMALS, lengths=lengths)
    assert tree.lengths.tolist() == [1e-7, 0, 2]
    assert not tree.lengths.flags.writeable
    assert tree.to_newick() == "(('cat':1e-07,'dog':0.0)'mammal':2.0)'animal';"
    assert rh.Hierarchy(ANIMALS).lengths is None


@pytest.mark.parametrize("implied", [{}, {("c", "a"): 3}])
def test_closed_pairs_need_only_the_lengths_of_their_direct_links(implied):
    tree = rh.Hierarchy([("c", "a"), ("c", "b"), ("b", "a")], lengths={("c", "b"): 2, ("b", "a"): 1, **implied})
    assert tree.lengths.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lengths": {(1, 2): 1}}, r"1 of 2 links have no length, such as \('3', '2'\)"),
        ({"lengths": {(1, 2): 1, (3, 2): -0.5}}, "0 or more, got -0.5"),
        ({"lengths": {(1, 2): 1, (3, 2): float("nan")}}, "got nan"),
        ({"lengths": {(1, 2): 1, (2, 3): 1}}, r"\('2', '3'\), which is not among"),
        ({"lengths": {(1, 2): 1, ("1", "2"): 2}}, "two lengths"),
        ({"lengths": [1.0, 2.0]}, "must be a dictionary"),
        ({"definitions": {1: float("nan")}}, "must be text, got nan"),
        ({"definitions": ["one"]}, "must be a dictionary"),
        ({"nodes": "garden"}, "must be a list"),
        ({"nodes": [None]}, "got None"),
    ],
)
def test_bad_lengths_definitions_and_nodes_are_named(options, message):
    with pytest.raises(rh.InputError, match=message):
        rh.Hierarchy([(1, 2), (3, 2)], **options)


def test_a_pickle_from_before_definitions_and_lengths_has_none():
    tree = rh.Hierarchy(ANIMALS, definitions={"cat": "purrs"}, lengths=dict.fromkeys(ANIMALS, 1))
    del tree.definitions, tree.lengths
    assert (tree.definitions, tree.lengths) == (("",) * 4, None)
