"""Train with one trial's settings, and score on validation data. No test score is recorded."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

import riemhbp as rh
from experiments.shared.graph_internals import class_count, nodes_in, untrained_model
from experiments.shared.graphs import load_graph
from experiments.shared.measure import mean_scores
from experiments.shared.study import Study
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._nodes._automatic import settled
from riemhbp.graph._nodes._consistency import ROWS, Consistency
from riemhbp.graph._nodes._objective import FullBatch
from riemhbp.graph._nodes._scores import accuracy_of, scores_of
from riemhbp.graph._training import fit

FIRST_SEED = 10  # the tables of test scores use the seeds below it


def validate_classifier(
    study: Study,
    graph: str,
    split: str,
    recipe: dict[str, Any],
    seeds: int,
    earlier_runs: Sequence[dict[str, float]] = (),
    **options: Any,
) -> dict[str, Any]:
    """The mean scores of node classification, and those of each seed. The options are ``_classify_once``'s.

    ``earlier_runs`` has the scores of the first seeds, if they have run with these settings before.
    """
    data = load_graph(study, graph, split).clone().to(study.device)
    runs = list(earlier_runs)
    for seed in range(FIRST_SEED + len(runs), FIRST_SEED + seeds):
        runs.append(_classify_once(data, rh.graph.Recipe(**recipe), seed, **options))
    return {**mean_scores(runs), "runs": runs}


def validate_links(
    study: Study, graph: str, split: str, recipe: dict[str, Any], seeds: int, **options: Any
) -> dict[str, Any]:
    """The mean AUROC of link prediction, and that of each seed."""
    data = load_graph(study, graph, split)
    runs = []
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        run = rh.graph.predict_links(data, recipe=rh.graph.Recipe(**recipe), seed=seed, device=study.device, **options)
        runs.append({"auroc": run.validation_auroc, "epoch": run.epoch})
    return {**mean_scores(runs), "runs": runs}


def _classify_once(
    data: Data,
    recipe: rh.graph.Recipe,
    seed: int,
    head: str,
    consistency: float = 0.0,
    centroid_start: bool = False,
    unlabelled_kr: bool = False,
    **head_options: Any,
) -> dict[str, float]:
    """Train as ``rh.graph.classify`` does, with two more options that the library does not have.

    Args:
        consistency: The weight of the consistency loss.
        centroid_start: Start each proxy at the centroid of its class's training points.
        unlabelled_kr: Add the KR penalty on random nodes, labelled or not.
    """
    training = nodes_in(data.train_mask)
    validation = nodes_in(data.val_mask)
    labels = data.y.cpu()
    head_options.setdefault("temperature", settled(recipe, head, data.y[training]).temperature)
    with seeded(seed, data.x.device):
        model = untrained_model(data, recipe, head, **head_options)
        if centroid_start:
            model.classifier.proxies.set_to_centroids(model.points(data)[training], data.y[training])
        loss_of = _training_loss(model, data, consistency, unlabelled_kr)
        objective = FullBatch(model, data, training, data.y)

        def steps_of(epoch: int) -> list[Callable[[], Tensor]]:
            return [partial(loss_of, epoch)]

        accuracy = partial(accuracy_of, model, objective, validation.cpu(), labels)
        progress = fit(model, steps_of, accuracy, None)

    with torch.no_grad():
        features = model.backbone(model._inputs(data))[validation]
        scores = scores_of(model, features, labels[validation.cpu()], seed)
    return {**scores, "epoch": progress.epoch}


def _training_loss(
    model: rh.graph.NodeClassifier, data: Data, consistency: float, unlabelled_kr: bool
) -> Callable[[int], Tensor]:
    """A function from the epoch to its loss: that of the training nodes, plus the terms on random nodes."""
    classifier = model.classifier
    inputs = model._inputs(data)
    consistency_loss = Consistency(len(data.x), class_count(data), consistency, model.recipe.epochs).to(data.x.device)

    def loss_of(epoch: int) -> Tensor:
        features = model.backbone(inputs)
        random_nodes = torch.randperm(len(data.x), device=data.x.device)[:ROWS]
        loss = classifier.loss(features[data.train_mask], data.y[data.train_mask])
        if unlabelled_kr:
            loss = loss + classifier.head.penalty(features[random_nodes])
        if consistency:
            loss = loss + consistency_loss(classifier(features[random_nodes]), random_nodes, epoch)
        return loss

    return loss_of
