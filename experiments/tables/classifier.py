"""The tables of the scikit-learn classifier."""

from itertools import product

from experiments.classifier.glosses import ARMS, DIMS, HIERARCHY_WEIGHTS, SHOTS
from experiments.heads.multi_label import MODELS, TASKS
from experiments.tables.sources import Rows, mean_and_std, percent, results
from riemhbp.nn._internal import HIERARCHY_WEIGHT

_SCORES = ["Accuracy", "Tree distance", "Of mistakes", "Precision at 5"]


def glosses(shots: str) -> Rows:
    runs = results("glosses")
    yield ["", *_SCORES]
    yield _likeliest_row("logistic", runs[f"{shots}/logistic"])
    yield _nearest_row(runs[f"{shots}/logistic"])
    for dim, arm in product(DIMS, ARMS):
        run = runs[f"{shots}/{dim}/{arm}"]
        yield _likeliest_row(f"{dim} dimensions, {arm}", run)
        if dim == max(DIMS):
            yield _nearest_row(run)


def _likeliest_row(title: str, run: dict[str, float]) -> list[str]:
    return [
        title,
        mean_and_std(run, "accuracy"),
        f"{run['distance']:.2f} ± {run['distance_std']:.2f}",
        f"{run['mistakes']:.2f}",
        percent(run["precision_at_5"]),
    ]


def _nearest_row(run: dict[str, float]) -> list[str]:
    return [
        "↳ by the nearest rule",
        percent(run["nearest_accuracy"]),
        f"{run['nearest_distance']:.2f}",
        f"{run['nearest_mistakes']:.2f}",
        percent(run["nearest_precision_at_5"]),
    ]


def gloss_weights() -> Rows:
    runs = results("glosses")
    by_weight = {HIERARCHY_WEIGHT: runs["50/256/taxonomy"]}  # the main table has the default weight
    for weight in HIERARCHY_WEIGHTS:
        by_weight[weight] = runs[f"weight {weight}"]

    yield ["`hierarchy_weight`", *_SCORES]
    for weight, run in by_weight.items():
        yield [
            str(weight),
            mean_and_std(run, "accuracy"),
            f"{run['distance']:.2f}",
            f"{run['mistakes']:.2f}",
            percent(run["precision_at_5"]),
        ]


def gloss_thresholds() -> Rows:
    runs = results("glosses")
    models = {"taxonomy": "256/taxonomy", "no taxonomy": "256/no taxonomy", "logistic": "logistic"}
    yield ["Examples of each class", "Model", "Right", "The root", "Mean depth"]
    for shots in SHOTS:
        for title, key in models.items():
            run = runs[f"{shots}/{key}"]
            yield [str(shots), title, f"{run['right']:.1%}", f"{run['root']:.1%}", f"{run['depth']:.1f}"]


def tabular() -> Rows:
    runs = results("tabular")
    models = list(runs["wine"])
    yield ["", *models]
    for name, run in runs.items():
        accuracies = [percent(run[model]) for model in models]
        yield [name.replace("_", " "), *accuracies]


def multi_label() -> Rows:
    runs = results("multi_label")
    yield ["", *(task.capitalize() for task in TASKS)]
    for model in MODELS:
        yield [model, *(mean_and_std(runs[f"{task}/{model}"], "f1") for task in TASKS)]


TABLES = {
    "glosses": glosses,
    "gloss_weights": gloss_weights,
    "gloss_thresholds": gloss_thresholds,
    "multi_label": multi_label,
    "tabular": tabular,
}
