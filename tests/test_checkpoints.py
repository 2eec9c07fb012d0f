import multiprocessing
import random
import shutil
import signal
from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data

import riemhbp as rh
from riemhbp._runtime.threads import torch_threads
from tests import long_runs
from tests.graphs import communities

SAVED = Path(__file__).parent / "saved"
PETS = rh.Hierarchy([("cat", "mammal"), ("dog", "mammal"), ("mammal", "animal"), ("ant", "animal")])


@pytest.mark.parametrize("job", long_runs.JOBS)
@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(job, model, tmp_path):
    context, chance = multiprocessing.get_context("forkserver"), random.Random(job + model)
    context.set_forkserver_preload(["tests.long_runs", "torch._dynamo"])
    options = {"manifold": model, "checkpoint": tmp_path / "run.pt"}
    for delay in (None, chance.uniform(0, 0.02), None):
        child = context.Process(target=long_runs.until_killed, args=(job, options, chance.randint(1, 3), delay))
        child.start()
        child.join(200)
        assert child.exitcode == -signal.SIGKILL
    assert torch.load(options["checkpoint"], weights_only=True)["state"]
    with torch_threads(1):
        unbroken = long_runs.JOBS[job](manifold=model)
        for _ in range(2):  # to the end, and from the end
            torch.testing.assert_close(long_runs.JOBS[job](resume=True, **options), unbroken, atol=0, rtol=0)


def test_another_run_is_refused_with_the_difference(tmp_path):
    data, recipe, file = communities(), rh.graph.Recipe(layers=2, epochs=2), tmp_path / "run.pt"
    rh.graph.classify(data, recipe=recipe, checkpoint=file)
    content, changed = file.read_bytes(), data.clone()
    changed.x[5, 0] += 1
    for graph, options, message in [
        (data, {"resume": False}, "exists. Pass --resume"),
        (data, {"c": 2.0}, "c was 1.0 and is 2.0"),
        (data, {"seed": 1}, "seed was 0 and is 1"),
        (data, {"head": "linear"}, "head was kr and is linear"),
        (data, {"recipe": rh.graph.Recipe(layers=2, epochs=3)}, "epochs was 2 and is 3"),
        (changed, {}, "run: the features differ"),
        (data, {"checkpoint": None}, "needs a checkpoint"),
    ]:
        with pytest.raises(rh.InputError, match=message):
            rh.graph.classify(graph, **{"recipe": recipe, "checkpoint": file, "resume": True} | options)
    with pytest.raises(rh.InputError, match="task was classify and is embed"):
        rh.embed(PETS, method="paper", checkpoint=file, resume=True)
    with pytest.raises(rh.InputError, match="only the method 'paper'"):
        rh.embed(PETS, checkpoint=file)
    assert file.read_bytes() == content


@pytest.mark.parametrize("kind", ["empty", "text", "cut", "code", "tensor"])
def test_a_damaged_or_foreign_file_is_named(kind, tmp_path):
    file = tmp_path / "run.pt"
    torch.save({"code": {"state": Path()}}.get(kind, torch.ones(999)), file)
    file.write_bytes({"empty": b"", "text": b"cat,dog\n", "cut": file.read_bytes()[:999]}.get(kind, file.read_bytes()))
    with pytest.raises(rh.InputError, match="not a riemhbp checkpoint"):
        rh.embed(PETS, method="paper", checkpoint=file, resume=True)


@pytest.mark.slow
def test_the_commands_resume(command, tmp_path):
    classify = ["classify", "digits", "--epochs=2", "--seeds=2", "--json", "--checkpoint", tmp_path / "run.pt"]
    embed = ["embed", "wordnet-mammals", "--method=paper", "--epochs=1", "--out", tmp_path / "m.npz"]
    for arguments in (classify, [*embed, "--checkpoint", tmp_path / "m.pt"]):
        first, again, resumed = command(*arguments), command(*arguments), command(*arguments, "--resume")
        assert (first[0], again[0], resumed[:2]) == (0, 2, first[:2])
    assert sorted(file.name for file in tmp_path.glob("*.pt")) == ["m.pt", "run-1.pt", "run.pt"]


def classify_ring(edge_weight=None, **options):
    nodes = torch.arange(12)
    masks = {"train_mask": nodes < 6, "val_mask": (nodes >= 6) & (nodes < 9), "test_mask": nodes >= 9}
    x, edges = torch.stack([nodes % 2, nodes % 3], 1).double(), torch.stack([nodes, nodes.roll(2)])
    recipe = rh.graph.Recipe(features="raw", layers=1, hidden=4, input_dropout=0, dropout=0, epochs=6)
    data = Data(x=x, edge_index=edges, edge_weight=edge_weight, y=nodes % 2, **masks)
    return rh.graph.classify(data, recipe=recipe, head="linear", dim=2, **options).model.points(data)[0]


def embed_pets(**options):
    return rh.embed(PETS, method="paper", optimizer="radam", dim=2, epochs=6, **options)["cat"]


@pytest.mark.parametrize(
    ("run", "expected"),
    [(classify_ring, [1.332650919, -0.252056768, 0.844053231]), (embed_pets, [1.094355783, 0.217713213, 0.387576491])],
)
def test_a_file_of_format_version_1_resumes_from_its_third_epoch(run, expected, tmp_path):
    file = shutil.copy(SAVED / f"checkpoint-1-{run.__name__}.pt", tmp_path)
    assert run(checkpoint=file, resume=True).tolist() == pytest.approx(expected, abs=1e-7)
