"""Tune the backbone hgcn on Disease, and with the KR head. A trial has one seed, and records its validation score."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

from torch_geometric.data import Data

import riemhbp as rh
from experiments.hgcn import plan
from experiments.shared.graph_internals import nodes_in, untrained_model
from experiments.shared.graphs import load_graph
from experiments.shared.study import Study
from experiments.tuning.plan import Change
from experiments.tuning.validation import FIRST_SEED
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._nodes._objective import FullBatch
from riemhbp.graph._nodes._scores import accuracy_of
from riemhbp.graph._training import fit

RESULTS_FILE = "hgcn_tuning"


def validate(study: Study, task: str, graph: str, recipe: dict[str, Any], seed: int, **options: Any) -> dict[str, Any]:
    data = load_graph(study, graph)
    if task == "classify":
        return _validate_classifier(data, rh.graph.Recipe(**recipe), seed, **options)
    run = rh.graph.predict_links(data, recipe=rh.graph.Recipe(**recipe), seed=seed, **options)
    return {"validation": run.validation_auroc, "epoch": run.epoch}


def _validate_classifier(data: Data, recipe: rh.graph.Recipe, seed: int, **options: Any) -> dict[str, Any]:
    """Train as ``rh.graph.classify`` does, and leave out its scoring of the test nodes."""
    with seeded(seed):
        model = untrained_model(data, recipe, temperature=recipe.temperature, **options)
        objective = FullBatch(model, data, nodes_in(data.train_mask), data.y)
        accuracy = partial(accuracy_of, model, objective, nodes_in(data.val_mask), data.y)
        run = fit(model, objective.losses, accuracy, None)
    return {"validation": run.best, "epoch": run.epoch}


def record(study: Study, search: plan.Search, change: Change) -> None:
    recipe = search.recipe_of(change)
    if study.quick:
        recipe = replace(recipe, epochs=1, hidden=4)
    run = partial(validate, study, search.task, search.graph)
    study.run(search.name_of(change), run, recipe=asdict(recipe), seed=FIRST_SEED, **plan.ARMS[search.arm])


def main() -> None:
    study = Study(RESULTS_FILE, __doc__)
    for search in plan.SEARCHES:
        for change in search.changes:
            record(study, search, change)


if __name__ == "__main__":
    main()
