"""Train and score a link predictor."""

from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor
from torch_geometric.data import Data

from riemhbp._parts import HEADS
from riemhbp._runtime.device import checked_device, cpu_by_default
from riemhbp._runtime.errors import InputError, check_choice, check_seed
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._data._checks import features_and_edges
from riemhbp.graph._data._weights import warn_of_edge_attr, weighted_edges
from riemhbp.graph._links._model import LinkPredictor
from riemhbp.graph._links._split import HeldOut, split_links
from riemhbp.graph._operators._edges import Edges
from riemhbp.graph._operators._inputs import Inputs
from riemhbp.graph._recipe import Recipe, checked_recipe
from riemhbp.graph._training import History, Loss, fit
from riemhbp.manifolds._internal import check_finite
from riemhbp.nn._internal import make_pair_scorer

# A step's loss scores each of its edges against each of its negatives, so these two bound its cost.
_MOST_EDGES = 512
_NEGATIVES = 128
_MOST_EDGE_SHARE = 0.25  # of the training edges in one step's loss, since only the rest pass messages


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


@cpu_by_default()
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

    Only the training edges pass messages, in validation and testing too. A pair's logit is a learned offset minus
    d² / ``recipe.temperature``.

    Args:
        data: ``x``, ``edge_index`` and optionally ``edge_weight``. Weights scale the messages, while the loss and the
            AUROC count each edge once. An edge that is repeated or reversed counts once, with its largest weight, and
            self-loops change nothing.
        recipe: By default ``Recipe.generic(data, task="link")``.
        head: One of ``ProxyClassifier``'s, or ``"softmax"`` for the plain baseline, a dot product.

    The other arguments are ``classify``'s.
    """
    check_choice("head", head, HEADS)
    check_seed(seed)
    x, edge_index = features_and_edges(data)
    recipe = checked_recipe(recipe, data, "link")
    _check_recipe_suits_links(recipe)
    device = checked_device(device or x.device)
    warn_of_edge_attr(data)
    training_edges, validation, test = split_links(weighted_edges(data, edge_index.cpu()), len(x), seed)
    training_edges = training_edges.to(device)

    with seeded(seed, device):
        decoder = make_pair_scorer(
            recipe.hidden,
            head,
            dim=dim,
            manifold=manifold,
            c=c,
            kernel=kernel,
            kr_weight=kr_weight,
            learn_curvature=learn_curvature,
            distance=distance,
            temperature=recipe.temperature,
        )
        model = LinkPredictor(x, recipe, decoder).to(device)
        pairs, weights = training_edges.both_ways()
        inputs = model._inputs(Data(x=x, edge_index=pairs, edge_weight=weights))

        def one_step(epoch: int) -> list[Loss]:
            return [partial(_step_loss, model, inputs, training_edges)]

        validation_auroc = partial(_auroc, model, inputs, validation)
        title = f"seed {seed}:" if progress else None
        run = fit(model, one_step, validation_auroc, title)

    auroc = _auroc(model, inputs, test)
    return LinkPrediction(model, recipe, seed, auroc, validation_auroc=run.best, epoch=run.epoch, history=run.history)


def _check_recipe_suits_links(recipe: Recipe) -> None:
    if recipe.batch_size is not None:
        raise InputError("batch_size cannot be used here: link prediction trains on the whole graph.")
    if recipe.consistency is not None:
        raise InputError("consistency cannot be used here: it is for classifying.")


def _step_loss(model: LinkPredictor, inputs: Inputs, edges: Edges) -> Tensor:
    """The loss of some random edges. They pass no messages in this step, just as held-out edges will not."""
    edge_count = edges.pairs.shape[1]
    batch_size = min(_MOST_EDGES, int(_MOST_EDGE_SHARE * edge_count))
    shuffled = edges.select(torch.randperm(edge_count))
    batch = shuffled.pairs[:, :batch_size]
    message_edges = shuffled.select(slice(batch_size, None)).both_ways()

    # Only an edge's first node meets the negatives, so either end gets the same chance to be first.
    keeps_direction = torch.rand(batch_size, device=batch.device) < 0.5
    batch = torch.where(keeps_direction, batch, batch.flip(0))
    negatives = torch.randint(len(inputs.x), (_NEGATIVES,), device=batch.device)
    return model._loss(inputs.rewired(message_edges), batch, negatives)


@torch.no_grad()
def _auroc(model: LinkPredictor, inputs: Inputs, held_out: HeldOut) -> float:
    from sklearn.metrics import roc_auc_score

    logits = model._logits(inputs, held_out.pairs)
    check_finite("Logits", logits)
    return float(roc_auc_score(held_out.linked.cpu(), logits.cpu()))
