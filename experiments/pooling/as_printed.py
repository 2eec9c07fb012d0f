"""Song et al.'s method exactly as they print it, on the public split."""

from functools import partial
from typing import Any

import torch

import riemhbp as rh
from experiments.shared.graphs import GRAPHS, load_graph, shortened
from experiments.shared.study import Study

RESULTS_FILE = "as_printed"
_SEEDS = 3


def over_seeds(study: Study, graph: str, seeds: int) -> dict[str, Any]:
    """A run that diverges is scored with its best weights until then."""
    data = load_graph(study, graph)
    recipe = rh.graph.Recipe.paper(data)
    if study.quick:
        recipe = shortened(recipe)
    accuracies = []
    diverged = 0
    for seed in range(seeds):
        try:
            model = rh.graph.classify(data, recipe=recipe, seed=seed, device=study.device).model
        except rh.DivergenceError as error:
            model = error.model
            diverged += 1
        with torch.no_grad():
            is_right = model.eval()(data).argmax(1).cpu() == data.y
        accuracies.append(is_right[data.test_mask].double().mean().item())
    return {"accuracies": accuracies, "diverged": diverged}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    for graph in GRAPHS[:1] if study.quick else GRAPHS:
        study.run(graph, partial(over_seeds, study, graph), seeds=1 if study.quick else _SEEDS)


if __name__ == "__main__":
    main()
