"""How to call each method of a manifold, on inputs that are the same geometric objects on every model."""

from typing import NamedTuple

import torch
from torch.nn.functional import normalize, pad

import riemhbp as rh


class Method(NamedTuple):
    arguments: str  # attributes of a Scene; `name=attribute` is passed by keyword
    result: str  # "number", "point", "plain", "own", or "vector at" one of the scene's points


METHODS = {
    "dist": Method("x y", "number"),
    "dist2": Method("x y", "number"),
    "dist0": Method("x", "number"),
    "squared_lorentzian": Method("x y", "number"),
    "pairwise": Method("xs ys", "number"),
    "dist2plane": Method("y x u", "number"),
    "lambda_x": Method("x", "number"),
    "inner0": Method("x", "number"),
    "inner": Method("x u v", "number"),
    "component_inner": Method("x u v", "number"),
    "norm": Method("x u", "number"),
    "wrapped_normal_log_prob": Method("y mean=x std=std", "number"),
    "from_tangent": Method("tangent", "point"),
    "to_tangent": Method("x", "plain"),
    "from_ball": Method("ball_point", "point"),
    "to_ball": Method("x", "plain"),
    "sproj": Method("time_last", "point"),
    "inv_sproj": Method("x", "plain"),
    "projx": Method("x", "point"),
    "proju": Method("x raw", "own"),  # "own": the input is in the model's own coordinates
    "egrad2rgrad": Method("x raw", "own"),
    "expmap": Method("x u", "point"),
    "retr": Method("x u", "point"),
    "expmap0": Method("outward", "point"),
    "logmap": Method("x y", "vector at x"),
    "logmap0": Method("x", "vector at origin"),
    "logmap0back": Method("x", "vector at x"),
    "transp": Method("x y v", "vector at y"),
    "transp0": Method("x at_origin", "vector at x"),
    "transp0back": Method("x u", "vector at origin"),
    "transp_follow_expmap": Method("x u v", "vector at end"),
    "transp_follow_retr": Method("x u v", "vector at end"),
    "expmap_transp": Method("x u v", "point, vector at end"),
    "retr_transp": Method("x u v", "point, vector at end"),
    "geodesic": Method("t x y", "point"),
    "geodesic_unit": Method("step x u", "point"),
    "antipode": Method("x", "point"),
    "mobius_add": Method("minus_x y", "point"),
    "mobius_sub": Method("x y", "point"),
    "mobius_coadd": Method("x y", "point"),
    "mobius_cosub": Method("x y", "point"),
    "gyration": Method("minus_x y x", "point"),
    "mobius_scalar_mul": Method("t x", "point"),
    "mobius_pointwise_mul": Method("factors x", "point"),
    "mobius_matvec": Method("matrix x", "point"),
    "mobius_fn_apply": Method("shift x", "point"),
    "mobius_fn_apply_chain": Method("x shift halve", "point"),
    "centroid": Method("xs weights", "point"),
    "weighted_midpoint": Method("xs weights", "point"),
    "frechet_mean": Method("xs weights", "point"),
}


class Scene:
    """One input of each kind. ``x`` lies at ``radius``, and ``y`` lies ``apart`` from it, or else anywhere as far out.

    Everything is drawn in tangent coordinates, built in float64, and then rounded to ``dtype``.
    """

    def __init__(self, manifold, dtype=torch.float64, *, radius=1.0, apart=None, dim=3, seed=0, unit=None):
        generator = torch.Generator().manual_seed(seed)
        unit = unit or manifold.c.item() ** -0.5

        def draw(length):
            return length * unit * normalize(torch.randn(dim, generator=generator, dtype=torch.float64), dim=0)

        def share(*shape):
            return 0.1 + 0.8 * torch.rand(shape, generator=generator, dtype=torch.float64)

        def vector_at(point, tangent):
            """The vector whose transport to the origin has these tangent coordinates."""
            if isinstance(manifold, rh.PoincareBall):
                return manifold.transp0(point, tangent / 2)
            return manifold.transp0(point, pad(tangent, (len(point) - dim, 0)))

        def neighbour():
            if apart is None:
                return manifold.from_tangent(draw(radius))
            return manifold.expmap(x, vector_at(x, draw(apart)))

        tangent = draw(radius)
        x = manifold.from_tangent(tangent).to(dtype).double()
        y = neighbour()
        origin = manifold.from_tangent(tangent * 0)
        u = vector_at(x, draw(0.7))
        tensors = {
            "tangent": tangent,
            "x": x,
            "y": y,
            "minus_x": manifold.antipode(x),
            "origin": origin,
            "xs": torch.stack([x, y, neighbour()]),
            "ys": torch.stack([y, neighbour()]),
            "u": u,
            "v": u / 2 + vector_at(x, draw(0.2)),  # not orthogonal to u, where a relative error would mean nothing
            "end": manifold.expmap(x, u),
            "outward": vector_at(origin, tangent),
            "at_origin": vector_at(origin, draw(0.7)),
            "ball_point": manifold.to_ball(x),
            "time_last": pad(rh.Lorentz(unit**-2).from_tangent(tangent)[1:], (0, 1)),
            "t": share(1),
            "step": share(1) * unit,
            "weights": share(3),
            "factors": share(dim),
            "matrix": share(dim + 1, dim) / dim,
            "raw": share(len(x)) - 0.5,
        }
        tensors["time_last"][-1] = (unit**2 + tensors["time_last"].square().sum()).sqrt()
        vars(self).update({name: tensor.detach().to(dtype) for name, tensor in tensors.items()})
        self.std = 0.8 * unit
        self.shift = lambda v: v * 0.9 + 0.01 * unit
        self.halve = lambda v: v / 2

    def call(self, manifold, name, **options):
        """The method's results, always as a tuple."""
        words = METHODS[name].arguments.split()
        arguments = [getattr(self, word) for word in words if "=" not in word]
        for keyword, attribute in (word.split("=") for word in words if "=" in word):
            options[keyword] = getattr(self, attribute)
        result = getattr(manifold, name)(*arguments, **options)
        return result if isinstance(result, tuple) else (result,)


def relative_error(found, exact):
    """The largest |found - exact| / |exact| over a method's results, in their stored coordinates."""
    errors = [(ours.double() - truth).norm() / truth.norm() for ours, truth in zip(found, exact, strict=True)]
    return torch.stack(errors).max().item()
