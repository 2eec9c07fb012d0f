"""Each head and model on Cora and Airport: its scores, its cost, and how far it and its backbone stretch distances.

Song et al.'s thesis is that pooling does the stretching, so that the backbone's Lipschitz constant can stay small.
Each row runs in a process of its own, for its peak memory. The runs named "time" need an idle machine.
"""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

import riemhbp as rh
from experiments.shared.graph_internals import full_batch_step
from experiments.shared.graphs import HEADS, Cell, load_graph, train
from experiments.shared.measure import in_new_process, mean_scores, median_seconds, peak_gigabytes
from experiments.shared.study import Study

ROWS = HEADS | {
    "HBP-KR, Poincaré ball": {"manifold": "poincare"},
    "HBP-KR, squared Lorentzian": {"distance": "squared_lorentzian"},
    "HBP-KR, no penalty": {"kr_weight": 0},
    "Random Maclaurin": {"head": "maclaurin"},
    "hyperbolic, no pooling": {"head": "linear"},
}


def scaled(rows: Tensor) -> Tensor:
    """The rows divided by the root mean square of their norms."""
    return rows / rows.square().sum(1).mean().sqrt()


def stretching(model: rh.graph.NodeClassifier, inputs: Tensor, features: Tensor) -> dict[str, float]:
    """Ratios of the distances after the backbone, or after the head, to those before it.

    The head rescales the features, which would undo a mere factor. So the ratios to compare are of scaled rows.
    """
    points = model.classifier.head(features)
    scaled_features = scaled(features)
    before_head = rh.Euclidean().pairwise(scaled_features, scaled_features)
    after_head = model.manifold.pairwise(points, points)
    return {
        "backbone_lipschitz": rh.analysis.lipschitz(inputs, features),
        "scaled_lipschitz": rh.analysis.lipschitz(scaled(inputs), scaled_features),
        "head_lipschitz": rh.analysis.lipschitz(scaled_features, points, manifold=model.manifold),
        "median_stretch": (after_head / before_head)[before_head > 0].median().item(),
    }


def centroid_accuracy(model: rh.graph.NodeClassifier, data: Data, features: Tensor) -> float:
    """The test accuracy when the centroid of each class's training points takes the place of its proxy."""
    training_points = model.classifier.head(features[data.train_mask])
    training_labels = data.y[data.train_mask]
    centroids = []
    for label in training_labels.unique():
        centroids.append(model.manifold.centroid(training_points[training_labels == label]))
    test_points = model.classifier.head(features[data.test_mask])
    predicted = model.manifold.pairwise(test_points, torch.stack(centroids)).argmin(1)
    return (predicted == data.y[data.test_mask]).double().mean().item()


@torch.no_grad()
def inspect(model: rh.graph.NodeClassifier, data: Data) -> dict[str, float]:
    """What is measured of a trained model besides its scores, on the test nodes."""
    inputs = model._inputs(data)
    features = model.backbone(inputs)
    ratios = stretching(model, inputs.x[data.test_mask], features[data.test_mask])
    return {**ratios, "centroid_accuracy": centroid_accuracy(model, data, features)}


def measure(study: Study, cell: Cell, recipe: dict[str, Any], seeds: int) -> dict[str, Any]:
    data = load_graph(study, cell.graph)
    idle = peak_gigabytes()
    runs = [train(study, cell, recipe, seed) for seed in range(seeds)]
    gigabytes = peak_gigabytes() - idle
    inspected = [inspect(run.model, data) for run in runs]
    return {"gigabytes": gigabytes, **mean_scores(inspected), **rh.graph.summarize(runs)}


def step_times(study: Study, graph: str, repeats: int) -> dict[str, float]:
    """The median seconds of a training step, the rows taking turns. None has the consistency loss."""
    data = load_graph(study, graph)
    steps = {}
    for row, options in ROWS.items():
        cell = Cell(graph, options)
        recipe = replace(cell.recipe(study.quick), epochs=1, consistency=None)
        model = train(study, cell, asdict(recipe), seed=0).model
        steps[row] = full_batch_step(model, data)
    return median_seconds(steps, repeats)


def main() -> None:
    study = Study("ablations", __doc__)
    graphs = ["cora"] if study.quick else ["cora", "airport"]
    for graph in graphs:
        for row in ROWS:
            cell = Cell(graph, ROWS[row])
            run = partial(measure, study, cell)
            if not study.quick:
                run = partial(in_new_process, run)
            study.run(f"{graph}/{row}", run, recipe=asdict(cell.recipe(study.quick)), seeds=1 if study.quick else 3)
        study.run(f"time/{graph}", partial(step_times, study, graph), repeats=1 if study.quick else 25)


if __name__ == "__main__":
    main()
