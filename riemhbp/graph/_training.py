"""Training with early stopping and checkpoints. It never sees test data."""

import copy
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from riemhbp._io.checkpoint import Checkpoint
from riemhbp._runtime.errors import DivergenceError, InputError
from riemhbp._runtime.progress import progress_bar
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp._runtime.randomness import random_state, set_random_state
from riemhbp.graph._graph_model import GraphModel
from riemhbp.manifolds._internal import check_finite
from riemhbp.nn import make_optimizer

_VALIDATE_EVERY = 5  # steps, or the end of the epoch in which they are reached

History = list[tuple[int, float, float]]  # epoch, training loss, validation score
Loss = Callable[[], Tensor]


@dataclass
class Fit:
    weights: dict[str, Tensor]
    best: float = 0.0
    epoch: int = 0  # of `best` and `weights`
    improved: int = 0
    done: int = 0
    steps: int = 0
    history: History = field(default_factory=list)

    def record(self, loss: float, score: float, model: GraphModel) -> None:
        self.history.append((self.done, loss, score))
        if score > self.best:
            self.improved = self.done
        if score >= self.best:  # of equals, the later has trained longer
            self.best, self.epoch, self.weights = score, self.done, copy.deepcopy(model.state_dict())


def optimizer_for(model: GraphModel) -> geoopt.optim.RiemannianAdam:
    """``make_optimizer``, with the layers after the first in a group of their own."""
    recipe = model.recipe
    optimizer = make_optimizer(model, lr=recipe.lr, weight_decay=recipe.input_decay)
    if layers := model.backbone.layer_parameters():
        backbone = optimizer.param_groups[0]
        backbone["params"] = [weight for weight in backbone["params"] if weight not in set(layers)]
        optimizer.add_param_group({**backbone, "name": "layers", "params": layers, "weight_decay": recipe.layer_decay})
    return optimizer


def train_step(model: GraphModel, optimizer: torch.optim.Optimizer, loss_of: Loss) -> float:
    model.train()
    optimizer.zero_grad()
    check_finite("The loss", loss := loss_of())
    loss.backward()
    optimizer.step()
    return loss.item()


@torch.enable_grad()
def fit(
    model: GraphModel,
    losses_of: Callable[[int], Iterable[Loss]],
    score_of: Callable[[], float],
    title: str | None,
    checkpoint: Checkpoint | None = None,
    **others: nn.Module,
) -> Fit:
    """Leave ``model`` in eval mode at its best validation score. With a ``title``, show progress.

    ``losses_of`` gives an epoch's steps. ``others`` are saved in the checkpoint too.
    """
    recipe, optimizer, found = model.recipe, optimizer_for(model), Fit(copy.deepcopy(model.state_dict()))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, recipe.epochs)
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "schedule": schedule, **others}
    if checkpoint and (saved := checkpoint.state):
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        found = Fit(**saved["fit"])
        set_random_state(saved["random"])

    def state() -> dict[str, Any]:
        return {name: part.state_dict() for name, part in parts.items()} | {
            "fit": vars(found),
            "random": random_state(),
        }

    def finished() -> bool:
        return found.done == recipe.epochs or (found.epoch > 0 and found.done - found.improved >= recipe.patience)

    try:
        with progress_bar(title or "", recipe.epochs - found.done, title is not None) as advance:
            while not finished():
                found.done, before, losses = found.done + 1, found.steps, []
                for loss_of in losses_of(found.done):
                    found.steps += 1
                    losses.append(train_step(model, optimizer, loss_of))
                schedule.step()
                if found.steps // _VALIDATE_EVERY > before // _VALIDATE_EVERY or found.done == recipe.epochs:
                    model.eval()
                    with torch.no_grad():
                        found.record(statistics.fmean(losses), score_of(), model)
                advance(f"loss {statistics.fmean(losses):.3f}, validation {found.best:.1%}")
                if checkpoint:
                    checkpoint.save(state, last=finished())
    except (InputError, DivergenceError) as error:  # the input was checked before, so training itself went wrong
        kept = f"the model keeps its best weights, from epoch {found.epoch}"
        raise DivergenceError(
            f"Training diverged at step {found.steps}; {kept}. {error}", found.steps, model
        ) from error
    finally:
        model.load_state_dict(found.weights)
        model.eval()
    return found
