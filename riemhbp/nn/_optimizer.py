"""geoopt's RiemannianAdam with the parameter groups that a proxy classifier needs."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from riemhbp._runtime.errors import DivergenceError, InputError, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import LEARNED_C, Hyperbolic, all_finite
from riemhbp.nn._head import Head


class _Optimizer(geoopt.optim.RiemannianAdam):
    """Takes geoopt's step, but never on a gradient that is not finite, and resumes exactly."""

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        self._check_gradients()
        points = [weight for group in self.param_groups for weight in group["params"] if _on_learned_manifold(weight)]
        before = {point.manifold: point.manifold._snapshot() for point in points}
        super().step()  # the curvature's group comes after the points', so they step in the space of their gradient
        with torch.no_grad():
            self._bound_curvatures()
            for point in points:
                momentum = [self.state[point]["exp_avg"]] if self.state.get(point) else []
                carried = point.manifold._carry(before[point.manifold], point, *momentum)
                for tensor, value in zip([point, *momentum], carried, strict=True):
                    tensor.copy_(value)
        return loss

    def _bound_curvatures(self) -> None:
        low, high = map(math.log, LEARNED_C)
        for log_c in (p for group in self.param_groups if group.get("name") == "curvature" for p in group["params"]):
            if not low <= log_c <= high:
                log_c.clamp_(low, high)
                warnings.warn(
                    f"The learned c has reached its bound of {log_c.exp():g}, and is held there.", stacklevel=1
                )

    def _check_gradients(self) -> None:
        for group in self.param_groups:
            if not all(all_finite(weight.grad) for weight in group["params"] if weight.grad is not None):
                step = 1 + max((state.get("step", 0) for state in self.state.values()), default=0)
                raise DivergenceError(
                    f"A gradient of the {group.get('name', 'model')} is not finite at step {step}. "
                    "The weights are unchanged. Check this batch, or lower the learning rate.",
                    step,
                )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Keep each step count an int. torch makes it a float32 tensor, which rounds the bias correction."""
        counts = [(entry, int(entry["step"])) for entry in state["state"].values() if "step" in entry]
        super().__setstate__(state)
        for entry, count in counts:
            entry["step"] = count


def _on_learned_manifold(weight: nn.Parameter) -> bool:
    return isinstance(weight, geoopt.ManifoldParameter) and getattr(weight.manifold, "learnable", False)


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
        lr: The rate of the backbone: every parameter that is neither a head's nor a point.
        weight_decay: For the backbone only. On points, decay would mean something different in each model.
        head_lr: The rate of the heads.
        proxy_lr: The rate of every ``ManifoldParameter``, in distance per step.
        curvature_lr: The rate of log c, on a manifold that learns it.
    """
    rates = {"lr": lr, "head_lr": head_lr, "proxy_lr": proxy_lr, "curvature_lr": curvature_lr}
    for name, value in {**rates, "weight_decay": weight_decay}.items():
        check_positive(name, value, or_zero=True)
    groups: dict[str, dict[str, Any]] = {
        "backbone": {"params": [], "lr": lr, "weight_decay": weight_decay},
        "head": {"params": [], "lr": head_lr},
        "proxies": {"params": [], "lr": proxy_lr},
        "curvature": {"params": [], "lr": curvature_lr},
    }
    owner: dict[nn.Parameter, str] = {}
    for kind, name in [(Head, "head"), (Hyperbolic, "curvature")]:  # a head holds its manifold
        owner |= {weight: name for part in model.modules() if isinstance(part, kind) for weight in part.parameters()}
    for weight in model.parameters():
        is_point = isinstance(weight, geoopt.ManifoldParameter)
        groups["proxies" if is_point else owner.get(weight, "backbone")]["params"].append(weight)
    filled = [{"name": name, **group} for name, group in groups.items() if group["params"]]
    if not filled:
        raise InputError(f"The {type(model).__name__} has no parameters to train.")
    return _Optimizer(filled)
