import math

import pytest
import torch

import riemhbp as rh
from tests.trees import random_links

TREE = rh.Hierarchy([(f"{group}{i}", group) for group in "abc" for i in range(3)] + [(group, "top") for group in "abc"])

pytestmark = pytest.mark.takes_turns


def build(model, dtype=torch.float64, **options):
    torch.manual_seed(0)
    return rh.nn.ProxyClassifier(6, 9, dim=10, manifold=model, c=2.0, hierarchy=TREE, **options).to(dtype)


def train(classifier, steps=15):
    x, optimizer = torch.randn(45, 6).to(classifier.proxies.weight.dtype), rh.nn.make_optimizer(classifier)
    for _ in range(steps):
        optimizer.zero_grad()
        classifier.loss(x, torch.arange(45) % 9).backward()
        optimizer.step()
    return classifier(x)


def test_proxies_start_beside_their_siblings_and_the_weight_holds_them(model, dtype):
    start, drift = build(model, dtype).proxies.weight, []
    space = start.manifold
    assert torch.equal(space.pairwise(start, start).fill_diagonal_(9).argmin(1) // 3, torch.arange(9) // 3)
    for weight in (0, 1, 100):
        train(classifier := build(model, dtype, hierarchy_weight=weight))
        drift.append(space.dist(classifier.proxies.weight, start).mean())
    assert drift[0] > drift[1] > drift[2]


def test_both_models_give_the_same_logits():
    torch.testing.assert_close(train(build("poincare")), train(build("lorentz")), atol=1e-8, rtol=0)


def test_an_inner_node_is_the_centroid_of_its_children(model):
    classifier = build(model, classes=["a0", "a1", "a", "b0", "b1", "b2", "c0", "c1", "c2"])
    weight, space = classifier.proxies.weight.detach(), classifier.manifold
    torch.testing.assert_close(weight[2], space.centroid(weight[:2]), atol=1e-6, rtol=0)
    train(classifier, 3)
    nodes = classifier.node_proxies()
    torch.testing.assert_close(nodes["a"], weight[2])
    torch.testing.assert_close(nodes["b"], space.centroid(weight[3:6]))
    torch.testing.assert_close(nodes["top"], nodes.centroid(["a", "b", "c"]))


def test_the_class_tree_recovers_the_groups(model):
    tree = build(model).proxies.class_tree(TREE.names[i] for i in range(13) if TREE.normalized_rank[i] == 1)
    groups = [
        {tree.names[low] for low, high in tree.closure() if high == node and tree.normalized_rank[low] == 1}
        for node in range(len(tree))
    ]
    assert all({f"{group}{i}" for i in range(3)} in groups for group in "abc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hierarchy": rh.Hierarchy(random_links(5))}, "name 9 nodes"),
        ({"hierarchy_weight": 1}, "there is no hierarchy"),
        ({"hierarchy": TREE, "dim": 1}, "dim with a hierarchy must be a whole number of at least 2"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(rh.InputError, match=message):
        rh.nn.ProxyClassifier(6, 9, **options)


def test_with_few_dimensions_the_pull_is_shared_between_anchors_and_relatives(model, dtype):
    classifier = rh.nn.ProxyClassifier(6, 9, head="linear", dim=3, manifold=model, hierarchy=TREE, hierarchy_weight=2)
    train(classifier.to(dtype), 3)
    space, proxies = classifier.manifold, classifier.proxies
    x, labels = torch.randn(9, 6, dtype=dtype), torch.arange(9)
    fade = {(i, j): math.exp(-(2 if i // 3 == j // 3 else 4) / 2) for i in range(9) for j in range(9) if i != j}
    together = sum(w * space.squared_lorentzian(*proxies.weight[[*pair]]) for pair, w in fade.items()) / sum(
        fade.values()
    )
    drift = space.squared_lorentzian(proxies.weight, space.from_tangent(proxies.anchors)).mean()
    expected = torch.nn.functional.cross_entropy(classifier.eval()(x), labels) + 2 * (drift / 3 + 2 * together / 3)
    torch.testing.assert_close(classifier.loss(x, labels), expected)
