"""The tables on classifying items."""

from experiments.shared.study import results
from experiments.tables.sources import Rows, percent

_PER_CLASS = {0: "none", 1: "1", 5: "up to 5"}
_METHODS = {
    "cosine": "Cosine to the name",
    "words": "String match, by TF-IDF",
    "vote": "Vote of the neighbours",
    "logistic": "Logistic regression",
    "euclidean": 'Placer, `manifold="euclidean"`',
    "lorentz": "Placer",
}
_SETS = {
    "naics": "NAICS, test",
    "physh": "PhySH, validation",
    "artifact": "WordNet's artifacts, validation",
    "food": "WordNet's foods, validation",
}


def accuracy() -> Rows:
    found = results("placing_items")
    yield ["", "No examples", "1 example of each class", "Up to 5"]
    for method, title in _METHODS.items():
        runs = [found[f"naics {per_class} {method}"] for per_class in _PER_CLASS]
        yield [title, *(f"{percent(run['first'])} / {percent(run['among_k'])}" for run in runs)]


def trust() -> Rows:
    found = results("placing_items")
    yield [
        *("Items", "Examples of each class", "Overconfidence"),
        *("Have a safe answer", "Of those: right", "Their depth / the classes'"),
    ]
    for name, title in _SETS.items():
        for per_class, examples in _PER_CLASS.items():
            run = found[f"{name} {per_class} lorentz"]
            overconfidence = f"{100 * (run['probability'] - run['first']):+z.1f}"
            shares = [percent(run[score]) for score in ("safe", "safe_right")]
            yield [title, examples, overconfidence, *shares, f"{run['safe_depth']:.1f} / {run['class_depth']:.1f}"]


TABLES = {"items-accuracy": accuracy, "items-trust": trust}
