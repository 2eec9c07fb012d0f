"""The scikit-learn classifier."""

from experiments.classifier import glosses as gloss_script
from experiments.tables.sources import Rows, results, spread
from riemhbp.nn._internal import HIERARCHY_WEIGHT


def glosses(shots: str) -> Rows:
    yield ["", "Accuracy", "Tree distance", "Of mistakes", "Precision at 5"]
    found = results("glosses")
    for name in ["logistic", *(f"{dim}/{arm}" for dim in gloss_script.DIMS for arm in gloss_script.ARMS)]:
        run, title = found[f"{shots}/{name}"], name.replace("/", " dimensions, ")
        yield [title, spread(run, "accuracy"), f"{run['distance']:.2f} ± {run['distance_std']:.2f}", *_mistakes(run)]
        if name == "logistic" or name.startswith("256"):
            rest = f"{100 * run['nearest_accuracy']:.1f}", f"{run['nearest_distance']:.2f}", *_mistakes(run, "nearest_")
            yield ["↳ by the nearest rule", *rest]


def _mistakes(run: dict[str, float], rule: str = "") -> list[str]:
    return [f"{run[f'{rule}mistakes']:.2f}", f"{100 * run[f'{rule}precision_at_5']:.1f}"]


def gloss_weights() -> Rows:
    found = results("glosses")
    yield ["`hierarchy_weight`", "Accuracy", "Tree distance", "Of mistakes", "Precision at 5"]
    for weight in [HIERARCHY_WEIGHT, *gloss_script.WEIGHTS]:
        run = found["50/256/taxonomy" if weight == HIERARCHY_WEIGHT else f"weight {weight}"]
        yield [str(weight), spread(run, "accuracy"), f"{run['distance']:.2f}", *_mistakes(run)]


def gloss_thresholds() -> Rows:
    found = results("glosses")
    yield ["Examples of each class", "Model", "Right", "The root", "Mean depth"]
    for shots in gloss_script.SHOTS:
        for name in ("256/taxonomy", "256/no taxonomy", "logistic"):
            run = found[f"{shots}/{name}"]
            yield [str(shots), name.split("/")[-1], f"{run['right']:.1%}", f"{run['root']:.1%}", f"{run['depth']:.1f}"]


def tabular() -> Rows:
    found = results("tabular")
    yield ["", *found["wine"]]
    for name, run in found.items():
        yield [name.replace("_", " "), *(f"{100 * accuracy:.1f}" for accuracy in run.values())]
