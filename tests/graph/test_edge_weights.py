"""Edge weights in whole runs, in saved models and in checkpoints. test_backbones.py holds the layers to stock ones."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from torch_geometric.data import Data

import riemhbp as rh
from riemhbp._parts import BACKBONES
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp.graph._links._split import split_links
from riemhbp.graph._operators import _inputs
from riemhbp.graph._operators._edges import Edges
from tests import released
from tests.test_checkpoints import classify_ring

SAVED = Path(__file__).parents[1] / "saved"
IGNORED = "trained without edge weights, so it ignores"
SMALL = {"head": "linear", "dim": 4}

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def hidden_communities(nodes=150):
    """Random edges and weak features. Only the weights tell which edges stay within a class."""
    torch.manual_seed(0)
    y = torch.arange(nodes) % 2
    pairs = Edges(torch.randint(nodes, (2, 12 * nodes))).undirected(nodes).pairs
    weights = torch.where(y[pairs[0]] == y[pairs[1]], 1.0, 0.01)
    return Data(x=torch.randn(nodes, 2) + 0.7 * y[:, None], y=y, edge_index=pairs, edge_weight=weights)


def reweighted(data, weights):
    other = data.clone()
    other.edge_weight = weights
    return other


def recipe(**changes):
    settings = {"features": "raw", "hidden": 8, "layers": 2, "input_dropout": 0, "dropout": 0, "epochs": 2}
    return rh.graph.Recipe(**settings | changes)


def learning_cases():
    for backbone in BACKBONES:
        for batch_size in (None, 128):
            is_quick = (backbone, batch_size) == ("gcnii", None)
            yield pytest.param(backbone, batch_size, marks=[] if is_quick else [pytest.mark.slow])


@pytest.mark.parametrize(("backbone", "batch_size"), list(learning_cases()))
def test_classes_that_only_the_weights_show_are_learned(backbone, batch_size):
    data, settings = hidden_communities(), recipe(backbone=backbone, batch_size=batch_size, epochs=40, lr=0.03)
    accuracies = []
    for graph in (data, reweighted(data, None)):
        model = rh.graph.classify(graph, recipe=settings, **SMALL).model
        accuracies.append((model(graph).argmax(1) == data.y).double().mean())
    assert accuracies[0] > 0.95
    assert accuracies[1] < 0.85


@pytest.mark.parametrize("task", [rh.graph.classify, rh.graph.predict_links])
def test_weights_of_one_are_no_weights_and_an_edge_of_weight_zero_is_no_edge(task):
    def state(graph):
        return task(graph, recipe=recipe(features="standard", dropout=0.5), **SMALL).model.state_dict()

    data = hidden_communities(40)
    ones = reweighted(data, np.ones((data.num_edges, 1), dtype=int))
    torch.testing.assert_close(state(ones), state(reweighted(data, None)), atol=0, rtol=0)
    padded = reweighted(data, torch.cat([data.edge_weight, torch.zeros(50)]))
    padded.edge_index = torch.cat([data.edge_index, torch.randint(40, (2, 50))], 1)
    torch.testing.assert_close(state(padded), state(data), atol=0, rtol=0)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_extreme_weights_give_in_float32_what_they_give_in_float64(backbone):
    data = hidden_communities(20)
    data.edge_weight = torch.where(data.edge_index[1] % 2 == 0, 3e38, 1e-44)
    settings = recipe(backbone=backbone, batch_size=8, neighbours=-1)
    model = rh.graph.NodeClassifier(data.x, settings, rh.nn.ProxyClassifier(8, 2, **SMALL))
    found = [model.backbone(model._inputs(data)), model._batches(data, ProcessGroup()).exact(torch.arange(20))]
    expected = model.double().backbone(model._inputs(data)).float()
    torch.testing.assert_close(found, [expected, expected], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("backbone", ["gcn", "gat"])
def test_a_node_counts_for_itself_by_its_heaviest_self_loop(backbone):
    """So doubling every weight, and giving each node a self-loop of 2, changes nothing."""
    data = hidden_communities(20)
    doubled = reweighted(data, torch.cat([2 * data.edge_weight, torch.full((20,), 2), torch.full((20,), 0.5)]))
    doubled.edge_index = torch.cat([data.edge_index, torch.arange(20).repeat(2, 2)], 1)
    model = rh.graph.NodeClassifier(data.x, recipe(backbone=backbone), rh.nn.ProxyClassifier(8, 2, **SMALL))
    torch.testing.assert_close(model(doubled), model(data))


def test_links_pass_messages_by_each_pairs_largest_weight_and_never_along_held_out_edges(monkeypatch):
    data = hidden_communities(30)
    data.edge_weight = torch.rand(data.num_edges, dtype=torch.float64)
    listed = dict(zip(map(tuple, data.edge_index.T.tolist()), data.edge_weight.tolist(), strict=True))
    seen, build = set(), _inputs.Inputs.__init__

    def spy(inputs, x, edges):
        seen.update(zip(map(tuple, edges.pairs.T.tolist()), edges.weights.tolist(), strict=True))
        build(inputs, x, edges)

    monkeypatch.setattr(_inputs.Inputs, "__init__", spy)
    with pytest.warns(UserWarning, match=f"several weights to {data.num_edges // 2} of its pairs"):
        rh.graph.predict_links(data, recipe=recipe(), **SMALL)
    training = split_links(Edges(data.edge_index), 30, 0)[0].both_ways().pairs
    assert seen == {((i, j), max(listed[i, j], listed[j, i])) for i, j in training.T.tolist()}


@pytest.mark.parametrize("task", [rh.graph.classify, rh.graph.predict_links])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda weights: weights.index_fill(0, torch.tensor(3), -2), "not negative, but edge 3 has -2"),
        (lambda weights: weights.index_fill(0, torch.tensor(3), torch.nan), "edge 3 has nan"),
        (lambda weights: weights.index_fill(0, torch.tensor(3), torch.inf), "edge 3 has inf"),
        (lambda weights: weights.double() * 1e308, "too large to be added up"),
        (lambda weights: torch.ones(3), r"one number for each of \d+ edges, got torch.float32 of shape \(3,\)"),
        (lambda weights: "heavy", "got str"),
    ],
    ids=range(6),
)
def test_bad_weights_are_named(task, change, message):
    data = hidden_communities(30)
    with pytest.raises(rh.InputError, match=message):
        task(reweighted(data, change(data.edge_weight)), recipe=recipe(), **SMALL)


def test_edge_attributes_are_not_ignored_in_silence():
    data = reweighted(hidden_communities(30), None)
    data.edge_attr = torch.rand(data.num_edges)
    with pytest.warns(UserWarning, match="pass it as data.edge_weight"):
        rh.graph.classify(data, recipe=recipe(), **SMALL)


def test_a_weighted_model_stays_one_however_it_is_saved_and_warns_of_a_graph_without_weights(tmp_path):
    data = hidden_communities(30)
    trained = rh.graph.classify(data, recipe=recipe(), **SMALL).model
    trained.save(tmp_path / "model.npz")
    rebuilt = rh.graph.NodeClassifier(data.x, recipe(), rh.nn.ProxyClassifier(8, 2, **SMALL)).eval()
    rebuilt.load_state_dict(trained.state_dict())
    for model in (rh.graph.NodeClassifier.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(trained)), rebuilt):
        assert torch.equal(model(data), trained(data))
        with pytest.warns(UserWarning, match="trained with edge weights, but the graph has none"):
            without = model(reweighted(data, None))
        assert torch.equal(without, model(reweighted(data, torch.ones(data.num_edges))))
        assert not torch.allclose(without, model(data))


def test_a_file_of_format_version_2_opens():
    saved = rh.graph.NodeClassifier.load(SAVED / "node-classifier-2.npz")
    logits = saved(reweighted(released.RING, torch.arange(12.0)))
    assert logits[5].tolist() == pytest.approx([-7.8586369, -9.6550651, -7.7202725], abs=1e-6)


def test_models_of_the_first_release_go_on_ignoring_weights():
    saved = torch.load(SAVED / "pickles-0.1.0.pt", weights_only=False)
    signed = reweighted(released.RING, torch.linspace(-1, 5, 12))
    retrained = rh.graph.classify(
        reweighted(released.RING, torch.arange(12.0)), recipe=released.recipe("gcn"), head="softmax"
    ).model
    retrained.load_state_dict(saved["states"]["gcn"])
    for backbone, model in [*((name, saved["models"][name]) for name in released.NODE_HEADS), ("gcn", retrained)]:
        with pytest.warns(UserWarning, match=IGNORED):
            torch.testing.assert_close(model(signed), saved["results"][backbone])

    from_file = rh.graph.NodeClassifier.load(SAVED / "node-classifier-1.npz")
    signed.x = signed.x[:, :2]
    with pytest.warns(UserWarning, match=IGNORED):
        assert torch.equal(from_file(signed), from_file(reweighted(signed, None)))


def test_a_checkpoint_of_the_first_release_resumes_as_it_began_again_and_again(tmp_path):
    file = shutil.copy(SAVED / "checkpoint-1-classify_ring.pt", tmp_path)
    expected = classify_ring(checkpoint=shutil.copy(file, tmp_path / "plain.pt"), resume=True)
    for _ in range(2):
        with pytest.warns(UserWarning, match=IGNORED):
            found = classify_ring(edge_weight=torch.linspace(-1, 5, 12), checkpoint=file, resume=True)
        assert torch.equal(found, expected)


@pytest.mark.parametrize("weights", [None, torch.arange(12.0)], ids=["plain", "weighted"])
def test_a_new_checkpoint_resumes_only_with_its_own_weights(weights, tmp_path):
    options = {"checkpoint": tmp_path / "run.pt", "resume": True}
    assert torch.equal(classify_ring(edge_weight=weights, **options), classify_ring(edge_weight=weights, **options))
    with pytest.raises(rh.InputError, match="another run: the edge weights differ"):
        classify_ring(edge_weight=torch.arange(12.0) + 1, **options)
