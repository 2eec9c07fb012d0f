"""SAGE with the KR head on PubMed: neighbour-sampled training against full-batch training."""

from dataclasses import asdict, replace
from functools import partial

import riemhbp as rh
from experiments.heads.classification import classify
from experiments.shared.study import Study

MODES = {"full batch": {}, "sampled": {"batch_size": 32, "neighbours": 10}}


def main() -> None:
    study = Study("sampling", __doc__)
    graph, changes = ("digits", {"epochs": 1}) if study.quick else ("pubmed", {})
    data = rh.datasets.load_graph(graph, data_root=study.data_root)
    for name, mode in MODES.items():
        recipe = asdict(replace(rh.datasets.preset(graph, backbone="sage"), **mode, **changes))
        study.run(name, partial(classify, data), graph=graph, recipe=recipe, seeds=1 if study.quick else 3)


if __name__ == "__main__":
    main()
