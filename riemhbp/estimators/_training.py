"""Mini-batch training with early stopping."""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn.functional import cross_entropy

from riemhbp._runtime.errors import DivergenceError, InputError
from riemhbp.nn import ProxyClassifier, make_optimizer

Labelled = tuple[Tensor, Tensor]

_STEPS_IN_A_ROUND = 20  # at least, so that patience means something on small data
_RECENCY = 4  # the average spans about the last 1/4 of the steps
_PRIOR = 3.0  # in validation rows: how firmly the logits' scale is held to 1


@dataclass(frozen=True)
class Schedule:
    lr: float
    batch_size: int
    noise: float
    rounds: int
    patience: int


@dataclass(frozen=True)
class Outcome:
    rounds: int
    sharpening: float  # the factor on the logits that calibrates them
    history: list[tuple[int, float, float]]


def train(model: ProxyClassifier, schedule: Schedule, data: Labelled, validation: Labelled | None) -> Outcome:
    """Leave ``model`` in eval mode, at its least calibrated validation loss or else at its last step.

    It holds the running average of a copy that takes the steps, which is free of their noise.
    """
    mover, (x, y), taken = copy.deepcopy(model).train(), data, itertools.count(1)
    optimizer = make_optimizer(mover, head_lr=schedule.lr, proxy_lr=5 * schedule.lr)
    model.eval()
    batches, steps = _batches(len(x), schedule.batch_size), max(_STEPS_IN_A_ROUND, len(x) // schedule.batch_size)
    least, best, weights, history = torch.inf, (schedule.rounds, 1.0), None, []
    for done in range(1, schedule.rounds + 1):
        try:
            for rows in itertools.islice(batches, steps):
                optimizer.zero_grad()
                (loss := mover.loss(x[rows] + schedule.noise * torch.randn_like(x[rows]), y[rows])).backward()
                optimizer.step()
                _follow(model, mover, _RECENCY / (_RECENCY - 1 + next(taken)))
        except InputError as error:  # the input was checked before, so training itself went wrong
            raise DivergenceError(f"Training diverged in round {done}. Lower lr. {error}", done) from error
        if validation is not None:
            with torch.no_grad():
                logits = torch.cat([model(part) for part in validation[0].split(4096)])
            cost, sharpening = _calibrate(logits, validation[1])
            history.append((done, loss.item(), (logits.argmax(1) == validation[1]).double().mean().item()))
            if cost < least - 1e-3:
                least, best, weights = cost, (done, sharpening), copy.deepcopy(model.state_dict())
            if done - best[0] >= schedule.patience:
                break
    if weights is not None:
        model.load_state_dict(weights)
    return Outcome(*best, history)


@torch.no_grad()
def _follow(average: ProxyClassifier, mover: ProxyClassifier, share: float) -> None:
    """Proxies are averaged in tangent coordinates, which both models share."""
    for ours, theirs in zip(average.head.state_dict().values(), mover.head.state_dict().values(), strict=True):
        ours.copy_(ours.lerp(theirs, share) if ours.is_floating_point() else theirs)
    old, new = (side.manifold.to_tangent(side.proxies.weight) for side in (average, mover))
    average.proxies.weight.copy_(average.manifold.from_tangent(old.lerp(new, share)))


def _batches(count: int, size: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(count).tensor_split(-(-count // size))


def _calibrate(logits: Tensor, labels: Tensor) -> tuple[float, float]:
    """The least loss over factors on the logits, and that factor."""

    def cost(log_factor: float) -> float:
        return cross_entropy(logits * 2**log_factor, labels).item() + _PRIOR * log_factor**2 / 4 / len(labels)

    found = minimize_scalar(cost, bounds=(-6, 6), method="bounded", options={"xatol": 0.02})
    return float(found.fun), float(2**found.x)
