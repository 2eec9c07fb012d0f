"""Test scores of the backbone hgcn beside its Euclidean twin and the KR head, and links on Disease.

HGCN's own scores on Song et al.'s graphs come from ``experiments.pooling.public_split``.
"""

from dataclasses import asdict, replace
from functools import partial
from itertools import product
from typing import Any

import riemhbp as rh
from experiments.hgcn import plan, tuning
from experiments.pooling.public_split import TASKS
from experiments.pooling.record import over_seeds
from experiments.shared.graphs import GRAPHS, Cell
from experiments.shared.study import Study, results
from experiments.tuning import presets
from experiments.tuning.choice import Search
from experiments.tuning.plan import TWIN

RESULTS_FILE = "hgcn"
SEEDS = 5
_SEEDS_WITH_KR_HEAD = 3  # its runs are the longest

# The backbone and the head's options of each row.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "HGCN": ("hgcn", {"head": "mlr"}),
    "Euclidean twin": ("hgcn", {"head": "mlr", "manifold": "euclidean"}),
    "HGCN, KR head": ("hgcn", {}),
    "GCN": ("gcn", {"head": "softmax"}),
    "HBP-KR": ("gcnii", {}),
}
DISEASE = ("link", "disease")
_WITH_KR_HEAD = [("classify", "cora"), ("classify", "airport"), ("classify", "citeseer"), ("link", "cora")]


def cell(model: str, task: str, graph: str) -> Cell:
    backbone, options = MODELS[model]
    return Cell(graph, options, backbone, task, default_size=True)


def twins_recipe(task: str, graph: str) -> rh.graph.Recipe:
    """The twin has no preset. It takes its own best trial, as the preset is the best trial on Lorentz."""
    if (task, graph) == DISEASE:
        return plan.TWIN_ON_DISEASE.best_recipe(results(tuning.RESULTS_FILE))
    return Search(graph, task, TWIN).winner(results(presets.RESULTS_FILE)).recipe()


def record(study: Study, model: str, task: str, graph: str) -> None:
    own_cell = cell(model, task, graph)
    recipe = twins_recipe(task, graph) if model == "Euclidean twin" else own_cell.preset()
    seeds = _SEEDS_WITH_KR_HEAD if model == "HGCN, KR head" else SEEDS
    if study.quick:
        recipe = replace(recipe, epochs=1, hidden=4)
        seeds = 1
    study.run(own_cell.name, partial(over_seeds, study, own_cell), recipe=asdict(recipe), seeds=seeds)


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    for model in MODELS:
        record(study, model, *DISEASE)
    if study.quick:
        return
    for case in _WITH_KR_HEAD:
        record(study, "HGCN, KR head", *case)
    for task, graph in product(TASKS, GRAPHS):
        record(study, "Euclidean twin", task, graph)


if __name__ == "__main__":
    main()
