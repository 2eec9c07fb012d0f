"""One learned point for each class."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import torch
from torch import Tensor, nn

from riemhbp._runtime.errors import InputError, check_choice, check_count, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.hierarchy import Hierarchy
from riemhbp.manifolds._internal import DISTANCES, resolve
from riemhbp.nn._class_tree import class_tree

TEMPERATURE = 0.1
_START = 0.3  # farther out, classes begin almost equidistant from every sample and training underfits


class Proxies(nn.Module):
    """Turns points into logits, -distance(point, proxy) / temperature.

    Args:
        num_classes: The number of proxies.
        dim: The dimension of the manifold.
        manifold: ``"poincare"``, ``"lorentz"``, ``"euclidean"`` or a manifold.
        c: Minus the curvature, for a manifold given by name. 1 by default.
        distance: ``"geodesic"`` or ``"squared_lorentzian"``.
        temperature: Divides the distances.

    Attributes:
        weight: The proxies, a ``geoopt.ManifoldParameter`` of shape ``(num_classes, coordinates)``.
    """

    weight: Tensor
    anchors: Tensor | None  # the tangent vectors that a taxonomy gives the classes

    def __init__(
        self,
        num_classes: int,
        dim: int,
        *,
        manifold: str | geoopt.Manifold = "lorentz",
        c: float | None = None,
        distance: str = "geodesic",
        temperature: float = TEMPERATURE,
    ) -> None:
        super().__init__()
        check_count("num_classes", num_classes)
        check_count("dim", dim)
        check_choice("distance", distance, DISTANCES)
        check_positive("temperature", temperature)
        self.num_classes, self.dim, self.distance, self.temperature = num_classes, dim, distance, temperature
        self.manifold = resolve(manifold, c)
        self.register_buffer("anchors", None)
        self._seed = int(torch.randint(2**31, ()))
        self.weight = geoopt.ManifoldParameter(self._start().to(torch.get_default_dtype()), manifold=self.manifold)

    def forward(self, points: Tensor) -> Tensor:
        """Logits ``(..., num_classes)`` from points ``(..., coordinates)``."""
        self.manifold._check(points, self.weight[0])
        rows = points.reshape(-1, points.shape[-1])
        return self._logits(self.manifold.pairwise(rows, self._points(), distance=self.distance), points.shape[:-1])

    @torch.no_grad()
    def set_to_centroids(self, points: Tensor, labels: Tensor) -> None:
        """Move each class's proxy to the centroid of its points. A class with no points keeps its proxy.

        Args:
            points: ``(n, coordinates)``.
            labels: ``(n,)``.
        """
        self.manifold._check(points, self.weight, axes=2)
        check_labels(labels, points.shape[:-1], self.num_classes)
        centroids = {label: self.manifold.centroid(points[labels == label]) for label in labels.unique().tolist()}
        for label, centroid in centroids.items():
            self.weight[label] = centroid

    def class_tree(self, classes: Iterable[Any] | None = None) -> Hierarchy:
        """A binary tree over the classes, by average linkage of their proxies. By default they are named 0, 1, ..."""
        distances = self.manifold.pairwise(self.weight, self.weight).detach().cpu().numpy()
        return class_tree(distances, range(self.num_classes) if classes is None else classes)

    def _anchor(self, tangents: Tensor) -> None:
        self.anchors = tangents.detach().to(self.weight)
        self.weight.data.copy_(self._start())

    def _points(self) -> Tensor:
        return self.manifold._following_c(self.weight)

    def _logits(self, distances: Tensor, batch_shape: torch.Size) -> Tensor:
        return (distances / -self.temperature).reshape(*batch_shape, self.num_classes)

    @torch.no_grad()
    def _start(self) -> Tensor:
        """The float64 starting points: the anchors, or else random directions."""
        if self.anchors is not None:
            return self.manifold.from_tangent(self.anchors.double())
        generator = torch.Generator().manual_seed(self._seed)
        directions = torch.randn(self.num_classes, self.dim, generator=generator, dtype=torch.float64)
        length = _START / max(1.0, self.manifold.c.item()) ** 0.5
        return self.manifold.from_tangent(length * nn.functional.normalize(directions).to(self.manifold.c.device))

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Widen untrained proxies without their float32 rounding, which differs between the models."""
        before = self.weight.detach()
        super()._apply(fn, recurse)
        if self.weight.dtype == torch.float64 != before.dtype:
            start = self._start()
            if torch.equal(before, start.to(before)):
                self.weight.data.copy_(start)
        return self

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        super()._load_from_state_dict(*args, **kwargs)
        if not isinstance(self.weight, geoopt.ManifoldParameter):  # `assign=True` leaves a plain parameter
            # Our manifold loads after us, so the points cannot be checked against its curvature yet.
            self.weight = geoopt.ManifoldParameter(self.weight.data, requires_grad=self.weight.requires_grad)
            self.weight.manifold = self.manifold  # type: ignore[attr-defined]

    def extra_repr(self) -> str:
        return f"{self.num_classes}, dim={self.dim}, distance={self.distance!r}, temperature={self.temperature}"


def check_labels(labels: Tensor, shape: torch.Size, num_classes: int) -> None:
    if not isinstance(labels, Tensor) or labels.is_floating_point() or labels.dtype == torch.bool:
        raise InputError(f"Labels must be a tensor of integers, got {getattr(labels, 'dtype', type(labels).__name__)}.")
    if labels.shape != shape:
        raise InputError(f"Expected one label for each row, shape {tuple(shape)}, got shape {tuple(labels.shape)}.")
    outside = (labels < 0) | (labels >= num_classes)
    if outside.any():
        raise InputError(
            f"The label {labels[outside][0].item()} at index {outside.nonzero()[0].tolist()} is out of range: "
            f"with {num_classes} classes, labels run from 0 to {num_classes - 1}."
        )
