"""The worst error of each operation by radius and dtype, beside geoopt's, against mpmath on the stored coordinates."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

import riemhbp as rh
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._resolve import resolve
from tests import oracle

RADII = (1, 6, 12, 20, 30, 40)


def worst(error: Callable[[], float | Tensor]) -> float | str:
    try:
        found = float(error())
    except rh.InputError:
        return "refused"
    return found if abs(found) < torch.inf else "NaN"


def errors(model: str, dtype: str, radius: float, points: int) -> dict[str, Any]:
    """Points in 8 dimensions at c = 1. ``near`` lies 1e-3 further out than ``x``, before both are rounded."""
    torch.manual_seed(0)
    kind, ours = getattr(torch, dtype), resolve(model)
    stock = (geoopt.PoincareBall if model == "poincare" else geoopt.Lorentz)(torch.ones((), dtype=kind))
    u, v = (oracle.tangents(points, 8, radius) for _ in range(2))
    try:
        x, y, near = (ours.from_tangent(w.to(kind)) for w in (u, v, u * (1 + 1e-3 / radius)))
    except rh.InputError:
        return {"refused": True}
    origin = ours.origin(x.shape, dtype=kind)
    outward = ours.logmap(origin, ours.from_tangent((u / radius).to(kind)))  # of length 1

    def distance(found: Tensor, others: Tensor, name: str = "dist") -> float:
        exact = [getattr(oracle, name)(model, a, b, 1) for a, b in zip(x, others, strict=True)]
        return oracle.relative_error(found, exact) if found.isfinite().all() else torch.nan

    def centroid(function: Callable[[Tensor], Tensor]) -> Tensor:
        pairs = torch.stack([x, near], 1)
        exact = torch.stack([oracle.centroid(model, pair, torch.ones(2), 1) for pair in pairs])
        return ((torch.stack([function(pair) for pair in pairs]) - exact).norm(dim=1) / exact.norm(dim=1)).max()

    def papers_centroid(pair: Tensor) -> Tensor:
        return pair.sum(0) / (-stock.inner(pair[0], pair.sum(0))).sqrt()

    def landing(m: Any) -> float:
        reached = m.expmap0(outward * radius)
        return oracle.relative_error(
            torch.full((points,), radius), [oracle.dist(model, origin[0], p, 1) for p in reached]
        )

    def shared(m: Any) -> dict[str, Callable[[], float | Tensor]]:
        return {
            "dist": lambda: distance(m.dist(x, y), y),
            "dist, near": lambda: distance(m.dist(x, near), near),
            "expmap0": lambda: landing(m),
            "transp": lambda: (
                (m.inner(near, m.transp(x, near, ours.transp(origin, x, outward)), keepdim=True).sqrt() - 1).abs().max()
            ),
        }

    own = shared(ours) | {
        "squared_lorentzian, near": lambda: distance(ours.squared_lorentzian(x, near), near, "squared_lorentzian"),
        "pairwise, near": lambda: distance(ours.pairwise(x, near).diagonal(), near),
        "centroid, near": partial(centroid, ours.centroid),
    }
    midpoint = stock.weighted_midpoint if model == "poincare" else papers_centroid
    theirs = shared(stock) | {"centroid, near": partial(centroid, midpoint)}
    with torch.no_grad():
        found = {who: {name: worst(f) for name, f in rows.items()} for who, rows in [("ours", own), ("geoopt", theirs)]}
    return {**found, "storage": max(oracle.rounding_distance(model, p, w) for p, w in zip(x, u.to(kind), strict=True))}


def main() -> None:
    study = Study("benchmark_accuracy", __doc__)
    for model in ("lorentz", "poincare"):
        for dtype in ("float32", "float64"):
            for radius in RADII[:1] if study.quick else RADII:
                settings = {"model": model, "dtype": dtype, "radius": radius, "points": 2 if study.quick else 100}
                study.run(f"{model}/{dtype}/{radius}", errors, **settings)


if __name__ == "__main__":
    main()
