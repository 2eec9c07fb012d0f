import numpy as np
import pytest
import torch

import riemhbp as rh
from tests.trees import ANIMALS, random_links

pytestmark = pytest.mark.filterwarnings("error:MAP is only")


@pytest.mark.parametrize(("dim", "floor"), [(10, 0.999), (2, 0.98)])
def test_the_mammals(dim, floor):
    scores = rh.evaluate(rh.embed(rh.datasets.load_hierarchy("wordnet-mammals"), dim=dim))
    assert scores.map > floor
    assert scores.max_radius < 20


SHAPES = {
    "star": [(leaf, "hub") for leaf in range(50_000)],
    "pairs": [(f"child {i}", f"parent {i}") for i in range(1000)],
    "chain": [(i + 1, i) for i in range(199)],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_odd_shapes(shape):
    assert rh.evaluate(rh.embed(rh.Hierarchy(SHAPES[shape])), queries=2000).map >= 0.98


def test_a_hierarchy_that_does_not_fit_gets_a_warning_with_the_limit():
    generator = np.random.default_rng(0)
    links = [(child, parent) for child in range(3, 600) for parent in generator.choice(child, 3, replace=False)]
    with pytest.warns(UserWarning, match="several parents"):
        rh.embed(rh.Hierarchy(links))


def test_threads_give_the_same_points_every_time():
    tree = rh.Hierarchy(random_links(6500, second_parents=0.002))
    first, again = (rh.embed(tree, threads=4) for _ in range(2))
    assert torch.equal(first.points, again.points)
    assert rh.evaluate(first).map > 0.99


@pytest.mark.parametrize(
    "options", [{"distance": "geodesic"}, {"manifold": "euclidean"}, {"optimizer": "sgd"}, {"order_weight": 0.0}]
)
def test_the_papers_options_are_refused(options):
    with pytest.raises(rh.InputError, match="only the method 'paper'"):
        rh.embed(rh.Hierarchy(ANIMALS), **options)
