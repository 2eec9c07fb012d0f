"""The worst error of every method far out, beside geoopt's, against mpmath on the stored inputs."""

import math
import warnings
from collections.abc import Callable
from itertools import product
from typing import Any

import torch

import riemhbp as rh
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt
from tests.exact import Exact
from tests.methods import METHODS, Scene, relative_error

RADII = {"float32": 10, "float64": 25}
OURS = {"lorentz": rh.Lorentz, "poincare": rh.PoincareBall}
STOCK = {"lorentz": geoopt.Lorentz, "poincare": geoopt.PoincareBallExact}
DIM = 8
GAPS = (None, 1.0, 0.01)  # between a scene's two points; None puts them in independent directions


def back_to_the_origin(manifold: Any, scene: Scene) -> None:
    scene.u = manifold.logmap(scene.x, manifold.from_tangent(scene.factors / scene.factors.norm()))


def beyond_the_second_point(manifold: Any, scene: Scene) -> None:
    """The second point lies 1 nearer the origin than the first, and the result lies at radius 1."""
    radius = scene.tangent.norm()
    scene.y = manifold.from_tangent(scene.tangent * (1 - 1 / radius))
    scene.t = (radius - 1).reshape(1)


def near_the_plane(manifold: Any, scene: Scene) -> None:
    """The plane passes through the origin. The point lies about 1 from it, far out."""
    radius = scene.tangent.norm()
    direction = scene.tangent / radius
    across = scene.factors - direction * (direction @ scene.factors)
    normal = across / across.norm() + direction / radius.sinh()
    scene.y = scene.x
    scene.x = scene.origin
    scene.u = manifold.logmap0(manifold.from_tangent(normal))


def across_the_radius(manifold: Any, scene: Scene) -> None:
    direction = scene.tangent / scene.tangent.norm()
    across = scene.factors - direction * (direction @ scene.factors)
    scene.at_origin = manifold.logmap0(manifold.from_tangent(across))


def equally_far_out(manifold: Any, scene: Scene) -> None:
    """The second point lies about 1 from the first, at the same radius. The result is then next to the origin."""
    radius = scene.tangent.norm()
    turned = scene.tangent / radius + scene.factors / radius.sinh()
    scene.y = manifold.from_tangent(radius * turned / turned.norm())


# Problems whose answer moves far more than their inputs do: the method, and what makes its inputs so.
ILL_CONDITIONED: dict[str, tuple[str, Callable[[Any, Scene], None]]] = {
    "`expmap` back to radius 1": ("expmap", back_to_the_origin),
    "`geodesic` extended inward to radius 1": ("geodesic", beyond_the_second_point),
    "`dist2plane` near the plane, far from `p`": ("dist2plane", near_the_plane),
    "`transp0` of a vector exactly across the radius": ("transp0", across_the_radius),
    "`mobius_cosub` of near points at nearly one radius": ("mobius_cosub", equally_far_out),
}


def stock_results(stock: Any, scene: Scene, name: str) -> Any:
    """geoopt's hyperboloid takes no point in ``norm``, and needs a unit vector in ``geodesic_unit``."""
    if isinstance(stock, geoopt.Lorentz) and name == "norm":
        return [stock.norm(scene.u)]
    if isinstance(stock, geoopt.Lorentz) and name == "geodesic_unit":
        return [stock.geodesic_unit(scene.step, scene.x, scene.u / rh.Lorentz().norm(scene.x, scene.u))]
    return scene.call(stock, name)


def nudged(scene: Scene) -> Scene:
    """The scene with each coordinate moved to a neighbouring float, up or down at random."""
    moved = Scene.__new__(Scene)
    for key, value in vars(scene).items():
        if isinstance(value, torch.Tensor):
            towards = torch.randn_like(value).sign() * math.inf
            value = torch.where(value == 0, value, value.nextafter(towards))
        setattr(moved, key, value)
    return moved


def worst(errors: list[float]) -> float | str:
    if any(not math.isfinite(error) for error in errors):
        return "NaN"
    return max(errors)


def measured(model: str, dtype: torch.dtype, name: str, scenes: list[Scene], with_nudge: bool) -> dict[str, Any]:
    """Scenes whose true result the ball cannot hold are left out. We refuse them, and geoopt clips them."""
    ours = OURS[model]()
    stock = STOCK[model](torch.ones((), dtype=dtype))
    exact = Exact(model, 1)
    errors: dict[str, list[float]] = {"ours": [], "geoopt": [], "inputs": []}
    for scene in scenes:
        try:
            found = scene.call(ours, name)
        except rh.InputError as error:
            if "The Poincaré ball holds" not in str(error):
                raise
            continue
        truth = scene.call(exact, name)
        errors["ours"].append(relative_error(found, truth))
        if hasattr(stock, name):
            errors["geoopt"].append(relative_error(stock_results(stock, scene, name), truth))
        if with_nudge:
            errors["inputs"].append(relative_error(nudged(scene).call(exact, name), truth))
    return {source: worst(values) for source, values in errors.items() if values}


@torch.no_grad()
def errors(model: str, dtype: str, seeds: int) -> dict[str, Any]:
    torch.manual_seed(0)
    manifold = OURS[model]()
    precision = getattr(torch, dtype)

    def scene(seed: int, apart: float | None = None) -> Scene:
        return Scene(manifold, precision, radius=RADII[dtype], apart=apart, dim=DIM, seed=seed)

    scenes = [scene(seed, apart) for seed, apart in product(range(seeds), GAPS)]
    methods = {name: measured(model, precision, name, scenes, with_nudge=False) for name in METHODS}

    ill_conditioned = {}
    for title, (name, arrange) in ILL_CONDITIONED.items():
        scenes = [scene(seed) for seed in range(seeds)]
        for one in scenes:
            arrange(manifold, one)
        ill_conditioned[title] = measured(model, precision, name, scenes, with_nudge=True)
    return {"methods": methods, "ill_conditioned": ill_conditioned}


def main() -> None:
    study = Study("benchmark_every_method", __doc__)
    with warnings.catch_warnings(action="ignore"):  # geoopt's scripted functions warn as they compile
        for model, dtype in product(OURS, RADII):
            study.run(f"{model}/{dtype}", errors, model=model, dtype=dtype, seeds=1 if study.quick else 10)


if __name__ == "__main__":
    main()
