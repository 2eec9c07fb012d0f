"""Song et al.'s Table 4, on ogbn-arxiv and ogbn-products. It needs their unpacked files under the data root."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch

import riemhbp as rh
from experiments.shared.graphs import classify, load_graph
from experiments.shared.study import Study

HEADS: dict[str, dict[str, Any]] = {
    "baseline": {"head": "softmax"},
    "HBP": {"head": "bilinear"},
    "HBP-KR": {"dim": 512},
}


def score(study: Study, graph: str, **settings: Any) -> dict[str, Any]:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return classify(load_graph(study, graph), graph, device=device, **settings)


def main() -> None:
    study = Study("ogb_table", __doc__)
    seeds = 1 if study.quick else 3
    for graph in ("ogbn-arxiv", "ogbn-products"):
        recipe = rh.datasets.preset(graph)
        if study.quick:
            recipe = replace(recipe, epochs=1, hidden=8)
        for head, options in HEADS.items():
            name = f"{graph}/{head}"
            study.run(name, partial(score, study), graph=graph, recipe=asdict(recipe), seeds=seeds, **options)


if __name__ == "__main__":
    main()
