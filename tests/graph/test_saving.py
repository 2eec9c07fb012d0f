from pathlib import Path

import pytest
import torch
from torch_geometric.data import Data

import riemhbp as rh
from tests.graphs import communities


@pytest.mark.parametrize(
    ("backbone", "options"),
    [
        ("gcnii", {"learn_curvature": True, "kernel": "exponential"}),
        ("gcn", {"head": "bilinear", "dim": 30, "c": 3.0}),
        ("gat", {"head": "maclaurin", "distance": "squared_lorentzian"}),
        ("sage", {"head": "linear", "manifold": "euclidean"}),
        ("transformer", {"head": "softmax", "manifold": None}),
    ],
    ids=range(5),
)
@pytest.mark.takes_turns
def test_a_saved_model_gives_the_same_logits(model, dtype, backbone, options, tmp_path):
    data, recipe = communities(dtype), rh.graph.Recipe(backbone=backbone, features="standard", layers=2, epochs=3)
    trained = rh.graph.classify(data, recipe=recipe, **{"manifold": model, **options}).model
    trained.save(tmp_path / "model")
    assert torch.equal(rh.graph.NodeClassifier.load(tmp_path / "model")(data), trained(data))


def test_a_file_of_format_version_1_opens_and_finds_its_columns_by_name():
    saved = rh.graph.NodeClassifier.load(Path(__file__).parents[1] / "saved" / "node-classifier-1.npz")
    data = Data(x=torch.tensor([[9, 0, 2.0], [9, 2, 0]]), edge_index=torch.zeros(2, 0).long(), node_ids=["p", "q"])
    data.feature_names = ["unused", "b", "a"]
    assert saved.predict(data) == [
        ("p", "low", pytest.approx(0.9859, abs=1e-4)),
        ("q", "high", pytest.approx(0.9866, abs=1e-4)),
    ]
    data.feature_names[1] = "c"
    with pytest.raises(rh.InputError, match="lacks 1 of the model's features, such as 'b'"):
        saved.predict(data)


def test_columns_are_found_in_any_case_but_never_guessed():
    saved = rh.graph.NodeClassifier.load(Path(__file__).parents[1] / "saved" / "node-classifier-1.npz")
    x = torch.tensor([[9, 0, 2.0], [9, 2, 0]])

    def logits(*names):
        return saved(Data(x=x, edge_index=torch.zeros(2, 0).long(), feature_names=list(names)))

    assert torch.equal(logits("unused", "B", "A"), logits("unused", "b", "a"))
    assert torch.equal(logits("A", "B", "a"), logits("unused", "b", "a"))
    with pytest.raises(rh.InputError, match=r"'a' may be any of \['A', 'a_'\]"):
        logits("A", "b", "a_")
    with pytest.raises(rh.InputError, match="such as 'a'"):
        logits("unused", "b", "a+")


def test_a_huge_feature_is_named_and_not_the_nan_that_it_becomes():
    data, recipe = communities(), rh.graph.Recipe(backbone="transformer", features="raw", hidden=8, epochs=1)
    data.feature_names, data.node_ids = list("abcdefgh"), [f"n{node}" for node in range(180)]
    model = rh.graph.classify(data, recipe=recipe, head="linear", dim=2).model
    data.x[:, 1] = 1e20
    data.x[7, 1] = 2e20
    for call in (model, model.predict, model.points):
        with pytest.raises(rh.InputError, match=r"^Feature 'b' of node 'n7' is 2e\+20, which overflows"):
            call(data)
