"""What both trainers promise."""

from functools import partial

import pytest
import torch

import riemhbp as rh
from tests.trees import ANIMALS, brute_scores, random_links

LINKS = random_links(60, second_parents=0.05)


@pytest.fixture(params=["fast", "paper"])
def embed(request):
    return partial(rh.embed, method=request.param)


def test_ancestors_come_first_and_saving_keeps_that(embed, model, tmp_path):
    tree = rh.Hierarchy(LINKS, labels={"n0": "top"})
    embed(tree, manifold=model, c=2.0).save(tmp_path / "e.npz")
    loaded = rh.Embedding.load(tmp_path / "e.npz")
    points, m = loaded.points, loaded.manifold
    assert brute_scores(LINKS, loaded.names, m.pairwise(points, points))[1] > 0.95
    assert (m.c, m.to_tangent(loaded["top"]).shape, loaded.edges.tolist()) == (2, (10,), tree.edges.tolist())


@pytest.mark.parametrize("links", [ANIMALS, [("b", "a")]], ids=["tiny", "one edge"])
def test_tiny_input_trains_with_defaults(embed, links):
    assert rh.evaluate(embed(rh.Hierarchy(links))).map == 1


def test_the_seed_fixes_the_file_and_global_state_is_kept(embed, tmp_path):
    state = torch.get_rng_state().tolist(), torch.get_num_threads()
    for index, seed in enumerate([1, 1, 2]):
        embed(rh.Hierarchy(ANIMALS), seed=seed, threads=3).save(tmp_path / str(index))
    first, again, other = ((tmp_path / str(index)).read_bytes() for index in range(3))
    assert first == again != other
    assert state == (torch.get_rng_state().tolist(), torch.get_num_threads())


@pytest.mark.filterwarnings("ignore:MAP is only")
def test_both_models_hold_the_same_points(embed):
    ball, sheet = (embed(rh.Hierarchy(LINKS), manifold=name, c=4, epochs=20) for name in ("poincare", "lorentz"))
    torch.testing.assert_close(ball.points, sheet.manifold.to_ball(sheet.points))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"dim": 1}, "at least 2"), ({"epochs": 0}, "epochs"), ({"seed": -1}, "seed"), ({"distance": "l1"}, "'l1'")],
)
def test_bad_options_are_named(embed, options, message):
    with pytest.raises(rh.InputError, match=message):
        embed(rh.Hierarchy(ANIMALS), **options)
