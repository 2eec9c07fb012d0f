import numpy as np
import pytest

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
        ([(i + 1, i) for i in range(20_000)], "20,000 links deep.*limit of 50,000,000"),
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
