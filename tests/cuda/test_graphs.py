"""Whole runs on a GPU. Its random numbers are not the CPU's, so only a trained model's results can be compared."""

import json

import pytest
import torch
from torch.testing import assert_close

import riemhbp as rh
from tests import long_runs
from tests.graphs import communities
from tests.processes import torchrun

pytestmark = pytest.mark.cuda
every_backbone = pytest.mark.parametrize("backbone", ["gcnii", "gcn", "gat", "sage", "transformer", "hgcn"])
whole_and_in_batches = pytest.mark.parametrize("batch_size", [None, 50])


def weighted_communities():
    data = communities()
    data.edge_weight = 1.0 + data.edge_index.sum(0) % 3
    return data


@every_backbone
@whole_and_in_batches
def test_classify_learns_and_resumes(backbone, batch_size, model, tmp_path):
    settings = {"backbone": backbone, "batch_size": batch_size, "input_dropout": 0}
    options = {"manifold": model, "device": "cuda", "checkpoint": tmp_path / "run.pt", "resume": True}
    first, second = (long_runs.classified(settings, **options) for _ in range(2))
    assert_close(first["weights"], second["weights"])
    assert first["scores"][0] > 0.8


@every_backbone
@pytest.mark.parametrize("head", ["kr", "bilinear", "softmax", "mlr"])
def test_a_model_from_a_weighted_graph_on_the_gpu_gives_its_logits_on_the_cpu(backbone, head, tmp_path):
    data = weighted_communities().cuda()
    recipe = rh.graph.Recipe(**long_runs.SMALL, backbone=backbone, consistency=1.0)
    trained = rh.graph.classify(data, recipe=recipe, head=head).model
    trained.save(tmp_path / "model.npz")
    logits = trained(data)
    assert logits.is_cuda
    loaded = rh.graph.NodeClassifier.load(tmp_path / "model.npz")
    assert_close(loaded(weighted_communities()), logits.cpu(), atol=1e-4, rtol=1e-4)


@every_backbone
@whole_and_in_batches
def test_links_are_learned_and_scored_as_on_the_cpu(backbone, batch_size, model):
    data = weighted_communities()
    settings = {"backbone": backbone, "batch_size": batch_size, "input_dropout": 0, "epochs": 5 if batch_size else 60}
    run = rh.graph.predict_links(
        data, recipe=rh.graph.Recipe(**long_runs.SMALL | settings), manifold=model, device="cuda"
    )
    assert run.auroc > 0.6
    logits = run.model(data, data.edge_index)
    assert_close(run.model.cpu()(data, data.edge_index), logits.cpu(), atol=1e-4, rtol=1e-4)


def test_a_run_leaves_the_gpus_random_state_alone():
    data = communities()
    torch.cuda.init()
    before = torch.cuda.get_rng_state()
    rh.graph.classify(data, recipe=rh.graph.Recipe(**long_runs.SMALL), device="cuda")
    assert torch.equal(torch.cuda.get_rng_state(), before)


def test_the_commands(command, tmp_path):
    short = ["--device=cuda", "--epochs=20", "--seeds=1", "--json"]
    status, output, _ = command("classify", "digits", *short, "--tune", "--save", tmp_path / "model.npz")
    assert status == 0
    assert json.loads(output)["accuracy"] > 0.8
    for device in ("cuda", "cpu"):
        command("predict", tmp_path / "model.npz", "digits", "--device", device, "--out", tmp_path / device)
    on_gpu, on_cpu = ((tmp_path / device).read_text().splitlines() for device in ("cuda", "cpu"))
    assert [row.split(",")[:2] for row in on_gpu] == [row.split(",")[:2] for row in on_cpu]
    _, output, _ = command("link", "digits", *short)
    assert json.loads(output)["auroc"] > 0.8


def test_the_command_runs_under_torchrun():
    options = ["--backbone=sage", "--batch-size=256", "--epochs=3", "--seeds=1", "--device=cuda", "--json"]
    output = torchrun("riemhbp", "classify", "digits", *options, processes=1)
    assert json.loads(output)["accuracy"] > 0.8
