"""The two ways to move the points. Each holds them, and starts from their spatial coordinates."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import Geometry, check_finite, from_spatial, radius_scale

Loss = Callable[[Tensor], Tensor]  # of the points of a batch's nodes, (pairs, 2 + negatives, coordinates)


class SpatialDescent:
    """Plain gradient descent on the hyperboloid's spatial coordinates. A step touches only the batch's rows."""

    def __init__(self, manifold: Geometry, start: Tensor) -> None:
        self.manifold = manifold
        self.spatial = start

    def default_lr(self, distance: str) -> float:
        """These were found by trial."""
        return 30.0 if distance == "geodesic" else 0.2

    def step(self, nodes: Tensor, loss_of: Loss, lr: float) -> Tensor:
        """s -= lr · gradient / (the number of the batch's pairs that hold the node, at least 1). Returns the loss."""
        used, places = nodes.unique(return_inverse=True)
        rows = self.spatial[used].requires_grad_()
        points = from_spatial(self.manifold, rows.double(), like=rows)
        loss = loss_of(_gather(points, places))
        (gradient,) = torch.autograd.grad(loss, rows)
        check_finite("The gradient", gradient)
        # A node in several of the batch's pairs takes their mean step. Their sum would throw a root far out.
        pair_counts = places[:, :2].flatten().bincount(minlength=len(used)).clamp_min(1)
        self.spatial.index_add_(0, used, gradient / pair_counts[:, None], alpha=-lr)
        return loss

    def points(self) -> Tensor:
        return from_spatial(self.manifold, self.spatial.double(), like=self.spatial)

    def state_dict(self) -> dict[str, Any]:
        return {"spatial": self.spatial}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.spatial.copy_(state["spatial"])


class RiemannianAdam:
    """geoopt's optimiser. A step moves every point."""

    def __init__(self, manifold: Geometry, start: Tensor) -> None:
        self.manifold = manifold
        self.weight = geoopt.ManifoldParameter(from_spatial(manifold, start.double(), like=start), manifold=manifold)
        self.optimizer = geoopt.optim.RiemannianAdam([self.weight])

    def default_lr(self, distance: str) -> float:
        """These were found by trial. Here the learning rate is a distance, so above c = 1 it shrinks as 1 / √c."""
        lr = 0.03 if distance == "geodesic" else 0.1
        return lr / max(1, radius_scale(self.manifold))

    def step(self, nodes: Tensor, loss_of: Loss, lr: float) -> Tensor:
        """Returns the loss."""
        loss = loss_of(_gather(self.weight, nodes))
        (gradient,) = torch.autograd.grad(loss, self.weight)
        check_finite("The gradient", gradient)
        self.weight.grad = gradient
        self.optimizer.param_groups[0]["lr"] = lr
        self.optimizer.step()
        return loss

    def points(self) -> Tensor:
        return self.weight.detach()

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.weight.data, "moments": self.optimizer.state[self.weight]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.weight.data.copy_(state["points"])
        moments = self.optimizer.state[self.weight]
        for name, value in state["moments"].items():
            moments[name] = value if name == "step" else value.to(self.weight.device)


Optimizer = SpatialDescent | RiemannianAdam
OPTIMIZERS: dict[str, type[Optimizer]] = {"sgd": SpatialDescent, "radam": RiemannianAdam}


def _gather(points: Tensor, nodes: Tensor) -> Tensor:
    """``points[nodes]``, with a backward pass that is quick and the same on every run."""
    return points.index_select(0, nodes.flatten()).unflatten(0, nodes.shape)
