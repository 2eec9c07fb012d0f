import copy
import io
import json
import pickle
from dataclasses import FrozenInstanceError, asdict, replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import riemhbp as rh
from riemhbp._parts import BACKBONES
from riemhbp.graph import Recipe

# Some values equal a default, since a value that was given must be kept even then.
some_settings = st.fixed_dictionaries(
    {},
    optional={
        "backbone": st.sampled_from(list(BACKBONES)),
        "layers": st.sampled_from([None, 2, 3, 16]),
        "layer_decay": st.sampled_from([None, 0.01, 5e-4]),
        "alpha": st.sampled_from([None, None, 0.1]),
        "batch_size": st.sampled_from([8, 8, None]),
        "neighbours": st.sampled_from([None, None, 10, [5], (10, 10)]),
    },
)


def outcome(build, *arguments, **settings):
    try:
        return build(*arguments, **settings)
    except rh.InputError:
        return None


@pytest.mark.parametrize(
    ("start", "changes", "expected"),
    [
        ({}, {"backbone": "gcn"}, {"layers": 2, "layer_decay": 5e-4, "alpha": None, "theta": None}),
        ({"backbone": "gcn"}, {"backbone": "gcnii"}, {"layers": 16, "layer_decay": 0.01, "alpha": 0.1, "theta": 0.5}),
        ({"layers": 16}, {"backbone": "gcn"}, {"layers": 16}),
        ({}, {"backbone": "gcn", "layers": 16}, {"layers": 16}),
        ({"batch_size": 8}, {"layers": 2}, {"neighbours": (10, 10)}),
        ({"batch_size": 8, "neighbours": 5}, {"layers": 3}, {"neighbours": (5, 5, 5)}),
        ({"batch_size": 8}, {"batch_size": None}, {"neighbours": None}),
    ],
    ids=str,
)
@pytest.mark.parametrize("passed_on", [copy.copy, copy.deepcopy, lambda recipe: pickle.loads(pickle.dumps(recipe))])
def test_replace_works_the_defaults_out_anew(start, changes, expected, passed_on):
    changed = replace(passed_on(Recipe(**start)), **changes)
    assert changed == Recipe(**start | changes)
    assert {name: getattr(changed, name) for name in expected} == expected


@given(st.lists(some_settings, min_size=1, max_size=6))
def test_any_chain_of_replacements_equals_one_construction(steps):
    recipe = Recipe()
    given_so_far = {}
    for changes in steps:
        replaced = outcome(replace, recipe, **changes)
        assert replaced == outcome(Recipe, **given_so_far | changes)
        if replaced is not None:
            recipe = replaced
            given_so_far |= changes


def test_a_default_that_the_caller_passes_on_counts_as_given():
    deep = Recipe()
    assert Recipe(backbone="gcn", layers=deep.layers).layers == 16
    assert replace(deep, backbone="gcn", layers=deep.layers).layers == 16


def test_a_recipe_is_frozen_plain_data():
    recipe = Recipe(batch_size=8)
    plain = asdict(recipe)
    assert (type(recipe.layers), type(recipe.alpha), type(recipe.neighbours)) == (int, float, tuple)
    assert "layers=16" in repr(recipe)
    assert {Recipe(**json.loads(json.dumps(plain)))} == {recipe}
    stream = io.BytesIO()
    torch.save(plain, stream)
    stream.seek(0)
    assert torch.load(stream, weights_only=True) == plain
    with pytest.raises(FrozenInstanceError):
        recipe.layers = 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"backbone": "gin"}, "Unknown backbone"),
        ({"features": "scaled"}, "Unknown feature preparation"),
        ({"backbone": "gcn", "alpha": 0.0, "theta": 1}, "alpha, theta cannot be used here: the backbone gcn"),
        ({"backbone": "sage", "heads": 2}, "heads cannot be used"),
        ({"skip": True}, "skip cannot be used"),
        ({"backbone": "gcn", "skip": "no"}, "skip must be True or False"),
        ({"backbone": "gat", "hidden": 20}, "multiple of gat's 8"),
        ({"backbone": "transformer", "heads": 0}, "heads must be"),
        ({"alpha": 1}, "alpha must be below 1"),
        ({"theta": 0}, "theta must be"),
        ({"dropout": 1}, "below 1"),
        ({"epochs": 0}, "epochs must be"),
        ({"neighbours": 5}, "needs a batch_size"),
        ({"batch_size": 8, "consistency": 1.0}, "no unlabelled node"),
        ({"batch_size": 8, "layers": 3, "neighbours": (5, 5)}, "each of 3 layers"),
        ({"batch_size": 8, "neighbours": 0}, "above 0 or -1"),
    ],
)
def test_bad_recipes_are_named(settings, message):
    with pytest.raises(rh.InputError, match=message):
        Recipe(**settings)
