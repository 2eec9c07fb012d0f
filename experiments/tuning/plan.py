"""The trials that the presets are chosen from. Each is a small change to a starting recipe.

On GCNII, the KR head and the softmax baseline get equally many trials on each graph.
"""

from dataclasses import dataclass, replace
from typing import Any

import riemhbp as rh
from experiments.shared.graphs import CITATION_GRAPHS

# Fields of the recipe, or options of the head, with their new values.
Change = dict[str, Any]

# The backbone and the head of each arm, which is a model that is tuned.
ARMS = {
    "kr": ("gcnii", "kr"),
    "softmax": ("gcnii", "softmax"),
    "bilinear": ("gcnii", "bilinear"),
    "baseline": ("gcn", "softmax"),
}

# Changes to one thing at a time, on every graph but PubMed.
LINK_CHANGES: list[Change] = [
    {},
    {"lr": 0.003},
    {"hidden": 128},
    {"input_dropout": 0.5},
    {"dropout": 0.2},
    {"epochs": 800, "patience": 300},
]
_FOR_BOTH_HEADS: list[Change] = [{}, {"consistency": 1.0}, {"consistency": 3.0}, {"hidden": 128, "layers": 8}]
BASIC_CHANGES: dict[str, list[Change]] = {
    "kr": [
        *_FOR_BOTH_HEADS,
        {"temperature": 0.05},
        {"temperature": 0.2},
        {"learn_curvature": True},
        {"max_radius": 0.5},
        {"centroid_start": True},
        {"unlabelled_kr": True},
    ],
    "softmax": [
        *_FOR_BOTH_HEADS,
        {"lr": 0.005},
        {"dropout": 0.3},
        {"input_dropout": 0.8},
        {"input_decay": 1e-4},
        {"layer_decay": 1e-3},
        {"alpha": 0.2},
    ],
}
GCN_CHANGES: list[Change] = [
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

# Cora and CiteSeer also get a finer search, around the basic changes that help. Each of its trials includes the
# graph's change below.
FINE_SEARCH_BASE: dict[str, Change] = {"cora": {}, "citeseer": {"dropout": 0.3}}
FINE_CHANGES: dict[str, list[Change]] = {
    "kr": [
        {},
        {"temperature": 0.35},
        {"temperature": 0.6},
        {"input_decay": 1e-4},
        {"temperature": 0.2, "consistency": 3.0},
        {"temperature": 0.35, "consistency": 10.0},
        {"temperature": 0.2, "hidden": 256, "layers": 8},
    ],
    "softmax": [
        {},
        {"lr": 0.02},
        {"alpha": 0.15},
        {"input_decay": 2e-4},
        {"input_decay": 1e-4, "consistency": 1.0},
        {"consistency": 0.3},
        {"hidden": 256, "layers": 8},
    ],
    "bilinear": [{}, {"consistency": 1.0}],
}

# On Cora the best trials are close, so each head's best and two settings near it are compared with four seeds.
FOUR_SEED_CHANGES: dict[str, list[Change]] = {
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
    "baseline": GCN_CHANGES[:4],
    "kr": [{}, {"consistency": 1.0}, {"temperature": 0.3}, {"temperature": 0.2, "consistency": 3.0}],
    "softmax": [{}, {"consistency": 1.0}, {"dropout": 0.3}, {"input_decay": 1e-4}],
}
PUBMED_LINK_CHANGES: list[Change] = [{}, {"input_dropout": 0.3}, {"input_dropout": 0.3, "epochs": 800, "patience": 300}]


@dataclass(frozen=True)
class Trial:
    graph: str
    task: str
    arm: str
    change: Change
    seeds: int = 2

    @property
    def name(self) -> str:
        """The key of its result."""
        label = ", ".join(f"{name} {value}" for name, value in self.change.items()) or "preset"
        if self.seeds == 4:
            label += ", four seeds"
        return f"{self.task}/{self.graph}/{self.arm}/{label}"


def starting_recipe(graph: str, task: str, backbone: str) -> rh.graph.Recipe:
    """The preset, with its untuned value in each field that the trials choose."""
    preset = rh.datasets.preset(graph, backbone=backbone, task=task)
    recipe = replace(preset, temperature=None, consistency=None)
    if task == "classify" and graph == "citeseer":
        return replace(recipe, dropout=0.7)
    if task == "link" and graph == "airport":
        return replace(recipe, epochs=300, patience=100, input_dropout=0.0, lr=0.01)
    if task == "link" and graph in CITATION_GRAPHS:
        return replace(recipe, epochs=300, patience=100, input_dropout=0.8)
    return recipe


def trials(graph: str) -> list[Trial]:
    planned = _link_trials(graph) + _classification_trials(graph)
    by_name = {trial.name: trial for trial in planned}  # on Cora, both searches hold the unchanged start
    return list(by_name.values())


def _link_trials(graph: str) -> list[Trial]:
    changes = PUBMED_LINK_CHANGES if graph == "pubmed" else LINK_CHANGES
    planned = []
    for arm in ("kr", "baseline"):
        planned += [Trial(graph, "link", arm, change) for change in changes]
    return planned


def _classification_trials(graph: str) -> list[Trial]:
    basic = PUBMED_CHANGES if graph == "pubmed" else {"baseline": GCN_CHANGES, **BASIC_CHANGES}
    planned = []
    for arm, changes in basic.items():
        planned += [Trial(graph, "classify", arm, change) for change in changes]
    if graph in FINE_SEARCH_BASE:
        for arm, changes in FINE_CHANGES.items():
            planned += [Trial(graph, "classify", arm, FINE_SEARCH_BASE[graph] | change) for change in changes]
    if graph == "cora":
        for arm, changes in FOUR_SEED_CHANGES.items():
            planned += [Trial(graph, "classify", arm, change, seeds=4) for change in changes]
    return planned
