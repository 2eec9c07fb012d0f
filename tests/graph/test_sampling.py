from collections import Counter
from dataclasses import replace

import pytest
import torch
from scipy.stats import chisquare

import riemhbp as rh
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp.graph import Recipe, _recipe
from riemhbp.graph._sampling import _batches
from riemhbp.graph._sampling._sampler import Neighbourhoods
from tests.graphs import communities

BACKBONES = {name: {"backbone": name} for name in _recipe.BACKBONES}
BACKBONES["gat with skips"] = {"backbone": "gat", "heads": 4, "skip": True}
CPU = torch.device("cpu")


def recipe(**changes):
    return Recipe(**{"features": "standard", "hidden": 16, "layers": 3, "input_dropout": 0, "dropout": 0} | changes)


@pytest.mark.parametrize("settings", BACKBONES.values(), ids=BACKBONES)
def test_batches_with_all_neighbours_give_the_whole_graphs_features_and_gradients(settings, dtype, monkeypatch):
    monkeypatch.setattr(_batches, "_INFERENCE_EDGES", 100)
    data, seeds = communities(dtype), torch.tensor([170, 0, 3, 99])
    edges = data.edge_index[
        :, (torch.rand(data.num_edges) < 0.3) & (data.edge_index[1] > 0)
    ]  # one way; node 0 is alone
    data.edge_index = torch.cat([edges, edges[:, :30], torch.tensor([[3, 3, 99], [3, 3, 99]])], 1)  # repeats and loops
    model = rh.graph.NodeClassifier(
        data.x, recipe(batch_size=8, neighbours=-1, **settings), rh.nn.ProxyClassifier(16, 3)
    )
    batches, whole = model._batches(data, ProcessGroup()), model.backbone(model._inputs(data))
    torch.testing.assert_close(batches.exact(torch.arange(180)), whole)
    torch.testing.assert_close(sampled := batches.sampled(seeds), whole[seeds])
    gradients = (
        torch.autograd.grad(x.square().mean(), [*model.backbone.parameters()]) for x in (sampled, whole[seeds])
    )
    torch.testing.assert_close(*gradients)


def test_neighbours_are_drawn_evenly_without_replacement():
    sample = Neighbourhoods(torch.tensor([[1, 2, 3, 4, 5, 6], [0, 0, 0, 0, 0, 1]]), 7, CPU)
    drawn = Counter(frozenset(sample(torch.tensor([0]), (2,)).nodes[1:].tolist()) for _ in range(500))
    assert set(map(len, drawn)) == {2}
    assert len(drawn) == 10
    assert chisquare(list(drawn.values())).pvalue > 1e-3


def test_each_hop_keeps_to_its_number_and_to_real_edges():
    data, seeds = communities(), torch.arange(10)
    sample = Neighbourhoods(data.edge_index, 180, CPU)(seeds, (4, 2))
    outer, inner = sample.blocks
    most = torch.where(torch.arange(outer.targets) < 10, 4, 2)
    assert torch.equal(sample.nodes[: inner.targets], seeds)
    assert torch.equal(outer.edge_index[1].bincount(), outer.degrees[: outer.targets].minimum(most))
    assert {*map(tuple, sample.nodes[outer.edge_index].T.tolist())} < {*map(tuple, data.edge_index.T.tolist())}


def test_sampled_smoothing_is_unbiased():
    data = communities()
    sample = Neighbourhoods(data.edge_index, 180, CPU)

    def smoothed(most):
        found = sample(torch.arange(20), (most,))
        return found.blocks[0].smoothed(data.x[found.nodes])

    torch.testing.assert_close(torch.stack([smoothed(3) for _ in range(400)]).mean(0), smoothed(-1), atol=0.12, rtol=0)


@pytest.mark.parametrize("backbone", ["gcnii", "sage"])
def test_sampled_training_learns_and_its_model_can_be_saved(backbone, model, tmp_path):
    data = communities()
    run = rh.graph.classify(
        data, recipe=recipe(backbone=backbone, batch_size=40, neighbours=3, epochs=10), manifold=model
    )
    run.model.save(tmp_path / "model")
    loaded = rh.graph.NodeClassifier.load(tmp_path / "model")
    predicted = torch.tensor([label for _, label, _ in loaded.predict(data)])
    assert loaded.recipe == run.recipe
    assert torch.equal(predicted, run.model(data).argmax(1))
    assert run.accuracy == (predicted == data.y)[data.test_mask].double().mean() > 0.8


@pytest.mark.parametrize("batch_size", [None, 64])
@pytest.mark.parametrize("backbone", ["gcnii", "gcn", "gat", "sage", "transformer"])
def test_a_model_trains_under_autocast(backbone, batch_size):
    data, settings = communities(), recipe(backbone=backbone, batch_size=batch_size, layers=2, epochs=15)
    model = rh.graph.classify(data, recipe=settings).model.train()
    with torch.autocast("cpu", torch.bfloat16):
        features = (
            model._batches(data, ProcessGroup()).sampled(torch.arange(180)) if batch_size else model._features(data)
        )
        loss, logits = model.classifier.loss(features, data.y), model.eval()(data)
    loss.backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert (logits.argmax(1) == model(data).argmax(1)).double().mean() > 0.97


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recipe(neighbours=5), "needs a batch_size"),
        (lambda: recipe(batch_size=8, neighbours=(5, 5)), "each of 3 layers"),
        (lambda: recipe(batch_size=8, neighbours=0), "above 0 or -1"),
        (lambda: recipe(backbone="sage", heads=2), "belongs to attention"),
        (lambda: rh.graph.predict_links(communities(), recipe=replace(recipe(), batch_size=8)), "whole graph"),
        (lambda: rh.graph.classify(communities(), distributed=True), "needs a process group"),
        (lambda: rh.graph.classify(communities(), device="cuda:99"), "not available"),
        (lambda: rh.graph.classify(communities(), device="gpu"), "Unknown device"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(rh.InputError, match=message):
        call()
