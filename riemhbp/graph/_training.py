"""Full-batch training with early stopping. It never sees the test nodes' labels."""

import copy
from collections.abc import Callable

import torch
from torch import Tensor

from riemhbp._errors import DivergenceError, InputError
from riemhbp._geoopt import geoopt
from riemhbp.graph._inputs import Inputs
from riemhbp.graph._model import NodeClassifier
from riemhbp.graph._recipe import Recipe
from riemhbp.manifolds._checks import check_finite
from riemhbp.nn import make_optimizer

Labelled = tuple[Tensor, Tensor]  # a mask of nodes, and their labels

_VALIDATE_EVERY = 5


def optimizer_for(model: NodeClassifier, recipe: Recipe) -> geoopt.optim.RiemannianAdam:
    """``make_optimizer``, with the layers after the first in a group of their own."""
    optimizer = make_optimizer(model, lr=recipe.lr, weight_decay=recipe.input_decay)
    if layers := model.backbone.layer_parameters():
        backbone = optimizer.param_groups[0]
        backbone["params"] = [weight for weight in backbone["params"] if weight not in set(layers)]
        optimizer.add_param_group({**backbone, "name": "layers", "params": layers, "weight_decay": recipe.layer_decay})
    return optimizer


def train_step(model: NodeClassifier, optimizer: torch.optim.Optimizer, inputs: Inputs, training: Labelled) -> float:
    model.train()
    optimizer.zero_grad()
    loss = model.classifier.loss(model.backbone(inputs)[training[0]], training[1])
    check_finite("The loss", loss)
    loss.backward()
    optimizer.step()
    return loss.item()


@torch.no_grad()
def _accuracy(model: NodeClassifier, inputs: Inputs, nodes: Labelled) -> float:
    model.eval()
    logits = model.classifier(model.backbone(inputs)[nodes[0]])
    check_finite("Logits", logits)
    return (logits.argmax(1) == nodes[1]).double().mean().item()


def fit(
    model: NodeClassifier,
    inputs: Inputs,
    recipe: Recipe,
    training: Labelled,
    validation: Labelled,
    advance: Callable[[str], None],
) -> tuple[float, int]:
    """Leave ``model`` in eval mode at its best validation accuracy, and return that accuracy and its epoch."""
    optimizer = optimizer_for(model, recipe)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, recipe.epochs)
    best, best_epoch, improved, weights = 0.0, 0, 0, copy.deepcopy(model.state_dict())
    try:
        for epoch in range(1, recipe.epochs + 1):
            loss = train_step(model, optimizer, inputs, training)
            schedule.step()
            if epoch % _VALIDATE_EVERY == 0 or epoch == recipe.epochs:
                accuracy = _accuracy(model, inputs, validation)
                if accuracy > best:
                    improved = epoch
                if accuracy >= best:  # of equals, the later has trained longer
                    best, best_epoch, weights = accuracy, epoch, copy.deepcopy(model.state_dict())
            advance(f"loss {loss:.3f}, validation {best:.1%}")
            if best_epoch and epoch - improved >= recipe.patience:
                break
    except (InputError, DivergenceError) as error:  # the input was checked before, so training itself went wrong
        raise DivergenceError(
            f"Training diverged at step {epoch}; the model keeps its best weights, from step {best_epoch}. {error}",
            epoch,
            model,
        ) from error
    finally:
        model.load_state_dict(weights)
        model.eval()
    return best, best_epoch
