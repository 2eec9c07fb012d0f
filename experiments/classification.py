"""Node classification with default settings: test scores over three seeds."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import riemhbp as rh
from experiments.runner import Study

VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "digits": {"kr": {}},
    "airport": {"kr": {}, "softmax": {"head": "softmax"}, "generic": {}},
    "cora": {
        "kr": {},
        "poincare": {"manifold": "poincare"},
        "bilinear": {"head": "bilinear"},
        "squared_lorentzian": {"distance": "squared_lorentzian"},
        "generic": {},
        "softmax": {"head": "softmax"},
    },
}


def classify(data: Any, graph: str, recipe: dict[str, Any], seeds: int, **options: Any) -> dict[str, Any]:
    runs = [rh.graph.classify(data, recipe=rh.graph.Recipe(**recipe), seed=seed, **options) for seed in range(seeds)]
    return rh.graph.summarize(runs)


def main() -> None:
    study = Study("classification", __doc__)
    for graph in ["digits"] if study.quick else VARIANTS:
        data = rh.datasets.load_graph(graph, data_root=study.data_root)
        for variant, options in VARIANTS[graph].items():
            preset = rh.datasets.preset(graph, head=options.get("head", "kr"))
            recipe = rh.graph.Recipe.generic(data) if variant == "generic" else preset
            settings = asdict(replace(recipe, epochs=2) if study.quick else recipe)
            study.run(f"{graph}/{variant}", partial(classify, data), graph=graph, recipe=settings, seeds=3, **options)


if __name__ == "__main__":
    main()
