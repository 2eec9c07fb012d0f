"""What users pickled with release 0.1.0, whole or as state dicts, still gives the same results."""

import copy
import pkgutil
from pathlib import Path

import pytest
import torch

import riemhbp as rh
from riemhbp._moved import MOVED
from tests import released


@pytest.fixture
def saved():
    return torch.load(Path(__file__).parent / "saved" / "pickles-0.1.0.pt", weights_only=False)


def test_whole_models_give_their_results(saved):
    torch.testing.assert_close(released.results(saved["models"]), saved["results"])


@pytest.mark.parametrize("name", released.PROXY_OPTIONS)
def test_a_whole_model_trains_on_as_one_that_is_built_from_its_state_dicts(saved, name):
    rebuilt = released.proxy_classifier(name)
    rebuilt.load_state_dict(saved["states"][name])
    torch.testing.assert_close(rebuilt.eval()(released.FEATURES), saved["results"][name])
    fresh_optimizer = rh.nn.make_optimizer(rebuilt)
    fresh_optimizer.load_state_dict(copy.deepcopy(saved["states"][f"{name} optimizer"]))

    whole = saved["models"][name]
    for model, optimizer in [(whole, saved["models"][f"{name} optimizer"]), (rebuilt, fresh_optimizer)]:
        model.train().loss(released.FEATURES, released.LABELS).backward()
        optimizer.step()
    torch.testing.assert_close(whole.state_dict(), rebuilt.state_dict())


@pytest.mark.parametrize("backbone", released.NODE_HEADS)
def test_a_graph_models_state_dict_loads_and_the_whole_model_saves(saved, backbone, tmp_path):
    rebuilt = released.node_classifier(backbone)
    rebuilt.load_state_dict(saved["states"][backbone])
    saved["models"][backbone].save(tmp_path / "model.npz")
    for model in (rebuilt, rh.graph.NodeClassifier.load(tmp_path / "model.npz")):
        torch.testing.assert_close(model(released.RING), saved["results"][backbone])


def test_a_pickled_estimator_saves_and_fits_again(saved, tmp_path):
    estimator = saved["models"]["estimator"]
    rows = released.FEATURES.numpy()
    estimator.save(tmp_path / "model.npz")
    predicted = estimator.predict(rows)
    assert rh.HyperbolicClassifier.load(tmp_path / "model.npz").predict(rows).tolist() == predicted.tolist()
    assert estimator.fit(rows, ["cat", "dog"] * 6).classes_.tolist() == ["cat", "dog"]


def test_every_alias_leads_to_a_class():
    for module, classes in MOVED.items():
        for name in classes:
            assert isinstance(pkgutil.resolve_name(f"{module}:{name}"), type)
