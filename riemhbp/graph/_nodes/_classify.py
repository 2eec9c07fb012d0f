"""Train and score a node classifier."""

import os
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from riemhbp._io.checkpoint import Checkpoint, fingerprint
from riemhbp._runtime.device import checked_device
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError, check_choice, check_seed, given, refuse
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._data._checks import features_and_edges, labels_and_split
from riemhbp.graph._nodes._model import NodeClassifier, Softmax
from riemhbp.graph._nodes._objective import FullBatch, MiniBatches
from riemhbp.graph._nodes._scores import accuracy_of, scores_of
from riemhbp.graph._recipe import Recipe
from riemhbp.graph._training import History, fit
from riemhbp.hierarchy import Hierarchy
from riemhbp.nn import ProxyClassifier
from riemhbp.nn._internal import HEADS, flat


@dataclass(frozen=True)
class Classification:
    """One run of ``classify``. Scores are fractions, on the test nodes unless named otherwise.

    Attributes:
        model: The model at its best validation accuracy, in eval mode.
        recipe: The recipe that was used.
        seed: The seed that was used.
        accuracy: The share of right predictions.
        nmi: Normalised mutual information between the labels and k-means on the points, of at most 5,000 nodes.
        nmi_predicted: The same between the labels and the predicted classes.
        validation_accuracy: The figure to tune by.
        epoch: The epoch that was kept.
        radius: √c times the points' mean distance from the origin. Below about 1, space is nearly flat.
        c: Minus the curvature, as set or as learned.
        history: (epoch, training loss, validation accuracy), every five steps or every epoch.
        tree_distance: With a hierarchy, the mean tree distance from the prediction to the truth.
    """

    model: NodeClassifier
    recipe: Recipe
    seed: int
    accuracy: float
    nmi: float
    nmi_predicted: float
    validation_accuracy: float
    epoch: int
    radius: float
    c: float
    history: History = field(repr=False)
    tree_distance: float | None = None


def classify(
    data: Data,
    *,
    recipe: Recipe | None = None,
    head: str = "kr",
    dim: int | None = None,
    manifold: str | geoopt.Manifold | None = None,
    c: float | None = None,
    learn_curvature: bool = False,
    distance: str | None = None,
    kernel: str | None = None,
    kr_weight: float | None = None,
    hierarchy: Hierarchy | None = None,
    hierarchy_weight: float | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    distributed: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Classification:
    """Train a backbone and a head on a graph's training nodes, stop early on validation accuracy, and score.

    Args:
        data: ``x``, ``edge_index`` and ``y``, where -1 marks an unlabelled node. Messages follow the edges as given,
            so list an undirected edge both ways. Without ``train_mask``, ``val_mask`` and ``test_mask``, the labelled
            nodes are split 70/15/15 by ``seed``. The model takes the dtype of ``x``.
        recipe: The backbone and its training. By default ``Recipe.generic(data)``.
        head: One of ``ProxyClassifier``'s, or ``"softmax"`` for the plain baseline.
        hierarchy: A taxonomy that holds each of ``data.class_names``, or else the class numbers.
        seed: Fixes the run. The caller's random state is left as it was.
        device: Where the model trains, by default where ``data.x`` is. With a ``batch_size`` in the recipe, only the
            batches go there.
        distributed: Share each batch among the processes of ``torch.distributed``, which all make this same call and
            get the same result.
        checkpoint: A file to which the run is saved now and then.
        resume: Go on from ``checkpoint``, if it exists.
        progress: Show progress on standard error.

    The other arguments go to ``ProxyClassifier``, and have its defaults.

    Raises:
        DivergenceError: If training meets a value that is not finite. Its ``model`` has the last good weights.
    """
    check_choice("head", head, [*HEADS, "softmax"])
    check_seed(seed)
    x, edges = features_and_edges(data)
    labels, masks = labels_and_split(data, seed)
    labels, (train, validation, test) = labels.cpu(), (mask.cpu().nonzero()[:, 0] for mask in masks)
    recipe, group, device = (
        recipe or Recipe.generic(data),
        ProcessGroup.of(distributed),
        checked_device(device or x.device),
    )
    if group.size > 1 and recipe.batch_size is None:
        raise InputError("Several processes share each batch, so they need --batch-size (in Python, the recipe's).")
    options = given(dim=dim, manifold=manifold, c=c, distance=distance, temperature=recipe.temperature)
    options |= given(kernel=kernel, kr_weight=kr_weight, learn_curvature=learn_curvature or None)
    options |= given(hierarchy_weight=hierarchy_weight)
    with seeded(seed, device):
        classes = len(data.get("class_names") or range(int(labels[torch.cat([train, validation])].max()) + 1))
        if hierarchy is not None:
            options |= {"hierarchy": hierarchy, "classes": data.get("class_names") or range(classes)}
        model = NodeClassifier(x, recipe, _classifier(recipe.hidden, classes, head, options)).to(device)
        model.feature_names, model.class_names = data.get("feature_names"), data.get("class_names")
        run = {"seed": seed, "processes": group.size, "device": device.type}
        tensors = {"features": [x], "edges": [edges], "labels": [labels], "splits": masks}
        saver = Checkpoint(checkpoint, resume, partial(_identity, model, run, tensors), group)
        objective = (
            FullBatch(model, data, train, labels)
            if recipe.batch_size is None
            else MiniBatches(model, data, train, labels, seed, group)
        )
        title = f"seed {seed}:" if progress and not group.rank else None
        score = partial(accuracy_of, model, objective, validation, labels)
        found = fit(model, objective.losses, score, title, saver, **dict(objective.state.items()))
        with torch.no_grad():
            scores = scores_of(model, objective.features(test), labels[test], seed)
    return Classification(
        model, recipe, seed, validation_accuracy=found.best, epoch=found.epoch, history=found.history, **scores
    )


def _classifier(width: int, classes: int, head: str, options: dict[str, Any]) -> ProxyClassifier | Softmax:
    if classes < 2:
        raise InputError("Classification needs at least two classes, but every training node has the label 0.")
    if head != "softmax":
        return ProxyClassifier(width, classes, head=head, **options)
    advice = '. For its own recipe, use preset(name, head="softmax")' * ("temperature" in options)
    refuse(options, f"the softmax baseline has no manifold, proxies or kernel{advice}")
    return Softmax(width, classes)


def _identity(
    model: NodeClassifier, run: dict[str, Any], tensors: dict[str, list[Tensor]]
) -> tuple[dict[str, Any], dict[str, str]]:
    classifier, data = model.classifier, {name: fingerprint(*parts) for name, parts in tensors.items()}
    settings = {"head": "softmax", **classifier.describe()} if isinstance(classifier, Softmax) else flat(classifier)
    if taxonomy := getattr(classifier, "taxonomy", None):
        data["taxonomies"] = fingerprint(torch.tensor(taxonomy.tree.edges), torch.tensor(taxonomy._nodes))
    return {"task": "classify", **asdict(model.recipe), **settings, "c": model.manifold.c.item(), **run}, data
