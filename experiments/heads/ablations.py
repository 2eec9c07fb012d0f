"""Each head and model on Cora and Airport: its scores, its cost, and how far it and its backbone stretch distances.

Song et al.'s thesis is that pooling does the stretching, so that the backbone's Lipschitz constant can stay small.
Each row runs in a process of its own, for its peak memory. The runs named "time" need an idle machine.
"""

import statistics
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch
from torch_geometric.data import Data

import riemhbp as rh
from experiments.shared.graphs import HEADS, Cell, graph, train
from experiments.shared.measure import alone, median_seconds, peak_gigabytes
from experiments.shared.study import Study
from riemhbp.graph._nodes._objective import FullBatch
from riemhbp.graph._training import optimizer_for, train_step

ROWS = HEADS | {
    "HBP-KR, Poincaré ball": {"manifold": "poincare"},
    "HBP-KR, squared Lorentzian": {"distance": "squared_lorentzian"},
    "HBP-KR, no penalty": {"kr_weight": 0},
    "Random Maclaurin": {"head": "maclaurin"},
    "hyperbolic, no pooling": {"head": "linear"},
}


@torch.no_grad()
def inspect(model: rh.graph.NodeClassifier, data: Data) -> dict[str, float]:
    """On the test nodes. The backbone is measured up to the head's own scaling, which would undo a mere factor."""
    inputs, test, space, head = model._inputs(data), data.test_mask, model.manifold, model.classifier.head
    features = model.backbone(inputs)
    points, x, labels = head(features[test]), inputs.x[test], data.y[test]
    x, unit = (rows / rows.square().sum(1).mean().sqrt() for rows in (x, features[test]))
    before, after = rh.Euclidean().pairwise(unit, unit), space.pairwise(points, points)
    known, classes = head(features[data.train_mask]), data.y[data.train_mask]
    centroids = torch.stack([space.centroid(known[classes == label]) for label in classes.unique()])
    return {
        "backbone_lipschitz": rh.analysis.lipschitz(inputs.x[test], features[test]),
        "scaled_lipschitz": rh.analysis.lipschitz(x, unit),
        "head_lipschitz": rh.analysis.lipschitz(unit, points, manifold=space),
        "median_stretch": (after / before)[before > 0].median().item(),
        "centroid_accuracy": (space.pairwise(points, centroids).argmin(1) == labels).double().mean().item(),
    }


def measure(study: Study, cell: Cell, recipe: dict[str, Any], seeds: int) -> dict[str, Any]:
    data = graph(cell.graph, cell.split, study.data_root, study.quick)
    idle = peak_gigabytes()
    runs = [train(study, cell, recipe, seed) for seed in range(seeds)]
    gigabytes = peak_gigabytes() - idle
    found = [inspect(run.model, data) for run in runs]
    return {
        "gigabytes": gigabytes,
        **{name: statistics.fmean(row[name] for row in found) for name in found[0]},
        **rh.graph.summarize(runs),
    }


def step_times(study: Study, name: str, repeats: int) -> dict[str, float]:
    """The median seconds of a training step, the rows taking turns. None has the consistency loss."""
    data, steps = graph(name, "public", study.data_root, study.quick), {}
    for row, options in ROWS.items():
        cell = Cell(name, options)
        model = train(study, cell, asdict(replace(cell.recipe(study.quick), epochs=1, consistency=None)), 0).model
        (loss,) = FullBatch(model, data, data.train_mask.nonzero()[:, 0], data.y).losses(1)
        steps[row] = partial(train_step, model, optimizer_for(model), loss)
    return median_seconds(steps, repeats)


def main() -> None:
    study = Study("ablations", __doc__)
    for name in ["cora"] if study.quick else ["cora", "airport"]:
        for row, options in ROWS.items():
            cell = Cell(name, options)
            run = partial(measure if study.quick else _apart, study, cell)
            study.run(f"{name}/{row}", run, recipe=asdict(cell.recipe(study.quick)), seeds=1 if study.quick else 3)
        study.run(f"time/{name}", partial(step_times, study, name), repeats=1 if study.quick else 25)


def _apart(study: Study, cell: Cell, **settings: Any) -> dict[str, Any]:
    return alone(partial(measure, study, cell, **settings))


if __name__ == "__main__":
    main()
