"""Node classification without a tuned preset, and the demo: test scores over three seeds."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import riemhbp as rh
from experiments.shared.study import Study
from riemhbp.graph import Recipe


def classify(data: Any, graph: str, recipe: dict[str, Any], seeds: int, **options: Any) -> dict[str, Any]:
    runs = [rh.graph.classify(data, recipe=Recipe(**recipe), seed=seed, **options) for seed in range(seeds)]
    return rh.graph.summarize(runs)


def main() -> None:
    study = Study("classification", __doc__)
    for graph in ["digits"] if study.quick else ["digits", "airport", "cora"]:
        data = rh.datasets.load_graph(graph, data_root=study.data_root)
        kind, recipe = ("preset", rh.datasets.preset(graph)) if graph == "digits" else ("generic", Recipe.generic(data))
        settings = asdict(replace(recipe, epochs=2) if study.quick else recipe)
        study.run(f"{graph}, {kind}", partial(classify, data), graph=graph, recipe=settings, seeds=3)


if __name__ == "__main__":
    main()
