"""The trials that the presets are chosen from. Each is a small change to a starting recipe.

On each graph and task, every model gets equally many trials, with equally many seeds.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import riemhbp as rh
from experiments.shared.graphs import CITATION_GRAPHS, Cell

# Fields of the recipe, or options of the head, with their new values.
Change = dict[str, Any]

TRIAL_SEEDS = 2


class Arm(NamedTuple):
    """A model that is tuned. ``kind`` names its lists of changes."""

    backbone: str
    head: str
    kind: str
    manifold: str | None = None


TWIN = "HGCN's Euclidean twin"
ARMS = {
    "HBP-KR": Arm("gcnii", "kr", "kr"),
    "HBP": Arm("gcnii", "bilinear", "bilinear"),
    "GCNII": Arm("gcnii", "softmax", "softmax"),
    "GCN": Arm("gcn", "softmax", "two layers"),
    "GAT": Arm("gat", "softmax", "two layers"),
    "SAGE": Arm("sage", "softmax", "two layers"),
    "Transformer": Arm("transformer", "softmax", "two layers"),
    "HGCN": Arm("hgcn", "mlr", "hgcn"),
    TWIN: Arm("hgcn", "mlr", "hgcn", manifold="euclidean"),
}

# The starts are changes to `Recipe`'s defaults, and the same under every head.
UNREGULARISED = {"input_dropout": 0.0, "dropout": 0.0, "input_decay": 0.0, "layer_decay": 0.0}
_START: dict[str, Change] = {
    "citeseer": {"dropout": 0.7},
    "airport": {**UNREGULARISED, "features": "standard", "lr": 0.003, "epochs": 400, "patience": 200},
}
_GCNII_START: dict[str, Change] = {  # On the citation graphs, Chen et al. 2020's, but for the width and Cora's depth.
    "cora": {"layers": 32},
    "citeseer": {"layers": 32, "theta": 0.6, "input_dropout": 0.7},
    "pubmed": {"layers": 16, "theta": 0.4, "input_dropout": 0.5, "dropout": 0.5, "layer_decay": 5e-4},
    "airport": {"layers": 4, "alpha": 0.8, "theta": 1.5},
}
HGCN_START = {"epochs": 200, "patience": 200}
_LINK_START = {**UNREGULARISED, "features": "standard", "epochs": 300, "patience": 100}
_WORD_LINK_START = {"features": "unit", "input_dropout": 0.8}
_GCNII_LINK_START = {"layers": 4, "alpha": 0.2}

# Changes to one thing at a time, on every graph but PubMed.
LINK_CHANGES: list[Change] = [
    {},
    {"lr": 0.003},
    {"hidden": 128},
    {"input_dropout": 0.5},
    {"dropout": 0.2},
    {"epochs": 800, "patience": 300},
]
_FOR_GCNII: list[Change] = [{}, {"consistency": 3.0}, {"hidden": 128, "layers": 8}]
_FOR_FEW_LAYERS: list[Change] = [
    {},
    {"consistency": 1.0},
    {"input_dropout": 0.8},
    {"input_decay": 1e-4},
    {"dropout": 0.3},
    {"lr": 0.003},
    {"layer_decay": 0.005},
    {"input_decay": 0.002},
    {"hidden": 16},
    {"input_dropout": 0.8, "consistency": 1.0},
]
BASIC_CHANGES: dict[str, list[Change]] = {
    "kr": [
        *_FOR_GCNII,
        {"consistency": 1.0},
        {"temperature": 0.05},
        {"temperature": 0.2},
        {"learn_curvature": True},
        {"max_radius": 0.5},
        {"centroid_start": True},
        {"unlabelled_kr": True},
    ],
    "bilinear": [
        *_FOR_GCNII,
        {"consistency": 0.5},
        {"temperature": 0.01},
        {"temperature": 0.05},
        {"temperature": 0.2},
        {"input_decay": 1e-4},
        {"lr": 0.005},
        {"alpha": 0.2},
    ],
    "softmax": [
        *_FOR_GCNII,
        {"lr": 0.005},
        {"dropout": 0.3},
        {"consistency": 1.0},
        {"input_dropout": 0.8},
        {"input_decay": 1e-4},
        {"layer_decay": 1e-3},
        {"alpha": 0.2},
    ],
    "two layers": _FOR_FEW_LAYERS,
    "hgcn": _FOR_FEW_LAYERS,
}
# Airport's start has this rate already, so the trial takes the other graphs' rate.
_LOW_RATE = {"lr": 0.003}
_AIRPORT_RATE = {"lr": 0.01}

# Cora and CiteSeer also get a finer search, around the basic changes that help. On CiteSeer, each of its trials
# includes the base, and the base alone is one more.
CITESEER_BASE: Change = {"dropout": 0.3}
CITESEER_BASE_ALONE: dict[str, Change] = {
    "kr": {},
    "bilinear": {},
    # These kinds have had the base among their basic changes.
    "softmax": {"consistency": 1.0},
    "two layers": {"features": "unit"},
    "hgcn": {"features": "unit"},
}
_UNIT_ROWS = {"features": "unit", "input_dropout": 0.8}
DEEP_HGCN = {"features": "unit", "input_dropout": 0.7, "layers": 4, "alpha": 0.1, "theta": 0.1, "dropout": 0.3}
_FINE_FOR_FEW_LAYERS: list[Change] = [
    {"consistency": 2.0},
    {"consistency": 1.0, "input_decay": 1e-4},
    {**_UNIT_ROWS, "consistency": 1.0},
    {**_UNIT_ROWS, "consistency": 3.0, "input_decay": 0.002},
]
FINE_CHANGES: dict[str, list[Change]] = {
    "kr": [
        {"temperature": 0.35},
        {"temperature": 0.6},
        {"input_decay": 1e-4},
        {"temperature": 0.2, "consistency": 3.0},
        {"temperature": 0.35, "consistency": 10.0},
        {"temperature": 0.2, "hidden": 256, "layers": 8},
    ],
    "bilinear": [
        {"consistency": 1.0},
        {"consistency": 2.0},
        {"temperature": 0.05, "consistency": 1.0},
        {"temperature": 0.2, "consistency": 1.5},
        {"temperature": 0.2, "consistency": 3.0},
        {"input_decay": 1e-4, "consistency": 1.0},
    ],
    "softmax": [
        {"lr": 0.02},
        {"alpha": 0.15},
        {"input_decay": 2e-4},
        {"input_decay": 1e-4, "consistency": 1.0},
        {"consistency": 0.3},
        {"hidden": 256, "layers": 8},
    ],
    "two layers": [*_FINE_FOR_FEW_LAYERS, {"consistency": 1.0, "layers": 3}, {"consistency": 1.0, "hidden": 128}],
    "hgcn": [*_FINE_FOR_FEW_LAYERS, {**DEEP_HGCN, "consistency": 1.0}, {**DEEP_HGCN, "consistency": 2.0}],
}

# On Cora the best trials are close, so three settings are compared again with four seeds. For these kinds they are the
# best trial and two near it. For the others they are the three best trials.
FINALISTS = 3
FINALIST_SEEDS = 4
CHOSEN_FINALISTS: dict[str, list[Change]] = {
    "kr": [
        {"temperature": 0.2, "consistency": 3.0},
        {"temperature": 0.2, "consistency": 1.5},
        {"temperature": 0.35, "consistency": 1.0},
    ],
    "softmax": [
        {"input_decay": 1e-4, "consistency": 1.0},
        {"input_decay": 1e-4, "consistency": 2.0},
        {"input_decay": 2e-4, "consistency": 0.5},
    ],
}

# PubMed gets fewer trials, because its runs are long.
PUBMED_CHANGES: dict[str, list[Change]] = {
    "kr": [{}, {"consistency": 1.0}, {"temperature": 0.3}, {"temperature": 0.2, "consistency": 3.0}],
    "bilinear": [{}, {"consistency": 1.0}, {"temperature": 0.03}, {"temperature": 0.2}],
    "softmax": [{}, {"consistency": 1.0}, {"dropout": 0.3}, {"input_decay": 1e-4}],
    "two layers": _FOR_FEW_LAYERS[:4],
    "hgcn": _FOR_FEW_LAYERS[:4],
}
PUBMED_LINK_CHANGES: list[Change] = [{}, {"input_dropout": 0.3}, {"input_dropout": 0.3, "epochs": 800, "patience": 300}]


@dataclass(frozen=True)
class Trial:
    graph: str
    task: str
    arm: str
    change: Change
    seeds: int = TRIAL_SEEDS

    @property
    def name(self) -> str:
        """The key of its result."""
        name = f"{self.task}/{self.graph}/{self.arm}/{label_of(self.change)}"
        return f"{name}, four seeds" if self.seeds == FINALIST_SEEDS else name

    def recipe(self) -> rh.graph.Recipe:
        """The start, with those of the changes that are fields of a recipe."""
        names = {field.name for field in fields(rh.graph.Recipe)}
        changes = {name: value for name, value in self.change.items() if name in names}
        return replace(starting_recipe(self.graph, self.task, ARMS[self.arm].backbone), **changes)


def label_of(change: Change) -> str:
    return ", ".join(f"{name} {value}" for name, value in change.items()) or "the start"


def starting_recipe(graph: str, task: str, backbone: str) -> rh.graph.Recipe:
    if task == "link":
        settings = _LINK_START | (_WORD_LINK_START if graph in CITATION_GRAPHS else {})
        by_backbone = {"gcnii": _GCNII_LINK_START}
    else:
        settings = _START.get(graph, {})
        by_backbone = {"gcnii": _GCNII_START[graph], "hgcn": HGCN_START}
    return rh.graph.Recipe(backbone=backbone, **settings | by_backbone.get(backbone, {}))


def untuned(cell: Cell) -> rh.graph.Recipe:
    """A cell's recipe if it takes the start, and not a preset."""
    return cell.adjusted(starting_recipe(cell.graph, cell.task, cell.backbone))


def first_trials(graph: str, task: str, arm: str) -> list[Trial]:
    """All but the finalists."""
    if task == "link":
        changes = PUBMED_LINK_CHANGES if graph == "pubmed" else LINK_CHANGES
    else:
        changes = _classification_changes(graph, ARMS[arm].kind)
    return [Trial(graph, task, arm, change) for change in changes]


def _classification_changes(graph: str, kind: str) -> list[Change]:
    if graph == "pubmed":
        return PUBMED_CHANGES[kind]
    if graph == "airport":
        return [_AIRPORT_RATE if change == _LOW_RATE else change for change in BASIC_CHANGES[kind]]
    if graph == "cora":
        return BASIC_CHANGES[kind] + FINE_CHANGES[kind]
    fine_changes = [CITESEER_BASE_ALONE[kind], *FINE_CHANGES[kind]]
    return BASIC_CHANGES[kind] + [CITESEER_BASE | change for change in fine_changes]
