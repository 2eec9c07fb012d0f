"""Ideas for closing HBP-KR's gaps to Song et al. on CiteSeer and PubMed. Each is scored on validation data only."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from typing import Any
from unittest.mock import patch

import torch
from sklearn.neighbors import kneighbors_graph
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.nn import LabelPropagation
from torch_geometric.utils import from_scipy_sparse_matrix, to_undirected

import riemhbp as rh
from experiments.shared.graph_internals import class_count, nodes_in
from experiments.shared.graphs import Cell, load_graph
from experiments.shared.measure import mean_scores
from experiments.shared.study import Study
from experiments.tuning.plan import TRIAL_SEEDS
from experiments.tuning.validation import FIRST_SEED
from riemhbp.graph import Recipe
from riemhbp.graph._nodes import _objective

RESULTS_FILE = "gaps"
GRAPHS = ("citeseer", "pubmed")

_CONSISTENT_NODES = 4096
_SIMILAR_NODES = 2
_PSEUDO_LABELS = 100  # for each class
_SMOOTHING_STEPS = 20
_NEIGHBOURS_SHARE = 0.7


def probabilities(data: Data, recipe: Recipe, seed: int) -> Tensor:
    """Train, and give each node's class probabilities. So does every idea."""
    model = rh.graph.classify(data, recipe=recipe, seed=seed).model
    with torch.no_grad():
        return model(data).softmax(1)


def wider(data: Data, recipe: Recipe, seed: int) -> Tensor:
    """Chen et al. 2020 give GCNII this width on both graphs."""
    return probabilities(data, replace(recipe, hidden=256), seed)


def more_consistency(data: Data, recipe: Recipe, seed: int) -> Tensor:
    """With few nodes in a step, each node's running mean is renewed only rarely."""
    with patch.object(_objective, "ROWS", _CONSISTENT_NODES):
        return probabilities(data, replace(recipe, consistency=recipe.consistency or 1.0), seed)


def similar_edges(data: Data, recipe: Recipe, seed: int) -> Tensor:
    """Messages then reach the nodes that have no path to a label."""
    similar, _ = from_scipy_sparse_matrix(kneighbors_graph(data.x.numpy(), _SIMILAR_NODES, metric="cosine"))
    joined = data.clone()
    joined.edge_index = to_undirected(torch.cat([data.edge_index, similar], dim=1))
    return probabilities(joined, recipe, seed)


def self_training(data: Data, recipe: Recipe, seed: int) -> Tensor:
    """Train again, with the first model's surest predictions as further labels (Li et al. 2018)."""
    confidence, predicted = probabilities(data, recipe, seed).max(1)
    is_spare = ~(data.train_mask | data.val_mask | data.test_mask)
    grown = data.clone()
    for label in range(class_count(data)):
        candidates = nodes_in(is_spare & (predicted == label))
        surest = candidates[confidence[candidates].argsort(descending=True)[:_PSEUDO_LABELS]]
        grown.y[surest] = label
        grown.train_mask[surest] = True
    return probabilities(grown, recipe, seed)


def smoothed(data: Data, recipe: Recipe, seed: int) -> Tensor:
    """Spread the predictions and the training labels along the edges (Huang et al. 2021)."""
    start = probabilities(data, recipe, seed)
    start[data.train_mask] = torch.eye(class_count(data))[data.y[data.train_mask]]
    return LabelPropagation(_SMOOTHING_STEPS, _NEIGHBOURS_SHARE)(start, data.edge_index)


IDEAS: dict[str, Callable[[Data, Recipe, int], Tensor]] = {
    "None": probabilities,
    "A width of 256": wider,
    f"The consistency loss on {_CONSISTENT_NODES:,} nodes a step": more_consistency,
    f"Edges to each node's {_SIMILAR_NODES} most similar nodes": similar_edges,
    f"Self-training on {_PSEUDO_LABELS} nodes a class": self_training,
    "Predictions smoothed along the edges": smoothed,
}


def validate(study: Study, graph: str, idea: str, recipe: dict[str, Any], seeds: int) -> dict[str, Any]:
    data = load_graph(study, graph)
    runs = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        predicted = IDEAS[idea](data, Recipe(**recipe), seed).argmax(1)
        is_right = predicted[data.val_mask] == data.y[data.val_mask]
        runs.append({"accuracy": is_right.double().mean().item()})
    return {**mean_scores(runs), "runs": runs}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__)
    seeds = 1 if study.quick else TRIAL_SEEDS
    for graph, idea in product(GRAPHS[:1] if study.quick else GRAPHS, IDEAS):
        recipe = Cell(graph, default_size=True).recipe(study.quick)
        study.run(f"{graph}/{idea}", partial(validate, study, graph, idea), recipe=asdict(recipe), seeds=seeds)


if __name__ == "__main__":
    main()
