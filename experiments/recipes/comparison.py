"""The generic recipe beside a tuned GCN, and ``--tune`` beside each preset. It takes about 45 core-minutes.

The named graphs' GCN and presets are those of ``pooling.public_split``. On the other graphs, the GCN is tuned here.
"""

from dataclasses import asdict
from functools import partial
from typing import Any

from torch_geometric.data import Data

import riemhbp as rh
from experiments.recipes.graphs import FOOD, TRIAL_SEED, load, validation_run
from experiments.shared.graphs import shortened
from experiments.shared.study import Study
from riemhbp.graph._nodes._search import Change, Tuning, search
from riemhbp.graph._recipe import GENERIC

RESULTS_FILE = "recipe_comparison"
NAMED = ("Cora", "CiteSeer", "PubMed", "Airport")
OTHERS = ("Cora, TF-IDF", "CiteSeer, TF-IDF", FOOD)
_SEEDS = 5

# Each is made to the best GCN so far, and kept if the validation accuracy rises.
_GCN_CHANGES: list[Change] = [
    {"features": "unit"},
    {"consistency": 1.0},
    {"consistency": 3.0},
    {"input_dropout": 0.8},
    {"dropout": 0.3},
    {"input_decay": 1e-4},
    {"input_decay": 0.002},
    {"layer_decay": 0.005},
    {"lr": 0.003},
    {"hidden": 16},
]


def _shortened(study: Study, recipe: rh.graph.Recipe) -> rh.graph.Recipe:
    return shortened(recipe) if study.quick else recipe


def _generic(study: Study, data: Data) -> rh.graph.Recipe:
    return _shortened(study, rh.graph.Recipe.generic(data))


def generic_scores(study: Study, graph: str, seeds: int, generic: dict[str, Any]) -> dict[str, Any]:
    """``generic`` is only recorded, so that a change to the generic recipe outdates the result."""
    runs = []
    for seed in range(seeds):
        data = load(study, graph, seed)
        runs.append(rh.graph.classify(data, recipe=_generic(study, data), seed=seed))
    return rh.graph.summarize(runs)


def tuned_scores(study: Study, graph: str, seeds: int, generic: dict[str, Any]) -> dict[str, Any]:
    """As ``classify --tune`` does on a graph without a preset. ``generic`` is only recorded."""
    data = load(study, graph, seed=0)
    tuning = rh.graph.tune(data, recipe=_generic(study, data))
    return _winner_scores(study, graph, tuning, "kr", seeds)


def gcn_scores(study: Study, graph: str, seeds: int, changes: list[Change]) -> dict[str, Any]:
    def accuracy_of(recipe: rh.graph.Recipe) -> float:
        return validation_run(study, graph, recipe, "softmax", TRIAL_SEED).validation_accuracy

    tuning = search(_shortened(study, rh.graph.Recipe(backbone="gcn")), changes, accuracy_of)
    return _winner_scores(study, graph, tuning, "softmax", seeds)


def _winner_scores(study: Study, graph: str, tuning: Tuning, head: str, seeds: int) -> dict[str, Any]:
    runs = []
    for seed in range(seeds):
        runs.append(rh.graph.classify(load(study, graph, seed), recipe=tuning.recipe, head=head, seed=seed))
    return {"recipe": asdict(tuning.recipe), "trials": tuning.trials, **rh.graph.summarize(runs)}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__)
    named = NAMED[:1] if study.quick else NAMED
    others = OTHERS[:1] if study.quick else OTHERS
    seeds = 1 if study.quick else _SEEDS
    generic = {kind: tables["classify"] for kind, tables in GENERIC.items()}
    for graph in [*named, *others]:
        study.run(f"{graph}/generic", partial(generic_scores, study, graph), seeds=seeds, generic=generic)
    for graph in others:
        study.run(f"{graph}/GCN", partial(gcn_scores, study, graph), seeds=seeds, changes=_GCN_CHANGES)
    for graph in named:
        study.run(f"{graph}/tune", partial(tuned_scores, study, graph), seeds=seeds, generic=generic)


if __name__ == "__main__":
    main()
