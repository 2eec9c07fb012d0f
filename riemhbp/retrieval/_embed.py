"""One entry point for both trainers."""

import os
import warnings
from functools import partial

import numpy as np
import torch

from riemhbp._io.checkpoint import Checkpoint
from riemhbp._runtime.errors import check_choice, check_count, check_seed, given, refuse
from riemhbp._runtime.progress import progress_bar
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp._runtime.threads import thread_count, torch_threads
from riemhbp.embedding import Embedding
from riemhbp.hierarchy import Hierarchy
from riemhbp.hierarchy._internal import check_hierarchy
from riemhbp.manifolds._internal import DISTANCES, Geometry, resolve
from riemhbp.retrieval import _fast, _paper
from riemhbp.retrieval._scores import sampled_map

_EPOCHS = {"fast": _fast.EPOCHS, "paper": _paper.EPOCHS}
_GOOD_MAP = 0.98
_DEEP = 100


def embed(
    hierarchy: Hierarchy,
    *,
    dim: int = 10,
    manifold: str | geoopt.Manifold = "lorentz",
    c: float | None = None,
    method: str = "fast",
    epochs: int | None = None,
    distance: str = "squared_lorentzian",
    optimizer: str | None = None,
    lr: float | None = None,
    batch_size: int | None = None,
    negatives: int | None = None,
    order_weight: float | None = None,
    dtype: torch.dtype | None = None,
    device: str | torch.device | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    resume: bool = False,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = False,
) -> Embedding:
    """Place each node so that its ancestors are nearer to it than any other node.

    The fast method checks a sample of its result, and warns if MAP is below 0.98.

    Args:
        hierarchy: From ``Hierarchy``, ``read_hierarchy`` or ``datasets.load_hierarchy``.
        dim: The manifold's dimension.
        manifold: ``"lorentz"``, ``"poincare"`` or a manifold. The paper's method also takes ``"euclidean"``.
        c: Minus the curvature, for a manifold given by name. 1 by default. For the fast method, ``manifold`` and ``c``
            choose the output's coordinates, and change no score.
        method: ``"fast"``, or ``"paper"`` for Law et al.'s softmax over sampled negatives.
        epochs: By default 400 for the fast method and 300 for the paper's.
        seed: With ``threads``, it fixes the result.
        threads: By default as many as torch uses.
        progress: Show progress on standard error.

    Other Parameters:
        distance: ``"squared_lorentzian"`` or ``"geodesic"``. This and the rest are for ``method="paper"``.
        optimizer: ``"sgd"`` on the spatial coordinates (the default), or ``"radam"``, geoopt's RiemannianAdam.
        lr: By default a rate that suits the optimiser and the distance.
        batch_size: (node, ancestor) pairs in a step, 256 by default.
        negatives: Uniform non-ancestors for each pair, 50 by default.
        order_weight: The weight of the hinge that puts nodes of lower normalised rank further in. 0 by default.
        dtype: Of the points while they train, ``torch.float64`` by default.
        device: Where they train, ``"cpu"`` by default.
        checkpoint: A file to which the run is saved now and then.
        resume: Go on from ``checkpoint``, if it exists.

    Raises:
        DivergenceError: If the paper's method diverges.
    """
    check_hierarchy(hierarchy)
    check_choice("method", method, _EPOCHS)
    check_choice("distance", distance, DISTANCES)
    check_count("dim", dim, 2)
    check_count("epochs", epochs := _EPOCHS[method] if epochs is None else epochs)
    check_seed(seed)
    space, threads = resolve(manifold, c)._snapshot(), thread_count(threads)
    options = given(optimizer=optimizer, lr=lr, batch_size=batch_size, negatives=negatives)
    options |= given(order_weight=order_weight, dtype=dtype, device=device)
    if method == "paper":
        settings = _paper.Settings(distance=distance, **options)
        identity = partial(_paper.identity, hierarchy, space, settings, dim=dim, epochs=epochs, seed=seed)
        saver = Checkpoint(checkpoint, resume, identity)
        left = epochs - (saver.state["done"] if saver.state else 0)
        with progress_bar("embedding", left, progress) as advance, torch_threads(threads), torch.enable_grad():
            points = _paper.train(hierarchy, space, dim, epochs, seed, settings, saver, advance)
    else:
        _refuse_for_fast(space, distance, [*options, *given(checkpoint=checkpoint, resume=resume or None)])
        with progress_bar("embedding", epochs, progress) as advance:
            spatial = torch.from_numpy(_fast.train(hierarchy, dim, epochs, seed, threads, advance)) * space.c.rsqrt()
        points = space._point(spatial, spatial)
        if (found := sampled_map(hierarchy, space, points)) < _GOOD_MAP:
            warnings.warn(f"MAP is only about {found:.2f}: {_limit(hierarchy, dim, epochs)}.", stacklevel=2)
    return Embedding(hierarchy.names, points, space, labels=hierarchy.labels, edges=hierarchy.edges)


def _refuse_for_fast(space: Geometry, distance: str, options: list[str]) -> None:
    if distance == "geodesic":
        options.append("the geodesic distance")
    if space.c == 0:
        options.append("Euclidean space")
    refuse(options, "only the method 'paper' can honour that")


def _limit(tree: Hierarchy, dim: int, epochs: int) -> str:
    """The likeliest cause of a poor result."""
    if epochs < _fast.EPOCHS:
        return f"{epochs} epochs may be too few"
    if (depth := tree._level.max()) > _DEEP:
        return f"the hierarchy is {depth:,} links deep, and radius 20 has room for about {_DEEP}. Merge its long chains"
    if (several := (np.diff(tree._parents.starts) > 1).mean()) > 0.05:
        return (
            f"{several:.0%} of the nodes have several parents, and hyperbolic space has room only for what is nearly "
            f"a tree. A dim above {dim} helps"
        )
    return f"{dim} dimensions leave little room. A larger dim helps"
