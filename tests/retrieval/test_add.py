import pytest
import torch

import riemhbp as rh
from tests.trees import ANIMALS, random_links


@pytest.mark.parametrize("options", [{}, {"dim": 2}, {"c": 100}, {"method": "paper"}], ids=str)
def test_a_lion_under_cat(model, options):
    old = rh.embed(rh.Hierarchy(ANIMALS), manifold=model, **options)
    new = rh.add(old, [("lion", "cat")], labels={"lion": "Löwe"})
    assert torch.equal(new.points[:4], old.points)
    assert (len(old), new.nearest("Löwe")[0][0], new.hierarchy().depth.max()) == (4, "cat", 3)


def test_siblings_subtrees_and_second_parents_keep_retrieval_good(model):
    links = random_links(400)
    old = [link for link in links if int(link[0][1:]) < 300]
    new = [*(link for link in links if link not in old), *((f"twin {i}", "n7") for i in range(20)), ("twin 0", "n8")]
    scores = rh.evaluate(rh.add(rh.embed(rh.Hierarchy(old), manifold=model), new[::-1]))
    assert scores.map > 0.98
    assert scores.parent_nearest > 0.95


def test_a_long_chain_of_additions_stays_on_the_manifold(model):
    chain = [("0", "cat"), *((str(i + 1), str(i)) for i in range(40))]
    assert rh.evaluate(rh.add(rh.embed(rh.Hierarchy(ANIMALS), manifold=model), chain)).max_radius < 35


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("lion", "cta")], "Did you mean 'cat'"),
        ([("dog", "cat")], "already in"),
        ([("a", "b"), ("b", "a")], "own ancestor"),
        ([], "nothing to add"),
    ],
)
def test_bad_links_are_named(pairs, message):
    with pytest.raises(rh.InputError, match=message):
        rh.add(rh.embed(rh.Hierarchy(ANIMALS)), pairs)
