"""Classify WordNet glosses with and without their taxonomy, beside Euclidean and logistic baselines.

Each row tries its settings with the first seed, and keeps the best on validation data: logistic regression by accuracy,
the others by mean tree distance. Only that choice is then scored on the test data.
"""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import riemhbp as rh
from experiments.classifier import gloss_data
from experiments.shared.study import Study
from riemhbp.estimators._internal import calibrate

SHOTS, DIMS, SEEDS = (5, 20, 50), (256, 32, 8, 2), 3
ARMS = ("taxonomy", "no taxonomy", "euclidean")
WEIGHTS = (3, 30)
THRESHOLD = 0.9
Part = tuple[np.ndarray, np.ndarray]
Predict = Callable[[np.ndarray], np.ndarray]


def grid(dim: int) -> list[dict[str, Any]]:
    """The same for every arm. ``hierarchy_weight`` keeps its default."""
    lr = 0.005 if dim > 8 else 0.01
    return [{"lr": lr, "noise": noise, "temperature": heat} for noise in (0, 0.5) for heat in (0.06, 0.1)]


def logistic(train: Part, validation: Part, seed: int, **options: Any) -> Predict:
    """Calibrated on the validation rows, as ours is."""
    model = LogisticRegression(max_iter=300, **options).fit(*train)
    codes = torch.tensor(np.searchsorted(model.classes_, validation[1]))
    factor = calibrate(torch.tensor(model.decision_function(validation[0])), codes)[1]
    return lambda x: softmax(factor * model.decision_function(x), 1)


def ours(train: Part, validation: Part, seed: int, **options: Any) -> Predict:
    model = rh.HyperbolicClassifier(random_state=seed, **options)
    return model.fit(*train, X_val=validation[0], y_val=validation[1]).predict_proba


def scores(taxonomy: rh.Taxonomy, probabilities: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    truth, found = np.searchsorted(taxonomy.classes, labels), {}
    nearest = np.searchsorted(taxonomy.classes, taxonomy.nearest(probabilities))
    for rule, predicted in {"": probabilities.argmax(1), "nearest_": nearest}.items():
        far = taxonomy.distances[truth, predicted]
        found |= {f"{rule}accuracy": np.mean(far == 0), f"{rule}distance": far.mean()}
        found[f"{rule}mistakes"] = far.sum() / max(1, np.count_nonzero(far))
    # Frome et al. 2013: the share of the k likeliest classes that lie among the truth's k nearest, ties included.
    k = min(5, len(taxonomy.classes))
    near = taxonomy.distances <= np.sort(taxonomy.distances)[:, k - 1, None]
    for rule, cost in {"": -probabilities, "nearest_": probabilities @ taxonomy.distances}.items():
        found[f"{rule}precision_at_5"] = near[truth[:, None], np.argsort(cost)[:, :k]].mean()
    place = {answer: node for node, answer in enumerate(taxonomy._answers)}
    nodes = np.array([place[answer] for answer in taxonomy.deepest(probabilities, THRESHOLD)])
    above, depth = taxonomy.node_probabilities(np.eye(len(taxonomy.classes))), taxonomy.tree.depth[nodes]
    found |= {"right": above[truth, nodes].mean(), "root": np.mean(depth == 0), "depth": depth.mean()}
    return {name: float(value) for name, value in found.items()}


def compare(
    fit: Callable[..., Predict], data: Any, taxonomy: rh.Taxonomy, shots: int, choices: list[Any], **fixed: Any
) -> dict[str, Any]:
    train, validation, test = gloss_data.split(data, shots, 0)
    models = [fit(train, validation, 0, **fixed, **choice) for choice in choices]
    trials = [scores(taxonomy, model(validation[0]), validation[1]) for model in models]
    best = int(np.argmin([-trial["accuracy"] if fit is logistic else trial["distance"] for trial in trials]))
    others = (fit(*gloss_data.split(data, shots, seed)[:2], seed, **fixed, **choices[best]) for seed in range(1, SEEDS))
    runs = [scores(taxonomy, model(test[0]), test[1]) for model in (models[best], *others)]
    summary = {name: statistics.fmean(run[name] for run in runs) for name in runs[0]}
    summary |= {f"{name}_std": statistics.stdev(run[name] for run in runs) for name in ("accuracy", "distance")}
    seen = [{name: trial[name] for name in ("accuracy", "distance")} for trial in trials]
    return {"chosen": choices[best], "validation": seen, **summary, "runs": runs}


def main() -> None:
    study = Study("glosses", __doc__)
    data, tree = (
        gloss_data.stand_in() if study.quick else gloss_data.load(),
        rh.datasets.load_hierarchy("wordnet-nouns"),
    )
    taxonomy = rh.Taxonomy(tree, data["classes"].tolist())
    for shots in SHOTS[:1] if study.quick else SHOTS:
        choices = [{"C": strength} for strength in (1, 3, 10, 30, 100)]
        study.run(f"{shots}/logistic", partial(compare, logistic, data, taxonomy), shots=shots, choices=choices)
        for dim, arm in ((dim, arm) for dim in (DIMS[-1:] if study.quick else DIMS) for arm in ARMS):
            fit = partial(ours, hierarchy=tree if arm == "taxonomy" else None)
            fixed = {"dim": dim, "manifold": "euclidean" if arm == "euclidean" else "lorentz"}
            fixed |= {"max_iter": 1} if study.quick else {"patience": 3}
            row = partial(compare, fit, data, taxonomy)
            study.run(f"{shots}/{dim}/{arm}", row, shots=shots, choices=grid(dim), **fixed)
    for weight in () if study.quick else WEIGHTS:
        chosen = study.entries().get(f"{SHOTS[-1]}/{DIMS[0]}/taxonomy", {}).get("result", {}).get("chosen")
        row = partial(compare, partial(ours, hierarchy=tree), data, taxonomy)
        if chosen:
            study.run(f"weight {weight}", row, shots=SHOTS[-1], choices=[chosen], patience=3, hierarchy_weight=weight)


if __name__ == "__main__":
    main()
