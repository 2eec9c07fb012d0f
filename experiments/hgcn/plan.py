"""The trials of the backbone hgcn. Each runs on Lorentz and in Euclidean space, with the head mlr and one seed."""

from typing import Any

import riemhbp as rh
from experiments.tuning.plan import label_of

Change = dict[str, Any]  # fields of the recipe, with their new values

MANIFOLDS = ("lorentz", "euclidean")
_SHORT = {"backbone": "hgcn", "epochs": 200, "patience": 200}
_NO_DECAY = {"dropout": 0.0, "input_decay": 0.0, "layer_decay": 0.0}
_WORD_LINKS = {**_NO_DECAY, "features": "unit", "input_dropout": 0.5}
_MEASUREMENTS = {**_NO_DECAY, "features": "standard", "input_dropout": 0.0}

# What the trials of each task and graph start from.
STARTS: dict[tuple[str, str], Change] = {
    ("classify", "cora"): {"consistency": 1.0},
    ("classify", "airport"): _MEASUREMENTS,
    ("classify", "citeseer"): {"consistency": 1.0},
    ("classify", "pubmed"): {"hidden": 32, "epochs": 100},
    ("link", "cora"): _WORD_LINKS,
    ("link", "airport"): _MEASUREMENTS,
    ("link", "citeseer"): _WORD_LINKS,
    ("link", "pubmed"): {**_WORD_LINKS, "hidden": 32, "input_dropout": 0.3},
    ("link", "disease"): {**_MEASUREMENTS, "features": "raw"},
}

_UNIT_ROWS = {"features": "unit", "input_dropout": 0.7}
_DEEP = {**_UNIT_ROWS, "layers": 4, "alpha": 0.1, "theta": 0.1, "dropout": 0.3}
_WORD_CLASSES: list[Change] = [{}, {"consistency": 2.0, "dropout": 0.3}, _DEEP, {**_DEEP, "consistency": 2.0}]
# PubMed has no trials, because its runs are long.
CHANGES: dict[tuple[str, str], list[Change]] = {
    ("classify", "cora"): _WORD_CLASSES,
    ("classify", "airport"): [{}, {"alpha": 0.5, "layers": 3}, {"dropout": 0.1, "input_decay": 1e-4}],
    ("classify", "citeseer"): _WORD_CLASSES,
    ("link", "cora"): [{}, {"input_dropout": 0.7}, {"alpha": 0.2, "input_dropout": 0.7}],
    ("link", "airport"): [{}, {"lr": 0.003}],
    ("link", "citeseer"): [{"input_dropout": 0.7}, {"alpha": 0.2, "input_dropout": 0.7}],
    ("link", "disease"): [{}, {"features": "standard"}, {"lr": 0.003}, {"layers": 3}],
}

# The KR head is tried on Lorentz alone: as it is, and with what suits it on GCNII.
KR_CHANGES: dict[tuple[str, str], list[Change]] = {
    ("classify", "cora"): [{}, {"temperature": 0.2, "consistency": 1.5}],
    ("classify", "citeseer"): [_DEEP, {**_DEEP, "temperature": 0.2, "consistency": 3.0}],
}


def name_of(task: str, graph: str, arm: str, change: Change) -> str:
    """The key of a trial's result. The arm is a manifold, or ``"kr"``."""
    return f"{task}/{graph}/{arm}/{label_of(change)}"


def recipe_of(task: str, graph: str, change: Change) -> rh.graph.Recipe:
    return rh.graph.Recipe(**_SHORT | STARTS[task, graph] | change)


def best_change(task: str, graph: str, manifold: str, results: dict[str, Any]) -> Change:
    """The trial with the best validation score. Of equal ones, it is the first. Without trials, it is the start."""
    if (task, graph) not in CHANGES:
        return {}
    return max(CHANGES[task, graph], key=lambda change: results[name_of(task, graph, manifold, change)]["validation"])
