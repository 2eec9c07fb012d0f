"""The paper's loss, and the loop that lowers it."""

import json
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from riemhbp._io.checkpoint import Checkpoint, fingerprint
from riemhbp._runtime.device import checked_device
from riemhbp._runtime.errors import DivergenceError, InputError, check_choice, check_count, check_positive
from riemhbp._runtime.progress import progress_bar
from riemhbp._runtime.threads import torch_threads
from riemhbp.hierarchy._internal import structure, without_unlinked
from riemhbp.manifolds._internal import Geometry, manifold_name, snapshot, spatial
from riemhbp.retrieval._trainers.interface import Job, Trainer
from riemhbp.retrieval._trainers.memory import check_memory
from riemhbp.retrieval._trainers.paper.optimizers import OPTIMIZERS, Optimizer
from riemhbp.retrieval._trainers.paper.sampling import batches

_START_RANGE = 1e-4  # each spatial coordinate starts uniformly within this of 0
_LAST_SHARE_OF_DECAY = 0.5  # over this share of the epochs, the learning rate falls to zero
_DIVERGED_LOSS = 1e6  # a mean loss that training never comes back from


@dataclass(frozen=True)
class PaperTrainer(Trainer):
    """``embed`` documents the options."""

    epochs: int = 300
    distance: str = "squared_lorentzian"
    optimizer: str = "sgd"
    lr: float | None = None
    batch_size: int = 256
    negatives: int = 50
    order_weight: float = 0.0
    dtype: torch.dtype = torch.float64
    device: str | torch.device = "cpu"
    checkpoint: str | os.PathLike[str] | None = None
    resume: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        if self.lr is not None:
            check_positive("lr", self.lr)
        check_count("batch_size", self.batch_size)
        check_count("negatives", self.negatives)
        check_positive("order_weight", self.order_weight, or_zero=True)
        if self.dtype not in (torch.float32, torch.float64):
            raise InputError(f"dtype must be torch.float32 or torch.float64, got {self.dtype!r}.")

    def job_to_run(self, job: Job) -> Job:
        """Release 0.1.0 left a file's unlinked categories out, so a run that it began goes on without them."""
        if not self.resume:
            return job
        linked = replace(job, hierarchy=without_unlinked(job.hierarchy))
        left_out = len(job.hierarchy) - len(linked.hierarchy)
        if left_out == 0 or not self._has_checkpoint_of(linked):
            return job
        warnings.warn(
            f"{self.checkpoint} lacks the hierarchy's nodes without links, {left_out:,} in all, so the result does "
            "too. To include them, name another checkpoint.",
            stacklevel=3,  # the caller of `embed`
        )
        return linked

    def train(self, job: Job) -> Tensor:
        device = checked_device(self.device)
        self._check_memory(job, device)
        checkpoint = Checkpoint(self.checkpoint, self.resume, partial(self._run_identity, job, device))

        generator = np.random.default_rng(job.seed)
        start = generator.uniform(-_START_RANGE, _START_RANGE, (len(job.hierarchy), job.dim))
        manifold = snapshot(job.manifold).to(device)
        optimizer = OPTIMIZERS[self.optimizer](manifold, torch.tensor(start, dtype=self.dtype, device=device))
        done = 0
        if checkpoint.state:
            done = checkpoint.state["done"]
            optimizer.load_state_dict(checkpoint.state["stepper"])
            generator.bit_generator.state = checkpoint.state["random"]

        lr = self.lr or optimizer.default_lr(self.distance)
        bar = progress_bar("embedding", self.epochs - done, job.progress)
        with bar as advance, torch_threads(job.threads), torch.enable_grad():
            for epoch in range(done, self.epochs):
                lr_factor = min(1, (1 - epoch / self.epochs) / _LAST_SHARE_OF_DECAY)
                with _blaming_divergence(epoch + 1):
                    loss = self._train_epoch(job, device, optimizer, generator, lr * lr_factor)
                advance(f"loss {loss:.4f}")
                # Saving stays outside the block above, because a file that cannot be written is no divergence.
                checkpoint.save(partial(_run_state, epoch + 1, optimizer, generator), last=epoch + 1 == self.epochs)
        with _blaming_divergence(self.epochs):
            return optimizer.points()

    def _train_epoch(
        self, job: Job, device: torch.device, optimizer: Optimizer, generator: np.random.Generator, lr: float
    ) -> float:
        """Returns the mean loss of a pair."""
        ranks = torch.tensor(job.hierarchy.normalized_rank, device=device)
        total = 0.0
        for batch in batches(job.hierarchy, self.batch_size, self.negatives, generator):
            nodes = batch.to(device)
            loss_of = partial(self._batch_loss, optimizer.manifold, ranks[nodes])
            total += optimizer.step(nodes, loss_of, lr).item()
        mean = total / _pair_count(job)
        if mean > _DIVERGED_LOSS:
            raise InputError(f"The mean loss is {mean:.3g}.")
        return mean

    def _batch_loss(self, manifold: Geometry, ranks: Tensor, points: Tensor) -> Tensor:
        """Each row holds a query q, its ancestor a and its negatives. With v running over a and the negatives:

            loss = -log(exp(-d(q, a)) / Σ_v exp(-d(q, v))) + order_weight · hinge,
            hinge = mean_v max(0, (|s_v|² - |s_q|²) sign(rank_q - rank_v)).

        s is a point's spatial coordinates, so the hinge puts the node of lower normalised rank further in. The rows'
        losses are summed, so that the learning rate of a pair does not depend on the batch's size.
        """
        queries, candidates = points.split([1, 1 + self.negatives], 1)
        distances = manifold.pairwise(queries, candidates, distance=self.distance).squeeze(1)
        loss = -(-distances).log_softmax(1)[:, 0].sum()
        if self.order_weight == 0:
            return loss
        squared_norms = spatial(manifold, points).square().sum(-1)
        further_out = squared_norms[:, 1:] - squared_norms[:, :1]
        belongs_further_in = (ranks[:, :1] - ranks[:, 1:]).sign()
        hinge = (further_out * belongs_further_in).relu().mean(1)
        return loss + self.order_weight * hinge.sum()

    def _check_memory(self, job: Job, device: torch.device) -> None:
        """The nodes are held at least twice: as the start or the result in float64, and while they train.

        So is a batch, as points and as their gradient. On a GPU, only the first of these four takes main memory.
        """
        nodes = len(job.hierarchy)
        batch_points = min(int(self.batch_size), _pair_count(job)) * (2 + int(self.negatives))
        bytes_per_dimension = nodes * torch.float64.itemsize
        if device.type == "cpu":
            bytes_per_dimension += (nodes + 2 * batch_points) * self.dtype.itemsize
        check_memory(job.dim, bytes_per_dimension, f"{nodes:,} nodes and {batch_points:,} points in a batch")

    def _has_checkpoint_of(self, job: Job) -> bool:
        identity = partial(self._run_identity, job, checked_device(self.device))
        try:
            return Checkpoint(self.checkpoint, resume=True, identity=identity).state is not None
        except InputError:  # it is damaged, or from another run, and `train` will say which
            return False

    def _run_identity(self, job: Job, device: torch.device) -> tuple[dict[str, Any], dict[str, str]]:
        """The settings and the data that a checkpoint must share with the run that resumes it."""
        settings = {
            "task": "embed",
            "manifold": manifold_name(job.manifold),
            "c": job.manifold.c.item(),
            "distance": self.distance,
            "optimizer": self.optimizer,
            "lr": None if self.lr is None else float(self.lr),
            "batch_size": int(self.batch_size),
            "negatives": int(self.negatives),
            "order_weight": float(self.order_weight),
            "dtype": str(self.dtype),
            "device": device.type,
            "dim": job.dim,
            "epochs": int(self.epochs),
            "seed": int(job.seed),
        }
        names = torch.frombuffer(bytearray(json.dumps(job.hierarchy.names).encode()), dtype=torch.uint8)
        links = torch.tensor(job.hierarchy.edges)
        return settings, {"names": fingerprint(names), "links": fingerprint(links)}


def _pair_count(job: Job) -> int:
    return len(structure(job.hierarchy).ancestors.nodes)


def _run_state(done: int, optimizer: Optimizer, generator: np.random.Generator) -> dict[str, Any]:
    """What a checkpoint holds after ``done`` epochs. The keys are part of the file's format."""
    return {"done": done, "stepper": optimizer.state_dict(), "random": generator.bit_generator.state}


@contextmanager
def _blaming_divergence(epoch: int) -> Iterator[None]:
    """The input was checked before. So if the geometry refuses a value in this block, training itself went wrong."""
    try:
        yield
    except InputError as error:
        raise DivergenceError(f"Training diverged in epoch {epoch}. Lower lr. {error}", epoch) from error
