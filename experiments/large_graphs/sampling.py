"""SAGE with the KR head on PubMed: neighbour-sampled training against full-batch training."""

from dataclasses import asdict, replace
from functools import partial

import riemhbp as rh
from experiments.shared.graphs import classify
from experiments.shared.study import Study


def main() -> None:
    study = Study("sampling", __doc__)
    graph = "digits" if study.quick else "pubmed"
    seeds = 1 if study.quick else 3
    data = rh.datasets.load_graph(graph, data_root=study.data_root)

    full_batch = rh.datasets.preset(graph, backbone="sage")
    if study.quick:
        full_batch = replace(full_batch, epochs=1)
    sampled = replace(full_batch, batch_size=32, neighbours=10)

    study.run("full batch", partial(classify, data), graph=graph, recipe=asdict(full_batch), seeds=seeds)
    study.run("sampled", partial(classify, data), graph=graph, recipe=asdict(sampled), seeds=seeds)


if __name__ == "__main__":
    main()
