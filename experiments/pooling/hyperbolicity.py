"""Gromov's delta of the four graphs, for Table 1 of Song et al."""

from dataclasses import asdict
from functools import partial
from typing import Any

import networkx as nx
from torch import Tensor

import riemhbp as rh
from experiments.shared.study import Study


def exact_diameter(edges: Tensor) -> int:
    """The largest diameter of a connected component. Half of it bounds delta from above."""
    graph = nx.Graph(edges.T.tolist())
    components = [graph.subgraph(nodes).copy() for nodes in nx.connected_components(graph)]
    return max(nx.diameter(component, usebounds=True) for component in components)


def measure(data_root: str | None, graph: str, size: int, samples: int) -> dict[str, Any]:
    edges = rh.datasets.load_graph(graph, data_root=data_root).edge_index
    estimate = rh.analysis.graph_delta(edges, size=size, samples=samples)
    return {**asdict(estimate), "exact_diameter": exact_diameter(edges)}


def main() -> None:
    study = Study("hyperbolicity", __doc__)
    graphs = ["digits"] if study.quick else ["airport", "pubmed", "citeseer", "cora"]
    size = 10 if study.quick else 400
    for graph in graphs:
        study.run(graph, partial(measure, study.data_root), graph=graph, size=size, samples=20)


if __name__ == "__main__":
    main()
