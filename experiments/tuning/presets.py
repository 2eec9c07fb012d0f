"""Trials on validation data, each a small change to a start. The KR head and the baseline get equally many.

No test score is recorded. Seeds start at 10, so they are not those of any table.
"""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

import riemhbp as rh
from experiments.shared.graphs import CITATIONS, GRAPHS
from experiments.shared.study import Study
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._nodes._classify import _classifier
from riemhbp.graph._nodes._consistency import ROWS, Consistency
from riemhbp.graph._nodes._objective import FullBatch
from riemhbp.graph._nodes._scores import accuracy_of, scores_of
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._training import fit

FIRST_SEED = 10
_RECIPE = {field.name for field in fields(rh.graph.Recipe)} - {"temperature", "consistency"}
# What the trials start from, where the presets have since taken up a winner.
_UNTUNED: dict[str, dict[str, Any]] = {
    "classify/citeseer": {"dropout": 0.7},
    "link/airport": {"epochs": 300, "patience": 100, "input_dropout": 0.0},
    **{f"link/{graph}": {"epochs": 300, "patience": 100, "input_dropout": 0.8} for graph in CITATIONS},
}

LINK_TRIALS: list[dict[str, Any]] = [
    {},
    {"lr": 0.003},
    {"hidden": 128},
    {"input_dropout": 0.5},
    {"dropout": 0.2},
    {"epochs": 800, "patience": 300},
]
ARMS = {"kr": {"backbone": "gcnii", "head": "kr"}, "baseline": {"backbone": "gcn", "head": "softmax"}}

SHARED_TRIALS: list[dict[str, Any]] = [{}, {"consistency": 1.0}, {"consistency": 3.0}, {"hidden": 128, "layers": 8}]
OWN_TRIALS: dict[str, list[dict[str, Any]]] = {
    "kr": [
        {"temperature": 0.05},
        {"temperature": 0.2},
        {"learn_curvature": True},
        {"max_radius": 0.5},
        {"centroid_start": True},
        {"unlabelled_kr": True},
    ],
    "softmax": [
        {"lr": 0.005},
        {"dropout": 0.3},
        {"input_dropout": 0.8},
        {"input_decay": 1e-4},
        {"layer_decay": 1e-3},
        {"alpha": 0.2},
    ],
}
SECOND_ROUND: dict[str, list[dict[str, Any]]] = {  # on Cora and CiteSeer, from what helped in the first
    "kr": [
        {"temperature": 0.35},
        {"temperature": 0.6},
        {"input_decay": 1e-4},
        {"temperature": 0.2, "consistency": 3.0},
        {"temperature": 0.35, "consistency": 10.0},
        {"temperature": 0.2, "hidden": 256, "layers": 8},
    ],
    "softmax": [
        {"lr": 0.02},
        {"alpha": 0.15},
        {"input_decay": 2e-4},
        {"input_decay": 1e-4, "consistency": 1.0},
        {"consistency": 0.3},
        {"hidden": 256, "layers": 8},
    ],
}
SECOND_START: dict[str, dict[str, Any]] = {"cora": {}, "citeseer": {"dropout": 0.3}}  # for all heads
LAST_ROUND: dict[str, list[dict[str, Any]]] = {  # on Cora, with four seeds, since its best trials are close
    "kr": [
        {"temperature": 0.2, "consistency": 3.0},
        {"temperature": 0.2, "consistency": 1.5},
        {"temperature": 0.35, "consistency": 1.0},
    ],
    "softmax": [
        {"input_decay": 1e-4, "consistency": 1.0},
        {"input_decay": 1e-4, "consistency": 2.0},
        {"input_decay": 2e-4, "consistency": 0.5},
    ],
}
PUBMED_TRIALS: dict[str, list[dict[str, Any]]] = {  # fewer, since its runs are long
    "classify/kr": [{}, {"consistency": 1.0}, {"temperature": 0.3}, {"temperature": 0.2, "consistency": 3.0}],
    "classify/softmax": [{}, {"consistency": 1.0}, {"dropout": 0.3}, {"input_decay": 1e-4}],
    "link/kr": [{}, {"input_dropout": 0.3}, {"input_dropout": 0.3, "epochs": 800, "patience": 300}],
}
PUBMED_TRIALS["link/baseline"] = PUBMED_TRIALS["link/kr"]
GCN_TRIALS: list[dict[str, Any]] = [  # with the softmax head; PubMed gets the first four
    {},
    {"consistency": 1.0},
    {"input_dropout": 0.8},
    {"input_decay": 1e-4},
    {"dropout": 0.3},
    {"lr": 0.003},
    {"layer_decay": 0.005},
    {"input_decay": 0.002},
    {"hidden": 16},
    {"input_dropout": 0.8, "consistency": 1.0},
]
BILINEAR_TRIALS: list[dict[str, Any]] = [{}, {"consistency": 1.0}]  # on Cora and CiteSeer


def trial_loss(
    model: rh.graph.NodeClassifier, inputs: Inputs, data: Data, consistency: float, unlabelled_kr: bool
) -> Callable[[int], Tensor]:
    classifier = model.classifier
    term = Consistency(len(data.x), classifier.num_classes, consistency, model.recipe.epochs)

    def loss_of(epoch: int) -> Tensor:
        features, some = model.backbone(inputs), torch.randperm(len(data.x))[:ROWS]
        loss = classifier.loss(features[data.train_mask], data.y[data.train_mask])
        if unlabelled_kr:
            loss = loss + classifier.head.penalty(features[some])
        return loss + term(classifier(features[some]), some, epoch) if consistency else loss

    return loss_of


def classify_once(
    data: Data,
    recipe: rh.graph.Recipe,
    seed: int,
    head: str,
    consistency: float = 0.0,
    centroid_start: bool = False,
    unlabelled_kr: bool = False,
    **options: Any,
) -> dict[str, float]:
    with seeded(seed):
        model = rh.graph.NodeClassifier(
            data.x, recipe, _classifier(recipe.hidden, int(data.y.max()) + 1, head, options)
        )
        inputs, labels = model._inputs(data), data.y[data.val_mask]
        if centroid_start:
            points = model.points(data)[data.train_mask]
            model.classifier.proxies.set_to_centroids(points, data.y[data.train_mask])
        loss_of = trial_loss(model, inputs, data, consistency, unlabelled_kr)
        train, validation = (mask.nonzero()[:, 0] for mask in (data.train_mask, data.val_mask))
        score = partial(accuracy_of, model, FullBatch(model, data, train, data.y), validation, data.y)
        found = fit(model, lambda epoch: [partial(loss_of, epoch)], score, None)
    with torch.no_grad():
        return {**scores_of(model, model.backbone(inputs)[data.val_mask], labels, seed), "epoch": found.epoch}


def link_once(data: Data, recipe: rh.graph.Recipe, seed: int, head: str) -> dict[str, float]:
    run = rh.graph.predict_links(data, recipe=recipe, seed=seed, head=head)
    return {"auroc": run.validation_auroc, "epoch": run.epoch}


def trial(once: Callable[..., Any], data: Data, recipe: dict[str, Any], seeds: int, **options: Any) -> dict[str, Any]:
    runs = [once(data, rh.graph.Recipe(**recipe), FIRST_SEED + seed, **options) for seed in range(seeds)]
    return {**{name: statistics.fmean(run[name] for run in runs) for name in runs[0]}, "runs": runs}


def plan(graph: str) -> Iterator[tuple[str, str, dict[str, Any], int]]:
    """The task, the arm, the change and the number of seeds of each trial."""
    yield from (("classify", "baseline", change, 2) for change in GCN_TRIALS[: 4 if graph == "pubmed" else None])
    if graph == "pubmed":
        for name, changes in PUBMED_TRIALS.items():
            task, arm = name.split("/")
            yield from ((task, arm, change, 2) for change in changes)
        return
    yield from (("link", arm, change, 2) for arm in ARMS for change in LINK_TRIALS)
    yield from (("classify", head, change, 2) for head, own in OWN_TRIALS.items() for change in SHARED_TRIALS + own)
    if graph in SECOND_START:
        rounds = {head: [{}, *changes] for head, changes in SECOND_ROUND.items()} | {"bilinear": BILINEAR_TRIALS}
        yield from (("classify", head, SECOND_START[graph] | change, 2) for head in rounds for change in rounds[head])
    if graph == "cora":
        yield from (("classify", head, change, 4) for head, changes in LAST_ROUND.items() for change in changes)


def main() -> None:
    study = Study("tuning", __doc__)
    for graph in ["digits"] if study.quick else GRAPHS:
        data = rh.datasets.load_graph(graph, data_root=study.data_root)
        for task, arm, change, seeds in plan(graph):
            once = link_once if task == "link" else classify_once
            settings = ARMS.get(arm, {"head": arm}) | change | ({"epochs": 1} if study.quick else {})
            preset = rh.datasets.preset(graph, backbone=settings.pop("backbone", "gcnii"), task=task)
            start = replace(preset, temperature=None, consistency=None, **_UNTUNED.get(f"{task}/{graph}", {}))
            recipe = replace(start, **{name: settings.pop(name) for name in _RECIPE & settings.keys()})
            label = ", ".join(f"{k} {v}" for k, v in change.items()) or "preset"
            name = f"{task}/{graph}/{arm}/{label}{', four seeds' * (seeds == 4)}"
            seeds = 1 if study.quick else seeds
            study.run(name, partial(trial, once, data), recipe=asdict(recipe), seeds=seeds, **settings)


if __name__ == "__main__":
    main()
