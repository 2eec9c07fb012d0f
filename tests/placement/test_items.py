"""Items: which nodes are classes, what examples change, and whether the probabilities can be trusted."""

import math

import numpy as np
import pytest
import torch
from scipy import sparse

import riemhbp as rh
from experiments.shared.study import results
from riemhbp.placement._items import _proxies, _wording
from riemhbp.placement._items._ranker import USUAL_WEIGHTS
from tests import stand_in
from tests.placement.shop import LEAVES, TREE, chances, first_choices

EXAMPLES = ["big wok", "wok with lid", "lawn mower", "fretsaw"], ["frying pans", "Frying Pans", "Garden", "coping saws"]


def fitted(*examples, **options):
    return rh.Placer(TREE, **{"encoder": stand_in.encode, **options}).fit(*examples)


def test_the_classes_are_the_leaves_and_any_node_with_examples():
    (without,) = fitted([], []).classify(["18 V cordless drill"], k=99)
    assert sorted(chances(without)) == LEAVES
    assert sum(chances(without).values()) == pytest.approx(1)
    assert first_choices([without]) == ["cordless drills"]

    answers = fitted(*EXAMPLES).classify(["steel wok", "petrol mower", "18 V cordless drill"], k=99)
    assert sorted(chances(answers[0])) == ["Garden", *LEAVES]
    assert first_choices(answers) == ["frying pans", "Garden", "cordless drills"]


def test_both_models_give_the_same_probabilities_and_flat_space_others():
    ball, sheet, flat = (
        chances(*fitted(*EXAMPLES, manifold=manifold).classify(["steel wok"], k=99))
        for manifold in ("poincare", "lorentz", "euclidean")
    )
    assert ball == pytest.approx(sheet, abs=1e-6)
    assert flat != pytest.approx(sheet, abs=1e-6)


def test_examples_add_up_and_a_text_given_again_takes_its_new_label(monkeypatch):
    seen = stand_in.install(monkeypatch)
    placer = rh.Placer(TREE).fit(["wok"], ["hand saws"])
    seen.clear()
    with torch.inference_mode():
        placer.fit(["mower", "mower"], ["flat hoses", "flat hoses"]).fit(["wok"], ["Kitchen > pans > sauce pans"])
    assert seen == ["mower"]
    assert repr(placer) == "Placer(34 nodes, 2 examples)"
    assert first_choices(placer.classify(["wok", "mower"])) == ["sauce pans", "flat hoses"]


@pytest.mark.parametrize("noise", [1.0, 3.0])
def test_objects_that_are_no_text_are_classified_with_calibrated_probabilities(noise):
    """The vectors stand for images, and have nothing in common with the names. Only the examples can tell."""
    generator = np.random.default_rng(0)
    centres = generator.normal(size=(len(LEAVES), stand_in.WIDTH))

    def draw(count):
        labels = generator.integers(len(LEAVES), size=count)
        vectors = centres[labels] + 2 * noise * generator.normal(size=(count, stand_in.WIDTH))
        return list(vectors), [LEAVES[label] for label in labels]

    def encode(inputs):
        return stand_in.encode(inputs) if isinstance(inputs[0], str) else np.array(inputs)

    items, labels = draw(1000)
    answers = fitted(*draw(720), encoder=encode).classify(items, k=1)
    accuracy = np.mean(np.array(first_choices(answers)) == labels)
    assert accuracy > 0.25
    assert np.mean([answer["candidates"][0]["probability"] for answer in answers]) == pytest.approx(accuracy, abs=0.06)


def test_an_encoder_with_a_narrow_cone_gives_like_probabilities():
    def narrow(texts):
        vectors = stand_in.encode(texts)
        return np.hstack([vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.full((len(texts), 1), 3)])

    usual, shifted = (fitted([], [], encoder=one).classify(["a tenon saw"])[0] for one in (stand_in.encode, narrow))
    assert chances(shifted)["tenon saws"] == pytest.approx(chances(usual)["tenon saws"], abs=0.03)


def test_coverage_is_the_weighted_share_of_the_pieces():
    classes = [{1, 2}, {2, 3}, set()]
    item = {1, 2, 9}

    def matrix(rows):
        return sparse.csr_array([[float(piece in row) for piece in range(10)] for row in rows])

    weights = {piece: math.log(4 / (sum(piece in one for one in classes) + 0.5)) for piece in item}
    expected = [sum(weights[piece] for piece in item & one) / sum(weights.values()) for one in classes]
    np.testing.assert_allclose(_wording.Coverage(matrix(classes))(matrix([item, set()])), [expected, [0] * 3], 1e-6)


@pytest.mark.parametrize("text", ["Shoes (except golf (spiked) boots)", "shoe, excluding golf boots", "SHOES"])
def test_what_a_class_excludes_is_not_its_wording(text):
    assert (_wording.pieces([text]) != _wording.pieces(["shoe"])).nnz == 0


def test_training_the_proxies_lowers_the_examples_loss_and_moves_no_other_class(space):
    generator = np.random.default_rng(0)
    start, points = (generator.normal(size=(count, 4)).astype(np.float32) / 7 for count in (3, 20))
    labels = (points[:, 0] > 0).astype(int)
    moved = _proxies.trained(space(), start, points, labels, right_angle=0.2, seed=0)

    def loss(proxies):
        times = np.sqrt(1 + (points**2).sum(1))[:, None] * np.sqrt(1 + (proxies[:2] ** 2).sum(1))
        logits = -100 * (2 * (times - points @ proxies[:2].T) - 2)
        return torch.nn.functional.cross_entropy(torch.tensor(logits), torch.tensor(labels))

    assert loss(moved) < loss(start) / 2
    assert moved[2].tolist() == start[2].tolist()


def test_the_usual_weights_are_those_that_the_study_fitted():
    assert USUAL_WEIGHTS.tolist() == pytest.approx(results("placing_items")["weights"]["weights"], abs=0.15)
