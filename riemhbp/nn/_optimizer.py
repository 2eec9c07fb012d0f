"""geoopt's RiemannianAdam with the parameter groups that a proxy classifier needs."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from riemhbp._runtime.errors import DivergenceError, InputError, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import LEARNED_C, Hyperbolic, all_finite, carry, snapshot
from riemhbp.nn._heads._base import Head


def make_optimizer(
    model: nn.Module,
    *,
    lr: float = 0.01,
    weight_decay: float = 0.0,
    head_lr: float = 0.002,
    proxy_lr: float = 0.01,
    curvature_lr: float = 0.01,
) -> geoopt.optim.RiemannianAdam:
    """A RiemannianAdam for any module that holds heads or proxies, such as a backbone with a ``ProxyClassifier``.

    Its groups are named ``"backbone"``, ``"head"``, ``"proxies"`` and ``"curvature"``; empty ones are left out. Its
    ``step`` raises ``DivergenceError`` rather than apply a gradient that is not finite.

    A learned c is held between 0.001 and 1,000, with a warning at either bound. After each step, points and their
    momentum are carried to the new curvature: each keeps its direction and its distance from the origin.

    Args:
        model: The whole model.
        lr: The learning rate of the backbone: every parameter that is neither a head's nor a point.
        weight_decay: For the backbone only. On points, decay would mean something different in each model.
        head_lr: The learning rate of the heads.
        proxy_lr: The learning rate of every ``ManifoldParameter``, in distance per step.
        curvature_lr: The learning rate of log c, on a manifold that learns it.
    """
    check_positive("lr", lr, or_zero=True)
    check_positive("head_lr", head_lr, or_zero=True)
    check_positive("proxy_lr", proxy_lr, or_zero=True)
    check_positive("curvature_lr", curvature_lr, or_zero=True)
    check_positive("weight_decay", weight_decay, or_zero=True)

    head_weights = _parameters_of(model, Head)
    curvatures = _parameters_of(model, Hyperbolic)
    backbone, heads, points, log_cs = [], [], [], []
    for weight in model.parameters():
        if isinstance(weight, geoopt.ManifoldParameter):
            points.append(weight)
        elif weight in curvatures:  # this test comes first, because a head holds its manifold
            log_cs.append(weight)
        elif weight in head_weights:
            heads.append(weight)
        else:
            backbone.append(weight)

    # The curvature comes last, so that the points step in the space in which their gradient was taken.
    groups = [
        {"name": "backbone", "params": backbone, "lr": lr, "weight_decay": weight_decay},
        {"name": "head", "params": heads, "lr": head_lr},
        {"name": "proxies", "params": points, "lr": proxy_lr},
        {"name": "curvature", "params": log_cs, "lr": curvature_lr},
    ]
    filled = [group for group in groups if group["params"]]
    if not filled:
        raise InputError(f"The {type(model).__name__} has no parameters to train.")
    return _Optimizer(filled)


def _parameters_of(model: nn.Module, kind: type[nn.Module]) -> set[nn.Parameter]:
    """The parameters of all the model's parts of this kind."""
    parameters: set[nn.Parameter] = set()
    for part in model.modules():
        if isinstance(part, kind):
            parameters.update(part.parameters())
    return parameters


class _Optimizer(geoopt.optim.RiemannianAdam):
    """Takes geoopt's step, but never on a gradient that is not finite. It follows a learned c, and resumes exactly."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        self._check_gradients()
        points = self._points_on_learned_manifolds()
        old_manifolds = {point.manifold: snapshot(point.manifold) for point in points}
        super().step()
        with torch.no_grad():
            self._bound_curvatures()
            for point in points:
                self._carry_to_new_curvature(point, old_manifolds[point.manifold])
        return loss

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Keep each step count an int. torch makes it a float32 tensor, which rounds the bias correction."""
        counts = [(entry, int(entry["step"])) for entry in state["state"].values() if "step" in entry]
        super().__setstate__(state)
        for entry, count in counts:
            entry["step"] = count

    def _check_gradients(self) -> None:
        for group in self.param_groups:
            gradients = [weight.grad for weight in group["params"] if weight.grad is not None]
            if not all(all_finite(gradient) for gradient in gradients):
                steps_taken = max((state.get("step", 0) for state in self.state.values()), default=0)
                step = steps_taken + 1
                raise DivergenceError(
                    f"A gradient of the {group.get('name', 'model')} is not finite at step {step}. "
                    "The weights are unchanged. Check this batch, or lower the learning rate.",
                    step,
                )

    def _points_on_learned_manifolds(self) -> list[geoopt.ManifoldParameter]:
        points = []
        for group in self.param_groups:
            for weight in group["params"]:
                manifold = getattr(weight, "manifold", None)
                if isinstance(manifold, Hyperbolic) and manifold.learnable:
                    points.append(weight)
        return points

    def _bound_curvatures(self) -> None:
        low, high = map(math.log, LEARNED_C)
        for group in self.param_groups:
            if group.get("name") != "curvature":
                continue
            for log_c in group["params"]:
                if not low <= log_c <= high:
                    log_c.clamp_(low, high)
                    message = f"The learned c has reached its bound of {log_c.exp():g}, and is held there."
                    warnings.warn(message, stacklevel=1)

    def _carry_to_new_curvature(self, point: geoopt.ManifoldParameter, old_manifold: Hyperbolic) -> None:
        """Move a point, and its momentum if it has any yet, in place."""
        tensors = [point]
        if self.state.get(point):
            tensors.append(self.state[point]["exp_avg"])
        carried = carry(old_manifold, point.manifold, *tensors)
        for tensor, value in zip(tensors, carried, strict=True):
            tensor.copy_(value)
