"""Train and score a link predictor."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch_geometric.data import Data

from riemhbp._runtime.device import checked_device
from riemhbp._runtime.errors import check_choice, check_seed, given, refuse
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._data._checks import features_and_edges
from riemhbp.graph._links._model import DotProduct, LinkPredictor, Nearness
from riemhbp.graph._links._split import HeldOut, both_ways, split_links
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.graph._training import History, fit
from riemhbp.manifolds._internal import check_finite
from riemhbp.nn._internal import HEADS, make_head

_MOST_EDGES = 512  # in one step's loss
_NEGATIVES = 128


@dataclass(frozen=True)
class LinkPrediction:
    """One run of ``predict_links``.

    Attributes:
        model: The model at its best validation AUROC, in eval mode.
        recipe: The recipe that was used.
        seed: The seed that was used.
        auroc: The area under the ROC curve, for the test edges against as many pairs that are no edges.
        validation_auroc: The figure to tune by.
        epoch: The epoch that was kept.
        history: (epoch, training loss, validation AUROC), every five epochs.
    """

    model: LinkPredictor
    recipe: Recipe
    seed: int
    auroc: float
    validation_auroc: float
    epoch: int
    history: History = field(repr=False)


def predict_links(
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
    seed: int = 0,
    device: str | torch.device | None = None,
    progress: bool = False,
) -> LinkPrediction:
    """Split a graph's undirected edges 85/5/10 by ``seed``, train on the first part, and score on the last.

    Only the training edges pass messages, in validation and testing too. A pair's logit is a learned offset less
    d² / ``recipe.temperature``.

    Args:
        data: ``x`` and ``edge_index``. Repeats, reversed edges and self-loops change nothing.
        recipe: By default ``Recipe.generic(data, task="link")``.
        head: One of ``ProxyClassifier``'s, or ``"softmax"`` for the plain baseline, a dot product.

    The other arguments are ``classify``'s.
    """
    check_choice("head", head, [*HEADS, "softmax"])
    check_seed(seed)
    x, edge_index = features_and_edges(data)
    recipe, device = recipe or Recipe.generic(data, task="link"), checked_device(device or x.device)
    refuse(given(batch_size=recipe.batch_size), "link prediction trains on the whole graph")
    refuse(given(consistency=recipe.consistency), "it is for classifying")
    edges, validation, test = split_links(edge_index.cpu(), len(x), seed)
    options = given(dim=dim, manifold=manifold, c=c, kernel=kernel, kr_weight=kr_weight)
    options |= given(learn_curvature=learn_curvature or None)
    with seeded(seed, device):
        decoder = _decoder(recipe.hidden, head, options, given(distance=distance, temperature=recipe.temperature))
        model, edges = LinkPredictor(x, recipe, decoder).to(device), edges.to(device)
        inputs = model._inputs(Data(x=x, edge_index=both_ways(edges)))
        loss, score = partial(_loss, model, inputs, edges), partial(_auroc, model, inputs, validation)
        found = fit(model, lambda epoch: [loss], score, f"seed {seed}:" if progress else None)
    return LinkPrediction(model, recipe, seed, _auroc(model, inputs, test), found.best, found.epoch, found.history)


def _decoder(width: int, head: str, options: dict[str, Any], scoring: dict[str, Any]) -> Nearness | DotProduct:
    if head != "softmax":
        return Nearness(make_head(width, head, rescale=False, **options), **scoring)
    refuse(options | scoring, "the softmax baseline has no manifold or kernel")
    return DotProduct(width)


def _loss(model: LinkPredictor, inputs: Inputs, edges: Tensor) -> Tensor:
    """The edges in the loss pass no messages in that step, just as held-out ones will not."""
    shuffled, size = edges[:, torch.randperm(edges.shape[1])], min(_MOST_EDGES, edges.shape[1] // 4)
    batch = torch.where(torch.rand(size, device=edges.device) < 0.5, shuffled[:, :size], shuffled[:, :size].flip(0))
    negatives = torch.randint(len(inputs.x), (_NEGATIVES,), device=edges.device)
    return model._loss(inputs.rewired(both_ways(shuffled[:, size:])), batch, negatives)


@torch.no_grad()
def _auroc(model: LinkPredictor, inputs: Inputs, held_out: HeldOut) -> float:
    check_finite("Logits", logits := model._logits(inputs, held_out.pairs))
    return float(roc_auc_score(held_out.linked.cpu(), logits.cpu()))
