"""What all the calls of a head in one training step share: the features' scale, and the seed of the KR rows.

So two views in two calls are divided by one number, as in eval mode, and a call that activation checkpointing repeats
computes the same again. A step ends when a torch optimiser steps in this thread, or when the head's weights change.
"""

import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils.module_tracker import ModuleTracker

from riemhbp.manifolds._internal import is_recording

_SAME_SCALE = 1.001  # up to this ratio, two calls may hold one batch, which a GPU need not compute alike twice
_JUMP = 2.0  # a ratio between the scales of successive steps that training alone seldom brings about
_MOST_JUMPS = 10  # then they get a warning


class _Period:
    """The time between two optimiser steps."""

    is_over = False

    def __deepcopy__(self, memo: Any) -> "_Period":
        return self  # a copy of a head is in the same step as the head


class _Clock(threading.local):
    def __init__(self) -> None:
        self.period = _Period()


def _end_period(*_: Any) -> None:
    _CLOCK.period.is_over = True
    _CLOCK.period = _Period()


_CLOCK = _Clock()
register_optimizer_step_post_hook(_end_period)


@dataclass
class Step:
    """Its scales are scalar tensors, so that ``torch.compile`` needs no branch on them. 0 stands for "none"."""

    scale: Tensor  # what this step's calls are divided by
    least: Tensor  # of the calls' own scales
    largest: Tensor
    inherited: Tensor  # the last step's `scale_for_next`
    previous: Tensor  # the last step's `scale`
    period: _Period | None = None
    checksum: float | None = None  # of the head's weights
    sample_seed: int | None = None
    jumps: int = 0

    @classmethod
    def before_any(cls, like: Tensor) -> "Step":
        """A step that is over, and had no call."""
        none = torch.zeros_like(like)
        return cls(scale=none, least=none, largest=none, inherited=none, previous=none)

    def join(self, own_scale: Tensor) -> Tensor:
        """Count a call, and say whether it is the first with a scale. Repeating a call changes nothing."""
        has_scale = own_scale > 0
        is_first = has_scale & (self.scale == 0)
        first_scale = torch.where(self.inherited > 0, self.inherited, own_scale)
        self.scale = torch.where(is_first, first_scale, self.scale)
        self.least = torch.where(is_first | (has_scale & (own_scale < self.least)), own_scale, self.least)
        self.largest = torch.maximum(self.largest, own_scale)
        return is_first

    def scale_for_next(self) -> Tensor:
        """After calls at several scales, the root mean square of the two extremes. Their order then does not matter.

        After a single call there is none, and the next step takes the scale of its own first call.
        """
        middle = torch.hypot(self.least, self.largest) * 0.5**0.5
        return torch.where(self.largest > _SAME_SCALE * self.least, middle, 0)

    def current(self, checksum: Tensor) -> "Step":
        """This step if it still runs, or else the next one."""
        if is_recording():
            is_over = self.period is None or self.period.is_over
            return self._next(None, self.jumps) if is_over else self
        value = checksum.sum().item()
        if self.period is _CLOCK.period and self.checksum in (None, value):
            return self
        if ModuleTracker().is_bw:  # checkpointing repeats a call of this step
            return self
        return self._next(value, self._count_jumps())

    def _next(self, checksum: float | None, jumps: int) -> "Step":
        step = Step.before_any(self.scale)
        step.inherited = self.scale_for_next()
        step.previous = self.scale
        step.period = _CLOCK.period
        step.checksum = checksum
        step.jumps = jumps
        return step

    def _count_jumps(self) -> int:
        smaller, larger = sorted([self.previous.item(), self.scale.item()])
        if smaller == 0 or larger <= _JUMP * smaller:
            return self.jumps
        if self.jumps + 1 == _MOST_JUMPS:
            warnings.warn(
                f"The features' scale keeps jumping between optimiser steps, last between {smaller:.3g} and "
                f"{larger:.3g}. Eval mode uses one scale for all, so it will not compute what was trained. "
                "Put every kind of input into each step, use larger batches, or build the head with rescale=False.",
                stacklevel=1,
            )
        return self.jumps + 1


class Untransformed(torch.autograd.Function):
    """``function(rows, checksum, *buffers)`` outside ``torch.func``, where it may read values and update the buffers.

    ``rows`` has one value for each row. Inside ``vmap`` it gets a leading axis, so the function sees the whole batch.
    If the buffers are mapped too, they belong to an ensemble, and ``restart`` is called before each member's turn.
    """

    @staticmethod
    def forward(function: Callable[..., Tensor], restart: Callable[[], None], *tensors: Tensor) -> Tensor:
        return function(*tensors)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.mark_non_differentiable(output)

    @staticmethod
    def vmap(
        info: Any, in_dims: tuple[int | None, ...], function: Any, restart: Any, *tensors: Tensor
    ) -> tuple[Tensor, int | None]:
        with_axes = list(zip(tensors, in_dims[2:], strict=True))
        if all(axis is None for _, axis in with_axes[2:]):
            whole = [tensor if axis is None else tensor.movedim(axis, 0) for tensor, axis in with_axes]
            return Untransformed.apply(function, restart, *whole), None
        results = []
        for member in range(info.batch_size):
            restart()
            own = [tensor if axis is None else tensor.select(axis, member) for tensor, axis in with_axes]
            results.append(Untransformed.apply(function, restart, *own))
        return torch.stack(results), 0
