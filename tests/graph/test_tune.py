from dataclasses import replace

import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv

import riemhbp as rh
from riemhbp._parts import BACKBONES, HEADS
from riemhbp.graph import Recipe
from riemhbp.graph._nodes._search import changes_for, search
from tests.graphs import communities

SMALL = Recipe(features="raw", layers=1, hidden=16, input_dropout=0, dropout=0, lr=1e-5, epochs=15)
ALL_BUT_THE_RATE = ["alpha", "dropout", "consistency", "layers"]


def test_a_change_is_kept_only_if_it_does_better_and_divergence_is_passed_over():
    scores = iter([0.5, 0.6, 0.6, None, 0.4, 0.7])
    tried = []

    def accuracy_of(recipe):
        tried.append(recipe)
        score = next(scores)
        if score is None:
            raise rh.DivergenceError("diverged")
        return score

    changes = [{"alpha": 0.8}, {"dropout": 0.3}, {"lr": 9.0}, {"hidden": 2}, {"layers": 3}]
    found = search(SMALL, changes, accuracy_of)
    assert found.recipe == tried[-1] == replace(SMALL, alpha=0.8, layers=3)
    assert found.settings == {"alpha": 0.8, "dropout": 0, "lr": 1e-5, "hidden": 16, "layers": 3}
    assert found.trials == list(zip([{}, *changes], [0.5, 0.6, 0.6, None, 0.4, 0.7], strict=True))
    assert found.validation_accuracy == 0.7


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("start", [{}, {"input_dropout": 0}, {"batch_size": 8, "layers": 2, "neighbours": (3, 2)}])
def test_every_head_and_backbone_can_take_all_its_changes_at_once(backbone, start):
    recipe = Recipe(backbone=backbone, **start)
    for head in HEADS:
        merged = {name: value for change in changes_for(recipe, head, ["lr"]) for name, value in change.items()}
        assert replace(recipe, **merged) != recipe
        assert "lr" not in merged
        assert ("temperature" in merged) == (head not in ("softmax", "mlr"))


@pytest.mark.parametrize(
    ("start", "fixed", "last"),
    [
        ({"layers": 6, "dropout": 0}, [], {"layers": 24, "dropout": 0.4}),
        ({"layers": 6, "dropout": 0}, ["dropout"], {"layers": 24}),
        ({"layers": 6, "dropout": 0.5}, [], {"layers": 24}),
        ({"layers": 6, "dropout": 0}, ["layers"], {"consistency": 1.5}),
        ({"layers": 16, "dropout": 0}, [], {"layers": 32}),
        ({"layers": 4, "dropout": 0, "input_dropout": 0}, [], {"layers": 8}),
        ({"backbone": "gcn", "dropout": 0}, [], {"layers": 4}),
    ],
)
def test_the_last_trial_is_a_deeper_network(start, fixed, last):
    assert changes_for(Recipe(**start), "kr", fixed)[-1] == last


@pytest.mark.parametrize("has_masks", [True, False])
def test_the_winner_gives_its_score_again_and_no_test_label_counts(has_masks):
    data = communities()
    if not has_masks:
        data = Data(x=data.x, edge_index=data.edge_index, y=data.y)
    keys = set(data.keys())
    found = rh.graph.tune(data, recipe=SMALL, head="softmax", fixed=ALL_BUT_THE_RATE, seed=3)
    assert found.settings == {"lr": 0.01}
    assert set(data.keys()) == keys
    run = rh.graph.classify(data, recipe=found.recipe, head="softmax", seed=3)
    assert run.validation_accuracy == found.validation_accuracy
    if has_masks:
        data.y[data.test_mask] = 7
        assert rh.graph.tune(data, recipe=SMALL, head="softmax", fixed=ALL_BUT_THE_RATE, seed=3) == found


def test_a_backbone_of_your_own_keeps_its_shape():
    recipe = replace(Recipe.generic(communities(), backbone="own"), epochs=1)
    found = rh.graph.tune(communities(), recipe=recipe, backbone=GCNConv(8, 4), head="softmax")
    assert set(found.settings) == {"dropout", "lr", "consistency"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": ["drop_out"]}, "Unknown setting 'drop_out'"),
        ({"fixed": "lr"}, "must be a list"),
        ({"fixed": [*ALL_BUT_THE_RATE, "lr", "temperature"]}, "nothing to tune"),
        ({"head": "softmax", "dim": 2}, "dim cannot be used"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(rh.InputError, match=message):
        rh.graph.tune(communities(torch.float32), recipe=SMALL, **options)
