"""The estimator's ``manifold`` argument, which may be a name or the user's own manifold."""

import copy
from typing import Any

from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import Geometry, learning, manifold_name, resolve, snapshot


def own_manifold(manifold: str | geoopt.Manifold, c: float | None = None) -> Geometry:
    """A new manifold on the CPU, which training can change without touching the user's."""
    if not isinstance(manifold, geoopt.Manifold):
        return resolve(manifold, c)
    # A frozen copy, because `resolve` warns that it cannot share a stock manifold's learned c. Here none is shared.
    space = snapshot(resolve(copy.deepcopy(manifold).requires_grad_(False), c))
    return learning(space) if _learns_c(manifold) else space


def describe_manifold(manifold: str | geoopt.Manifold) -> str | dict[str, Any]:
    """The argument as JSON data. A stock geoopt manifold is described as our own of the same curvature."""
    if isinstance(manifold, str):
        return manifold
    space = own_manifold(manifold)
    return {"name": manifold_name(space), "c": space.c.item(), "learnable": _learns_c(space)}


def rebuild_manifold(description: str | dict[str, Any]) -> str | Geometry:
    """The inverse of ``describe_manifold``."""
    if isinstance(description, str):
        return description
    space = resolve(description["name"], description["c"])
    if description["learnable"]:
        return learning(space)
    return space


def _learns_c(space: geoopt.Manifold) -> bool:
    """A learnable manifold that has been frozen, such as a fitted estimator's, keeps its c."""
    return any(weight.requires_grad for weight in space.parameters())
