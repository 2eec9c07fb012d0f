"""Full-batch training with early stopping. It never sees test data."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from riemhbp._errors import DivergenceError, InputError
from riemhbp._geoopt import geoopt
from riemhbp._progress import progress_bar
from riemhbp.graph._model import GraphModel
from riemhbp.manifolds._checks import check_finite
from riemhbp.nn import make_optimizer

_VALIDATE_EVERY = 5

History = list[tuple[int, float, float]]  # epoch, training loss, validation score


@dataclass(frozen=True)
class Fit:
    best: float
    epoch: int
    history: History


def optimizer_for(model: GraphModel) -> geoopt.optim.RiemannianAdam:
    """``make_optimizer``, with the layers after the first in a group of their own."""
    recipe = model.recipe
    optimizer = make_optimizer(model, lr=recipe.lr, weight_decay=recipe.input_decay)
    if layers := model.backbone.layer_parameters():
        backbone = optimizer.param_groups[0]
        backbone["params"] = [weight for weight in backbone["params"] if weight not in set(layers)]
        optimizer.add_param_group({**backbone, "name": "layers", "params": layers, "weight_decay": recipe.layer_decay})
    return optimizer


def train_step(model: GraphModel, optimizer: torch.optim.Optimizer, loss_of: Callable[[], Tensor]) -> float:
    model.train()
    optimizer.zero_grad()
    check_finite("The loss", loss := loss_of())
    loss.backward()
    optimizer.step()
    return loss.item()


@torch.enable_grad()
def fit(model: GraphModel, loss_of: Callable[[], Tensor], score_of: Callable[[], float], title: str | None) -> Fit:
    """Leave ``model`` in eval mode at its best validation score. With a ``title``, show progress."""
    recipe, optimizer = model.recipe, optimizer_for(model)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, recipe.epochs)
    best, best_epoch, improved, weights, history = 0.0, 0, 0, copy.deepcopy(model.state_dict()), []
    try:
        with progress_bar(title or "", recipe.epochs, title is not None) as advance:
            for epoch in range(1, recipe.epochs + 1):
                loss = train_step(model, optimizer, loss_of)
                schedule.step()
                if epoch % _VALIDATE_EVERY == 0 or epoch == recipe.epochs:
                    model.eval()
                    with torch.no_grad():
                        history.append((epoch, loss, score := score_of()))
                    if score > best:
                        improved = epoch
                    if score >= best:  # of equals, the later has trained longer
                        best, best_epoch, weights = score, epoch, copy.deepcopy(model.state_dict())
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
    return Fit(best, best_epoch, history)
