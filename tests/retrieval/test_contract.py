"""What every trainer promises."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch

import riemhbp as rh
from riemhbp._parts import TRAINERS
from riemhbp._runtime.compiling import NOTICE, report_compilation
from riemhbp.embedding._internal import method_of
from riemhbp.retrieval import _embed
from riemhbp.retrieval._trainers import memory
from riemhbp.retrieval._trainers.interface import Trainer
from tests.trees import ANIMALS, brute_scores, random_links

LINKS = random_links(60, second_parents=0.05)
ignore_low_map = pytest.mark.filterwarnings("ignore:MAP is only")


@pytest.fixture(params=list(TRAINERS))
def method(request):
    return request.param


@pytest.fixture
def embed(method):
    return partial(rh.embed, method=method)


@pytest.mark.takes_turns
def test_ancestors_come_first_and_saving_keeps_that(embed, method, model, tmp_path):
    tree = rh.Hierarchy(LINKS, labels={"n0": "top"})
    embed(tree, manifold=model, c=2.0).save(tmp_path / "e.npz")
    loaded = rh.Embedding.load(tmp_path / "e.npz")
    distances = loaded.manifold.pairwise(loaded.points, loaded.points)
    assert brute_scores(LINKS, loaded.names, distances)[1] > 0.95
    assert loaded.manifold.c == 2
    assert loaded.manifold.to_tangent(loaded["top"]).shape == (10,)
    assert loaded.edges.tolist() == tree.edges.tolist()
    assert method_of(loaded) == method


@pytest.mark.parametrize("links", [ANIMALS, [("b", "a")]], ids=["tiny", "one edge"])
def test_tiny_input_trains_with_defaults(embed, links):
    assert rh.evaluate(embed(rh.Hierarchy(links))).map == 1


@ignore_low_map
def test_the_seed_fixes_the_file_and_global_state_is_kept(embed, tmp_path):
    state = torch.get_rng_state().tolist(), torch.get_num_threads()
    files = []
    for seed in (1, 1, 2):
        embed(rh.Hierarchy(ANIMALS), seed=seed, threads=3, epochs=10).save(tmp_path / "e.npz")
        files.append((tmp_path / "e.npz").read_bytes())
    assert files[0] == files[1] != files[2]
    assert state == (torch.get_rng_state().tolist(), torch.get_num_threads())


@ignore_low_map
def test_both_models_hold_the_same_points(embed):
    ball = embed(rh.Hierarchy(LINKS), manifold="poincare", c=4, epochs=20)
    sheet = embed(rh.Hierarchy(LINKS), manifold="lorentz", c=4, epochs=20)
    torch.testing.assert_close(ball.points, sheet.manifold.to_ball(sheet.points))


@ignore_low_map
def test_numpy_integers_give_the_same_points(embed):
    options = {"dim": 5, "epochs": 3, "seed": 1, "threads": 2}
    as_numpy = {name: np.int32(value) for name, value in options.items()}
    assert torch.equal(embed(rh.Hierarchy(LINKS), **as_numpy).points, embed(rh.Hierarchy(LINKS), **options).points)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 1}, "at least 2"),
        ({"dim": 10**13}, "at most [0-9,]+"),
        ({"dim": 10**30}, "at most [0-9,]+"),
        ({"epochs": 0}, "epochs"),
        ({"seed": -1}, "seed"),
        ({"distance": "l1"}, "'l1'"),
        ({"method": "slow"}, "Choose from fast, paper"),
    ],
)
def test_bad_options_are_named(embed, options, message):
    with pytest.raises(rh.InputError, match=message):
        embed(rh.Hierarchy(ANIMALS), **options)


@ignore_low_map
@pytest.mark.slow
def test_the_limit_that_memory_sets_is_stated_and_can_be_reached(embed, monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text("40000\n")
    monkeypatch.setattr(memory, "_CONTAINER_LIMIT", tmp_path / "memory.max")
    tree = rh.Hierarchy(random_links(60 if embed.keywords["method"] == "fast" else 4))
    with pytest.raises(rh.InputError, match=f"dim 4,000 does not fit in memory. With {len(tree)} nodes") as refusal:
        embed(tree, dim=4000)
    limit = int(str(refusal.value).split()[-2])
    assert len(embed(tree, dim=limit, epochs=1)) == len(tree)
    with pytest.raises(rh.InputError, match="does not fit"):
        embed(tree, dim=limit + 1)


class Scatter(Trainer):
    """The least that a new trainer needs. It pretends to compile a kernel."""

    def train(self, job):
        report_compilation(will_be_cached=True)
        return job.manifold.from_tangent(torch.randn(len(job.hierarchy), job.dim, dtype=torch.float64))


@pytest.mark.parametrize("progress", [False, True])
def test_a_new_trainer_needs_only_its_line_and_is_silent_unless_asked(progress, monkeypatch, capsys):
    monkeypatch.setitem(_embed.TRAINERS, "scatter", f"{__name__}:Scatter")
    embedding = rh.embed(rh.Hierarchy(ANIMALS), method="scatter", epochs=1, progress=progress)
    assert method_of(embedding) == "scatter"
    assert capsys.readouterr() == ("", NOTICE + "\n" if progress else "")
    with pytest.raises(rh.InputError, match="lr cannot be used here: only the method 'paper'"):
        rh.embed(rh.Hierarchy(ANIMALS), method="scatter", epochs=1, lr=0.1)


@ignore_low_map
def test_a_trainer_imports_no_other(embed, method, monkeypatch):
    prefix = "riemhbp.retrieval._trainers."
    others = tuple(prefix + name for name in TRAINERS if name != method)
    for module in [*others, *sys.modules]:
        if module.startswith(others):
            monkeypatch.setitem(sys.modules, module, None)  # importing it now raises
    assert len(embed(rh.Hierarchy(ANIMALS), epochs=1)) == 4


@pytest.mark.slow
def test_a_new_process_loads_one_trainer_and_compiles_only_once(method, tmp_path):
    code = f"""
import sys, riemhbp as rh
rh.embed(rh.Hierarchy({ANIMALS}), method={method!r}, progress=True)
print(*[name for name in {list(TRAINERS)} if f"riemhbp.retrieval._trainers.{{name}}" in sys.modules])
"""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    for notices in (1, 0):
        result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        assert result.stdout.split() == [method], result.stderr
        assert result.stderr.count("Compiling the kernels") == notices
