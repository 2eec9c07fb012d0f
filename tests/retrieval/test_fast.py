import functools

import numpy as np
import pytest
import torch

import riemhbp as rh
from riemhbp.retrieval._trainers.fast import trainer
from tests.trees import ANIMALS, random_links

pytestmark = pytest.mark.filterwarnings("error:MAP is only")
load_hierarchy = functools.cache(rh.datasets.load_hierarchy)


@pytest.fixture
def small_shares(monkeypatch):
    """A small hierarchy gets as many workers as there are threads."""
    monkeypatch.setattr(trainer, "_NODES_PER_WORKER", 100)


@pytest.mark.kernels
@pytest.mark.usefixtures("small_shares")
@pytest.mark.parametrize(("dim", "threads", "floor"), [(2, 1, 0.98), (10, 1, 0.999), (20, 1, 0.999), (24, 2, 0.999)])
def test_the_mammals(dim, threads, floor):
    scores = rh.evaluate(rh.embed(load_hierarchy("wordnet-mammals"), dim=dim, threads=threads))
    assert scores.map > floor
    assert scores.max_radius < 20


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:MAP is only")
@pytest.mark.usefixtures("small_shares")
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("dim", [*range(2, 41), 50, 64, 100, 200, 300])
def test_the_mammals_in_every_dimension(dim, threads, record_property):
    scores = rh.evaluate(rh.embed(load_hierarchy("wordnet-mammals"), dim=dim, threads=threads))
    record_property("map", scores.map)
    assert scores.map >= (0.99 if dim >= 5 else 0.9)


@pytest.mark.slow
@pytest.mark.parametrize("dim", [10, 50])
def test_the_nouns(dim, record_property):
    scores = rh.evaluate(rh.embed(load_hierarchy("wordnet-nouns"), dim=dim, threads=2))
    record_property("map", scores.map)
    assert scores.map >= 0.999


@pytest.mark.slow
def test_a_thousand_dimensions():
    assert rh.evaluate(rh.embed(load_hierarchy("wordnet-mammals"), dim=1000)).map >= 0.99


SHAPES = {
    "star": [(leaf, "hub") for leaf in range(2000)],
    "large star": [(leaf, "hub") for leaf in range(50_000)],
    "pairs": [(f"child {i}", f"parent {i}") for i in range(1000)],
    "chain": [(i + 1, i) for i in range(199)],
}


@pytest.mark.parametrize("shape", ["star", pytest.param("large star", marks=pytest.mark.slow), "pairs", "chain"])
def test_odd_shapes(shape):
    assert rh.evaluate(rh.embed(rh.Hierarchy(SHAPES[shape])), queries=2000).map >= 0.98


def test_a_hierarchy_that_does_not_fit_gets_a_warning_with_the_limit():
    generator = np.random.default_rng(0)
    links = [(child, parent) for child in range(3, 600) for parent in generator.choice(child, 3, replace=False)]
    with pytest.warns(UserWarning, match="several parents") as caught:
        rh.embed(rh.Hierarchy(links))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("links", "epochs", "cause"),
    [
        (ANIMALS, 399, "399 epochs may be too few"),
        (SHAPES["chain"][:101], 400, "is 101 links deep"),
        (ANIMALS, 400, "10 dimensions leave little room"),
    ],
)
def test_the_warning_names_the_likeliest_cause(links, epochs, cause, monkeypatch):
    monkeypatch.setattr(trainer, "sampled_map", lambda *_: 0.97)
    with pytest.warns(UserWarning, match=f"MAP is only about 0.97: .*{cause}"):
        rh.embed(rh.Hierarchy(links), epochs=epochs)


@pytest.mark.kernels
@pytest.mark.usefixtures("small_shares")
def test_threads_give_the_same_points_every_time():
    tree = rh.Hierarchy(random_links(1500, second_parents=0.002))
    first = rh.embed(tree, threads=4)
    assert torch.equal(first.points, rh.embed(tree, threads=4).points)
    assert rh.evaluate(first).map > 0.99


@pytest.mark.parametrize(
    "options",
    [
        {"distance": "geodesic"},
        {"manifold": "euclidean"},
        {"optimizer": "sgd"},
        {"lr": 0.1},
        {"batch_size": 256},
        {"negatives": 50},
        {"order_weight": 0.0},
        {"dtype": torch.float64},
        {"device": "cpu"},
        {"checkpoint": "run.pt"},
        {"resume": True},
    ],
)
def test_the_papers_options_are_refused(options):
    with pytest.raises(rh.InputError, match="only the method 'paper'"):
        rh.embed(rh.Hierarchy(ANIMALS), **options)


def test_a_dimension_that_would_not_compile_is_refused():
    with pytest.raises(rh.InputError, match="at most 4,096 for the fast method, got 4,097"):
        rh.embed(rh.Hierarchy(ANIMALS), dim=4097)


def test_more_ancestors_than_a_row_can_number_are_refused():
    with pytest.raises(rh.InputError, match=r"65,536 ancestors.*names the child first"):
        rh.embed(rh.Hierarchy([("hub", leaf) for leaf in range(2**16)]))
