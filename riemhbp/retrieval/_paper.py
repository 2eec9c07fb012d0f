"""The reference trainer: Law et al.'s softmax over sampled negatives, in torch."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from riemhbp._io.checkpoint import Checkpoint, fingerprint
from riemhbp._runtime.device import checked_device
from riemhbp._runtime.errors import DivergenceError, InputError, check_choice, check_count, check_positive
from riemhbp._runtime.kernels import kernel
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.hierarchy import Hierarchy
from riemhbp.hierarchy._internal import Rows
from riemhbp.manifolds._internal import Geometry, check_finite

EPOCHS = 300
_START = 1e-4
_LOST = 1e6  # a mean loss that training never comes back from
_RATES = {("sgd", "squared_lorentzian"): 0.2, ("sgd", "geodesic"): 30.0}
_RATES |= {("radam", "squared_lorentzian"): 0.1, ("radam", "geodesic"): 0.03}


@dataclass(frozen=True)
class Settings:
    """The options of ``embed`` that only this trainer has."""

    distance: str = "squared_lorentzian"
    optimizer: str = "sgd"
    lr: float | None = None
    batch_size: int = 256
    negatives: int = 50
    order_weight: float = 0.0
    dtype: torch.dtype = torch.float64
    device: str | torch.device = "cpu"

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, _STEPPERS)
        if self.lr is not None:
            check_positive("lr", self.lr)
        check_count("batch_size", self.batch_size)
        check_count("negatives", self.negatives)
        check_positive("order_weight", self.order_weight, or_zero=True)
        if self.dtype not in (torch.float32, torch.float64):
            raise InputError(f"dtype must be torch.float32 or torch.float64, got {self.dtype!r}.")


Loss = Callable[[Tensor], Tensor]  # of the points of a batch's nodes, (pairs, 2 + negatives, coordinates)


class _SpatialDescent:
    """Plain gradient descent on the hyperboloid's spatial coordinates. A step touches only the batch's rows."""

    def __init__(self, manifold: Geometry, start: Tensor) -> None:
        self.manifold, self.spatial = manifold, start

    def step(self, nodes: Tensor, loss_of: Loss, rate: float) -> Tensor:
        used, places = nodes.unique(return_inverse=True)
        rows = self.spatial[used].requires_grad_()
        loss = loss_of(_gather(self.manifold._point(rows.double(), rows), places))
        (gradient,) = torch.autograd.grad(loss, rows)
        check_finite("The gradient", gradient)
        # A node in several of the batch's pairs takes their mean step. Their sum would throw a root far out.
        pairs = places[:, :2].flatten().bincount(minlength=len(used)).clamp_min(1)
        self.spatial.index_add_(0, used, gradient / pairs[:, None], alpha=-rate)
        return loss

    def points(self) -> Tensor:
        return self.manifold._point(self.spatial.double(), self.spatial)

    def state_dict(self) -> dict[str, Any]:
        return {"spatial": self.spatial}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.spatial.copy_(state["spatial"])


class _RiemannianAdam:
    def __init__(self, manifold: Geometry, start: Tensor) -> None:
        self.weight = geoopt.ManifoldParameter(manifold._point(start.double(), start), manifold=manifold)
        self.optimizer = geoopt.optim.RiemannianAdam([self.weight])

    def step(self, nodes: Tensor, loss_of: Loss, rate: float) -> Tensor:
        loss = loss_of(_gather(self.weight, nodes))
        (self.weight.grad,) = torch.autograd.grad(loss, self.weight)
        check_finite("The gradient", self.weight.grad)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        return loss

    def points(self) -> Tensor:
        return self.weight.detach()

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.weight.data, "moments": self.optimizer.state[self.weight]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weight.data.copy_(state["points"])
        moments = state["moments"].items()
        self.optimizer.state[self.weight] = {k: v if k == "step" else v.to(self.weight.device) for k, v in moments}


_STEPPERS: dict[str, type[_SpatialDescent | _RiemannianAdam]] = {"sgd": _SpatialDescent, "radam": _RiemannianAdam}


def train(
    tree: Hierarchy,
    manifold: Geometry,
    dim: int,
    epochs: int,
    seed: int,
    settings: Settings,
    checkpoint: Checkpoint,
    advance: Callable[[str], None],
) -> Tensor:
    """The nodes' points. The rate holds for half of the epochs, and then falls to zero."""
    generator, device = np.random.default_rng(seed), checked_device(settings.device)
    manifold, rank = manifold._snapshot().to(device), torch.tensor(tree.normalized_rank, device=device)
    start = torch.tensor(generator.uniform(-_START, _START, (len(tree), dim)), dtype=settings.dtype, device=device)
    stepper = _STEPPERS[settings.optimizer](manifold, start)
    rate, pairs = settings.lr or _default_rate(settings, manifold.c.item()), len(tree._ancestors.nodes)
    if saved := checkpoint.state:
        stepper.load_state_dict(saved["stepper"])
        generator.bit_generator.state = saved["random"]

    def state(done: int) -> dict[str, Any]:
        return {"done": done, "stepper": stepper.state_dict(), "random": generator.bit_generator.state}

    for epoch in range(saved["done"] if saved else 0, epochs):
        total, pace = 0.0, min(1, 2 * (1 - epoch / epochs))
        try:
            for nodes in (batch.to(device) for batch in batches(tree, settings, generator)):
                total += stepper.step(nodes, _loss(manifold, settings, rank[nodes]), rate * pace).item()
            if total > _LOST * pairs:
                raise InputError(f"The mean loss is {total / pairs:.3g}.")
        except InputError as error:  # the input was checked before, so training itself went wrong
            raise DivergenceError(f"Training diverged in epoch {epoch + 1}. Lower lr. {error}", epoch + 1) from error
        advance(f"loss {total / pairs:.4f}")
        checkpoint.save(partial(state, epoch + 1), last=epoch + 1 == epochs)
    return stepper.points()


def identity(
    tree: Hierarchy, manifold: Geometry, settings: Settings, **rest: int
) -> tuple[dict[str, Any], dict[str, str]]:
    """What a checkpoint must share with the run that resumes it."""
    plain = {"task": "embed", "manifold": manifold._key, "c": manifold.c.item(), **asdict(settings), **rest}
    plain |= {"dtype": str(settings.dtype), "device": checked_device(settings.device).type}
    names = torch.frombuffer(bytearray(json.dumps(tree.names).encode()), dtype=torch.uint8)
    return plain, {"names": fingerprint(names), "links": fingerprint(torch.tensor(tree.edges))}


def _default_rate(settings: Settings, c: float) -> float:
    """RiemannianAdam's rate is a distance, so it shrinks with the space."""
    return _RATES[settings.optimizer, settings.distance] / (max(1, c) ** 0.5 if settings.optimizer == "radam" else 1)


def _loss(manifold: Geometry, settings: Settings, rank: Tensor) -> Loss:
    """Summed over a batch's pairs, so that the rate per pair does not depend on the batch's size."""

    def loss_of(points: Tensor) -> Tensor:
        distances = manifold.pairwise(
            *points.split([1, 1 + settings.negatives], 1), distance=settings.distance
        ).squeeze(1)
        loss = -(-distances).log_softmax(1)[:, 0].sum()
        if not settings.order_weight:
            return loss
        # Of a query and each node that it is compared with, the one of lower normalised rank belongs further in.
        squares = manifold._spatial(points).square().sum(-1)
        misordered = ((squares[:, 1:] - squares[:, :1]) * (rank[:, :1] - rank[:, 1:]).sign()).relu()
        return loss + settings.order_weight * misordered.mean(1).sum()

    return loss_of


def _gather(points: Tensor, nodes: Tensor) -> Tensor:
    """``points[nodes]``, with a backward pass that is quick and the same on every run."""
    return points.index_select(0, nodes.flatten()).unflatten(0, nodes.shape)


def batches(tree: Hierarchy, settings: Settings, generator: np.random.Generator) -> Iterator[Tensor]:
    """One epoch. Each row holds a node, one of its ancestors, and uniform draws from its non-ancestors."""
    pairs, strangers = tree.closure(), len(tree) - 1 - np.diff(tree._ancestors.starts)
    order = generator.permutation(np.flatnonzero(strangers[pairs[:, 0]]))  # with no stranger, no rank can be wrong
    for first in range(0, len(order), settings.batch_size):
        batch = pairs[order[first : first + settings.batch_size]]
        draws = (generator.random((len(batch), settings.negatives)) * strangers[batch[:, :1]]).astype(np.int64)
        _skip_relatives(tree._ancestors, batch, draws)
        yield torch.from_numpy(np.hstack([batch, draws]))


@kernel
def _skip_relatives(ancestors: Rows, batch: np.ndarray, draws: np.ndarray) -> None:
    """Turn each draw k into the k-th node that is neither the row's query nor one of its ancestors."""
    for row in range(len(batch)):
        query = batch[row, 0]
        slot, end, pending = ancestors.starts[query], ancestors.starts[query + 1], True
        while pending or slot < end:  # through the query and its ancestors in rising order
            if pending and (slot == end or query < ancestors.nodes[slot]):
                skipped, pending = query, False
            else:
                skipped, slot = ancestors.nodes[slot], slot + 1
            for column in range(draws.shape[1]):
                draws[row, column] += draws[row, column] >= skipped
