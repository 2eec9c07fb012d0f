"""The tables of the scikit-learn classifier."""

from experiments.classifier.glosses import ARMS, DIMS, HIERARCHY_WEIGHTS, SHOTS
from experiments.heads.multi_label import MODELS, TASKS
from experiments.shared.study import results
from experiments.tables.sources import Rows, mean_and_std, percent

_SCORES = ["Accuracy", "Tree distance", "Of mistakes", "Precision at 5"]
_WITH_NEAREST_RULE = ("logistic", "taxonomy")


def glosses() -> Rows:
    """The largest dimension only."""
    runs = results("glosses")
    yield ["Examples of each class", "Model", *_SCORES]
    for shots in sorted(SHOTS, reverse=True):
        models = {"logistic": runs[f"{shots}/logistic"]}
        for arm in ARMS:
            models[arm] = runs[f"{shots}/{max(DIMS)}/{arm}"]
        for title, run in models.items():
            yield [str(shots), *_likeliest_row(title, run)]
            if title in _WITH_NEAREST_RULE:
                yield ["", *_nearest_row(run)]


def gloss_dimensions() -> Rows:
    runs = results("glosses")
    yield ["Dimensions", *ARMS]
    for dim in sorted(DIMS, reverse=True)[1:]:
        arms = [runs[f"{max(SHOTS)}/{dim}/{arm}"] for arm in ARMS]
        yield [str(dim), *(f"{mean_and_std(run, 'accuracy')} / {run['distance']:.2f}" for run in arms)]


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
    yield ["`hierarchy_weight`", *_SCORES]
    for weight in HIERARCHY_WEIGHTS:
        run = runs[f"weight {weight}"]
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
    "gloss_dimensions": gloss_dimensions,
    "gloss_weights": gloss_weights,
    "gloss_thresholds": gloss_thresholds,
    "multi_label": multi_label,
    "tabular": tabular,
}
