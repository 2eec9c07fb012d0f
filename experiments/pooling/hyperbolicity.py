"""Gromov's delta of the four graphs, for Table 1 of Song et al."""

from dataclasses import asdict
from functools import partial
from typing import Any

import networkx as nx

import riemhbp as rh
from experiments.shared.study import Study


def measure(data_root: str | None, graph: str, size: int, samples: int) -> dict[str, Any]:
    edges = rh.datasets.load_graph(graph, data_root=data_root).edge_index
    whole = nx.Graph(edges.T.tolist())
    parts = (whole.subgraph(part).copy() for part in nx.connected_components(whole))
    diameter = max(nx.diameter(part, usebounds=True) for part in parts)
    return {**asdict(rh.analysis.graph_delta(edges, size=size, samples=samples)), "exact_diameter": diameter}


def main() -> None:
    study = Study("hyperbolicity", __doc__)
    for graph in ["digits"] if study.quick else ["airport", "pubmed", "citeseer", "cora"]:
        study.run(graph, partial(measure, study.data_root), graph=graph, size=10 if study.quick else 400, samples=20)


if __name__ == "__main__":
    main()
