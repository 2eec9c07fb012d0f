import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from scipy.stats import spearmanr
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

import riemhbp as rh
from riemhbp.retrieval._scores import draw_splits
from tests.trees import ANIMALS, brute_scores, dags, random_links


def scattered(tree, m, spread=1.0):
    return rh.Embedding(tree.names, m.from_tangent(spread * torch.randn(len(tree), 3).double()), m, edges=tree.edges)


def test_two_pairs_on_one_axis_score_perfectly(space):
    points = space().from_ball(torch.tensor([[0.5, 0], [0.4, 0], [-0.5, 0], [-0.4, 0]]))
    scores = rh.evaluate(rh.Embedding("apbq", points, space()), rh.Hierarchy([("a", "p"), ("b", "q")]))
    assert (scores.mean_rank, scores.map, scores.parent_nearest, scores.spearman) == (1, 1, 1, pytest.approx(1))


def test_identical_points_get_the_worst_ranks(space):
    tree = rh.Hierarchy(ANIMALS)
    scores = rh.evaluate(rh.Embedding(tree.names, space().from_tangent(torch.ones(4, 2)), space()), tree)
    assert scores.mean_rank == pytest.approx((4 * 2 + 3) / 5)
    assert scores.map == pytest.approx((2 * (1 / 2 + 2 / 3) / 2 + 1 / 3) / 3)
    assert scores.spearman is None


@pytest.mark.parametrize("flat", [False, True])
@given(links=dags)
def test_scores_equal_brute_force(space, flat, links):
    tree, m = rh.Hierarchy(links), rh.Euclidean() if flat else space(2.0)
    embedding = scattered(tree, m, 3)
    scores, points = rh.evaluate(embedding, tree), embedding.points
    direct = [(tree.names[child], tree.names[parent]) for child, parent in tree.edges]
    expected = brute_scores(direct, tree.names, m.dist(points[:, None], points[None]))
    assert (scores.mean_rank, scores.map, scores.parent_nearest) == pytest.approx(expected)
    assert scores.spearman == pytest.approx(spearmanr(m.to_ball(points).norm(dim=1), tree.normalized_rank).statistic)


def test_subtree_f1_equals_scikit_learn_and_threads_change_nothing(space):
    links = random_links(700)
    tree = rh.Hierarchy(links)
    embedding = scattered(tree, space())
    distances = space().pairwise(embedding.points, embedding.points).numpy()
    positive, expected = np.isin(tree.names, ["n1", *nx.ancestors(nx.DiGraph(links), "n1")]), []
    for test in draw_splits(positive, 0):
        nearest = KNeighborsClassifier(1, metric="precomputed").fit(distances[~test][:, ~test], positive[~test])
        expected.append(f1_score(positive[test], nearest.predict(distances[test][:, ~test])))
    scores = rh.evaluate(embedding, subtrees=["n1"], threads=3)
    assert 0 < scores.subtree_f1["n1"] == pytest.approx(np.mean(expected))
    assert scores == rh.evaluate(embedding, subtrees=["n1"], threads=1)
    assert scores.map == pytest.approx(brute_scores(links, tree.names, distances)[1])


def test_another_hierarchy_is_refused():
    embedding = scattered(rh.Hierarchy(ANIMALS), rh.Lorentz())
    with pytest.raises(rh.InputError, match="embedding lacks, such as 'lion'"):
        rh.evaluate(embedding, rh.Hierarchy([*ANIMALS, ("lion", "cat")]))
