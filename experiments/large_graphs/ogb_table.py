"""Song et al.'s Table 4, on ogbn-arxiv and ogbn-products. It needs their unpacked files under the data root."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch

import riemhbp as rh
from experiments.heads.classification import classify
from experiments.shared.graphs import graph
from experiments.shared.study import Study

HEADS: dict[str, dict[str, Any]] = {
    "baseline": {"head": "softmax"},
    "HBP": {"head": "bilinear"},
    "HBP-KR": {"dim": 512},
}


def run(study: Study, **settings: Any) -> dict[str, Any]:
    data = graph(settings["graph"], "public", study.data_root, study.quick)
    return classify(data, device="cuda" if torch.cuda.is_available() else "cpu", **settings)


def main() -> None:
    study = Study("ogb_table", __doc__)
    for name in ("ogbn-arxiv", "ogbn-products"):
        recipe, seeds = rh.datasets.preset(name), 1 if study.quick else 3
        recipe = replace(recipe, epochs=1, hidden=8) if study.quick else recipe
        for head, options in HEADS.items():
            study.run(f"{name}/{head}", partial(run, study), graph=name, recipe=asdict(recipe), seeds=seeds, **options)


if __name__ == "__main__":
    main()
