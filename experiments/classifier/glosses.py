"""Classify WordNet glosses with and without their taxonomy, beside Euclidean and logistic baselines.

Each row tries its settings with the first seed, and keeps the best on validation data: logistic regression by accuracy,
the others by mean tree distance. Only that choice is then scored on the test data.
"""

import statistics
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import riemhbp as rh
from experiments.classifier import gloss_data
from experiments.classifier.gloss_data import Glosses, Split
from experiments.classifier.gloss_scores import scores
from experiments.shared.measure import mean_scores
from experiments.shared.study import Study
from riemhbp.estimators._internal import calibrate

SHOTS = (5, 20, 50)  # training examples of each class
DIMS = (256, 32, 8, 2)
ARMS = ("taxonomy", "no taxonomy", "euclidean")
HIERARCHY_WEIGHTS = (3, 30)  # tried besides the default
SEEDS = 3
PATIENCE = 3
LOGISTIC_CHOICES = [{"C": inverse_penalty} for inverse_penalty in (1, 3, 10, 30, 100)]

# A fitted model: a function from features to the classes' probabilities.
Predict = Callable[[np.ndarray], np.ndarray]


def our_choices(dim: int) -> list[dict[str, Any]]:
    """The settings to try, which are the same for every arm. ``hierarchy_weight`` keeps its default."""
    learning_rate = 0.005 if dim > 8 else 0.01
    choices = []
    for noise, temperature in product((0, 0.5), (0.06, 0.1)):
        choices.append({"lr": learning_rate, "noise": noise, "temperature": temperature})
    return choices


def fit_logistic(split: Split, seed: int, **options: Any) -> Predict:
    """Calibrated on the validation rows, as ours is. Its solver needs no seed."""
    model = LogisticRegression(max_iter=300, **options).fit(split.training.features, split.training.labels)
    logits = model.decision_function(split.validation.features)
    truth = np.searchsorted(model.classes_, split.validation.labels)
    _, factor = calibrate(torch.tensor(logits), torch.tensor(truth))

    def predict(features: np.ndarray) -> np.ndarray:
        return softmax(factor * model.decision_function(features), 1)

    return predict


def fit_ours(split: Split, seed: int, **options: Any) -> Predict:
    training, validation, _ = split
    model = rh.HyperbolicClassifier(random_state=seed, **options)
    model.fit(training.features, training.labels, X_val=validation.features, y_val=validation.labels)
    return model.predict_proba


def compare(
    fit: Callable[..., Predict], data: Glosses, taxonomy: rh.Taxonomy, shots: int, choices: list[Any], **fixed: Any
) -> dict[str, Any]:
    """Pick one of the choices on validation data, and give its test scores over the seeds."""
    split = gloss_data.split(data, shots, seed=0)
    candidates = [fit(split, 0, **fixed, **choice) for choice in choices]
    trials = [scores(taxonomy, predict(split.validation.features), split.validation.labels) for predict in candidates]
    if fit is fit_logistic:
        best = np.argmax([trial["accuracy"] for trial in trials])
    else:
        best = np.argmin([trial["distance"] for trial in trials])

    models = [candidates[best]]
    for seed in range(1, SEEDS):
        models.append(fit(gloss_data.split(data, shots, seed), seed, **fixed, **choices[best]))
    runs = [scores(taxonomy, predict(split.test.features), split.test.labels) for predict in models]
    return {
        "chosen": choices[best],
        "validation": [{"accuracy": trial["accuracy"], "distance": trial["distance"]} for trial in trials],
        **mean_scores(runs),
        "accuracy_std": statistics.stdev(run["accuracy"] for run in runs),
        "distance_std": statistics.stdev(run["distance"] for run in runs),
        "runs": runs,
    }


def record_table(study: Study, data: Glosses, tree: rh.Hierarchy, taxonomy: rh.Taxonomy, shots: int) -> None:
    """Every row with this many examples of each class."""
    logistic = partial(compare, fit_logistic, data, taxonomy)
    study.run(f"{shots}/logistic", logistic, shots=shots, choices=LOGISTIC_CHOICES)

    dims = [min(DIMS)] if study.quick else DIMS
    stopping = {"max_iter": 1} if study.quick else {"patience": PATIENCE}
    for dim, arm in product(dims, ARMS):
        fit = partial(fit_ours, hierarchy=tree if arm == "taxonomy" else None)
        study.run(
            f"{shots}/{dim}/{arm}",
            partial(compare, fit, data, taxonomy),
            shots=shots,
            choices=our_choices(dim),
            dim=dim,
            manifold="euclidean" if arm == "euclidean" else "lorentz",
            **stopping,
        )


def record_weights(study: Study, data: Glosses, tree: rh.Hierarchy, taxonomy: rh.Taxonomy) -> None:
    """Other weights of the taxonomy, with the settings that the largest model chose, once it has run."""
    shots = max(SHOTS)
    largest = study.results().get(f"{shots}/{max(DIMS)}/taxonomy")
    if largest is None:
        return
    run = partial(compare, partial(fit_ours, hierarchy=tree), data, taxonomy)
    choices = [largest["chosen"]]
    for weight in HIERARCHY_WEIGHTS:
        study.run(f"weight {weight}", run, shots=shots, choices=choices, patience=PATIENCE, hierarchy_weight=weight)


def main() -> None:
    study = Study("glosses", __doc__)
    data = gloss_data.stand_in() if study.quick else gloss_data.load()
    tree = rh.datasets.load_hierarchy("wordnet-nouns")
    taxonomy = rh.Taxonomy(tree, data.classes.tolist())
    if study.quick:
        record_table(study, data, tree, taxonomy, min(SHOTS))
        return
    for shots in SHOTS:
        record_table(study, data, tree, taxonomy, shots)
    record_weights(study, data, tree, taxonomy)


if __name__ == "__main__":
    main()
