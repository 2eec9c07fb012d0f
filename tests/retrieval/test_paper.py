from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
import torch

import riemhbp as rh
from riemhbp.retrieval._trainers.paper.sampling import batches
from tests.trees import random_links

LINKS = random_links(30, second_parents=0.1)


def scores(**options):
    return rh.evaluate(rh.embed(rh.Hierarchy(LINKS), method="paper", epochs=100, batch_size=64, **options))


@pytest.mark.parametrize("optimizer", ["sgd", "radam"])
@pytest.mark.parametrize("distance", ["squared_lorentzian", "geodesic"])
def test_every_optimiser_and_distance_learns(model, dtype, optimizer, distance):
    assert scores(manifold=model, dtype=dtype, optimizer=optimizer, distance=distance).map > 0.8


def test_euclidean_space_learns():
    assert scores(manifold="euclidean").map > 0.95


def test_the_hinge_orders_the_norms():
    assert scores(order_weight=1.0).spearman > scores().spearman


def test_negatives_are_exactly_the_non_ancestors():
    tree, graph, drawn = rh.Hierarchy(LINKS), nx.DiGraph(LINKS), defaultdict(set)
    rows = torch.cat(list(batches(tree, 256, 500, np.random.default_rng(0))))
    assert sorted(rows[:, :2].tolist()) == tree.closure().tolist()
    for query, _, *negatives in rows.tolist():
        drawn[tree.names[query]].update(tree.names[node] for node in negatives)
    assert drawn == {name: set(tree.names) - nx.descendants(graph, name) - {name} for name in tree.names[1:]}


@pytest.mark.parametrize("optimizer", ["sgd", "radam"])
def test_divergence_is_an_error(model, optimizer):
    with pytest.raises(rh.DivergenceError, match="Lower lr"):
        scores(manifold=model, optimizer=optimizer, lr=1e4)
