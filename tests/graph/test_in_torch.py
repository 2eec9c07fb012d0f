"""Graph runs amid a caller's own arrays, autocast, default device and threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import riemhbp as rh
from riemhbp._parts import BACKBONES
from tests.graphs import communities

SMALL = {"head": "linear", "dim": 4}


def recipe(**changes):
    return rh.graph.Recipe(**{"features": "raw", "hidden": 8, "layers": 2, "epochs": 2} | changes)


def test_names_may_be_arrays(tmp_path):
    data = communities()
    data.class_names = np.array(["ant", "bee", "cat"])
    data.feature_names = np.array(list("abcdefgh"))
    data.node_ids = torch.arange(180) + 1000
    model = rh.graph.classify(data, recipe=recipe(), **SMALL).model
    model.save(tmp_path / "model.npz")
    expected = [(1000 + node, data.class_names[label]) for node, label in enumerate(model(data).argmax(1))]
    assert [row[:2] for row in rh.graph.NodeClassifier.load(tmp_path / "model.npz").predict(data)] == expected


@pytest.mark.parametrize("is_weighted", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "backbone", [pytest.param(name, marks=[] if name == "gcnii" else [pytest.mark.slow]) for name in BACKBONES]
)
def test_a_run_inside_autocast_learns_as_one_outside(backbone, is_weighted):
    data, settings = communities(), recipe(backbone=backbone, input_dropout=0, dropout=0, epochs=15)
    if is_weighted:
        data.edge_weight = torch.rand(data.num_edges)
    with torch.autocast("cpu", torch.bfloat16):
        inside = rh.graph.classify(data, recipe=settings, **SMALL)
    outside = rh.graph.classify(data, recipe=settings, **SMALL)
    assert inside.history != outside.history
    np.testing.assert_allclose(inside.history, outside.history, atol=0.05)


def test_gcnii_takes_a_backward_pass_inside_autocast():
    data = communities()
    model = rh.graph.NodeClassifier(data.x, recipe(), rh.nn.ProxyClassifier(8, 3, **SMALL))
    with torch.autocast("cpu", torch.bfloat16):
        torch.nn.functional.cross_entropy(model(data), data.y).backward()
    assert model.backbone.weights.grad.norm() > 0


@pytest.mark.slow
def test_another_default_device_does_not_reach_a_graph_on_the_cpu(tmp_path):
    data = communities()

    def logits():
        rh.graph.classify(data, recipe=recipe(batch_size=200), **SMALL).model.save(tmp_path / "model.npz")
        links = rh.graph.predict_links(data, recipe=recipe(), **SMALL).model
        return rh.graph.NodeClassifier.load(tmp_path / "model.npz")(data), links(data, data.edge_index)

    with torch.device("meta"):
        found = logits()
    torch.testing.assert_close(found, logits(), atol=0, rtol=0)


def test_runs_in_threads_equal_runs_in_turn():
    data = communities()

    def state(task):
        return task(data, recipe=recipe(epochs=4), **SMALL).model.state_dict()

    tasks = [rh.graph.classify, rh.graph.predict_links]
    before = torch.get_rng_state()
    with ThreadPoolExecutor(2) as pool:
        in_threads = list(pool.map(state, tasks))
    assert torch.equal(torch.get_rng_state(), before)
    torch.testing.assert_close(in_threads, [state(task) for task in tasks], atol=0, rtol=0)
