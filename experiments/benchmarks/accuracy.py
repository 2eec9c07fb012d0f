"""The worst error of each operation by radius and dtype, beside geoopt's, against mpmath on the stored coordinates."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import torch
from torch import Tensor

import riemhbp as rh
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt
from tests import oracle

RADII = (1, 6, 12, 20, 30, 40)
DIM = 8
C = 1
GAP = 1e-3  # between two near points, before they are rounded
OURS = {"lorentz": rh.Lorentz, "poincare": rh.PoincareBall}
STOCK = {"lorentz": geoopt.Lorentz, "poincare": geoopt.PoincareBall}
# The name of each operation, with a function that gives its worst error.
Checks = dict[str, Callable[[], float]]


class Case:
    """Points of one model and dtype at one radius, and the worst error that each operation makes on them.

    ``x`` and ``y`` lie in independent random directions, and ``near`` lies ``GAP`` further out than ``x``. If the dtype
    cannot hold the points, the constructor raises an InputError.
    """

    def __init__(self, model: str, dtype: torch.dtype, radius: float, points: int) -> None:
        self.model = model
        self.radius = radius
        self.ours = OURS[model]()
        self.stock = STOCK[model](torch.ones((), dtype=dtype))

        towards_x = oracle.tangents(points, DIM, radius)
        towards_y = oracle.tangents(points, DIM, radius)
        towards_near = towards_x * (1 + GAP / radius)
        self.tangents = towards_x.to(dtype)
        self.x = self.ours.from_tangent(self.tangents)
        self.y = self.ours.from_tangent(towards_y.to(dtype))
        self.near = self.ours.from_tangent(towards_near.to(dtype))

        # Vectors of length 1 at the origin, which point towards x.
        self.origin = self.ours.origin(self.x.shape, dtype=dtype)
        at_radius_one = self.ours.from_tangent((towards_x / radius).to(dtype))
        self.outward = self.ours.logmap(self.origin, at_radius_one)

    def distance_error(self, distance: Callable[..., Tensor], exact: Callable[..., Any], others: Tensor) -> float:
        """The relative error of the distances from ``x`` to ``others``."""
        found = distance(self.x, others)
        if not found.isfinite().all():
            return math.nan
        expected = [exact(self.model, a, b, C) for a, b in zip(self.x, others, strict=True)]
        return oracle.relative_error(found, expected)

    def centroid_error(self, centroid: Callable[[Tensor], Tensor]) -> float:
        """|found - exact| / |exact| in coordinates, for the centroid of each pair of near points."""
        pairs = torch.stack([self.x, self.near], 1)
        exact = torch.stack([oracle.centroid(self.model, pair, torch.ones(2), C) for pair in pairs])
        found = torch.stack([centroid(pair) for pair in pairs])
        return ((found - exact).norm(dim=1) / exact.norm(dim=1)).max().item()

    def expmap_error(self, manifold: Any) -> float:
        """The relative error of the radius at which ``expmap0`` lands."""
        reached = manifold.expmap0(self.outward * self.radius)
        radii = [oracle.dist(self.model, self.origin[0], point, C) for point in reached]
        return oracle.relative_error(torch.full((len(reached),), self.radius), radii)

    def transport_error(self, manifold: Any) -> float:
        """How much the length of a unit vector changes on its way from ``x`` to ``near``."""
        at_x = self.ours.transp(self.origin, self.x, self.outward)
        at_near = manifold.transp(self.x, self.near, at_x)
        lengths = manifold.inner(self.near, at_near, keepdim=True).sqrt()
        return (lengths - 1).abs().max().item()

    def storage_error(self) -> float:
        """How far rounding alone moves a point."""
        pairs = zip(self.x, self.tangents, strict=True)
        return max(oracle.rounding_distance(self.model, point, tangent) for point, tangent in pairs)


def common_checks(case: Case, manifold: Any) -> Checks:
    return {
        "dist": partial(case.distance_error, manifold.dist, oracle.dist, case.y),
        "dist, near": partial(case.distance_error, manifold.dist, oracle.dist, case.near),
        "expmap0": partial(case.expmap_error, manifold),
        "transp": partial(case.transport_error, manifold),
    }


def our_checks(case: Case) -> Checks:
    def pairwise_diagonal(x: Tensor, y: Tensor) -> Tensor:
        return case.ours.pairwise(x, y).diagonal()

    squared = case.ours.squared_lorentzian
    return {
        **common_checks(case, case.ours),
        "squared_lorentzian, near": partial(case.distance_error, squared, oracle.squared_lorentzian, case.near),
        "pairwise, near": partial(case.distance_error, pairwise_diagonal, oracle.dist, case.near),
        "centroid, near": partial(case.centroid_error, case.ours.centroid),
    }


def stock_checks(case: Case) -> Checks:
    def papers_centroid(pair: Tensor) -> Tensor:
        """s / √(-<s, s>), where s is the sum of the points. geoopt's hyperboloid has no centroid of its own."""
        total = pair.sum(0)
        return total / (-case.stock.inner(pair[0], total)).sqrt()

    centroid = case.stock.weighted_midpoint if case.model == "poincare" else papers_centroid
    return {**common_checks(case, case.stock), "centroid, near": partial(case.centroid_error, centroid)}


@torch.no_grad()
def outcome(check: Callable[[], float]) -> float | str:
    """The error, or a word for why there is none."""
    try:
        error = float(check())
    except rh.InputError:
        return "refused"
    return error if math.isfinite(error) else "NaN"


def errors(model: str, dtype: str, radius: float, points: int) -> dict[str, Any]:
    torch.manual_seed(0)
    try:
        case = Case(model, getattr(torch, dtype), radius, points)
    except rh.InputError:
        return {"refused": True}
    return {
        "ours": {name: outcome(check) for name, check in our_checks(case).items()},
        "geoopt": {name: outcome(check) for name, check in stock_checks(case).items()},
        "storage": case.storage_error(),
    }


def main() -> None:
    study = Study("benchmark_accuracy", __doc__)
    radii = RADII[:1] if study.quick else RADII
    points = 2 if study.quick else 100
    for model, dtype, radius in product(OURS, ("float32", "float64"), radii):
        study.run(f"{model}/{dtype}/{radius}", errors, model=model, dtype=dtype, radius=radius, points=points)


if __name__ == "__main__":
    main()
