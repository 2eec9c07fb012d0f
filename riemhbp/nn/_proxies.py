"""One learned point for each class."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import Tensor, nn

from riemhbp._runtime.errors import InputError, check_choice, check_count, check_positive
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import DISTANCES, check_points, following_c, radius_scale, resolve

if TYPE_CHECKING:
    from riemhbp.hierarchy import Hierarchy

TEMPERATURE = 0.1  # found by trial
# Neither a new proxy's radius nor its distance from the origin exceeds this. Farther out, the classes would begin
# almost equidistant from every sample, and training would underfit.
_START_RADIUS = 0.3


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
        self.num_classes = num_classes
        self.dim = dim
        self.distance = distance
        self.temperature = temperature
        self.manifold = resolve(manifold, c)
        self.register_buffer("anchors", None)
        self._seed = int(torch.randint(2**31, ()))  # kept, so that the start can be computed again in float64
        start = self._start().to(torch.get_default_dtype())
        self.weight = geoopt.ManifoldParameter(start, manifold=self.manifold)

    def forward(self, points: Tensor) -> Tensor:
        """Logits ``(..., num_classes)`` from points ``(..., coordinates)``."""
        check_points(self.manifold, points, self.weight[0])
        rows = points.reshape(-1, points.shape[-1])
        distances = self.manifold.pairwise(rows, self._points(), distance=self.distance)
        return self._logits(distances).reshape(*points.shape[:-1], self.num_classes)

    @torch.no_grad()
    def set_to_centroids(self, points: Tensor, labels: Tensor) -> None:
        """Move each class's proxy to the centroid of its points. A class with no points keeps its proxy.

        Args:
            points: ``(n, coordinates)``.
            labels: ``(n,)``.
        """
        check_points(self.manifold, points, self.weight, axes=2)
        check_labels(labels, points.shape[:-1], self.num_classes)
        # All the centroids come first, so that an error in one of them leaves every proxy as it was.
        centroids = {label: self.manifold.centroid(points[labels == label]) for label in labels.unique().tolist()}
        for label, centroid in centroids.items():
            self.weight[label] = centroid

    def class_tree(self, classes: Iterable[Any] | None = None) -> "Hierarchy":
        """A binary tree over the classes, by average linkage of their proxies. By default they are named 0, 1, ..."""
        from riemhbp.nn._class_tree import class_tree  # only here do proxies need hierarchies

        if classes is None:
            classes = range(self.num_classes)
        distances = self.manifold.pairwise(self.weight, self.weight)
        return class_tree(distances.detach().cpu().numpy(), classes)

    def extra_repr(self) -> str:
        return f"{self.num_classes}, dim={self.dim}, distance={self.distance!r}, temperature={self.temperature}"

    def _points(self) -> Tensor:
        """The proxies as a loss must see them: when a learned c changes, the optimiser carries them along."""
        return following_c(self.manifold, self.weight)

    def _logits(self, distances: Tensor) -> Tensor:
        return distances / -self.temperature

    def _start_at(self, anchors: Tensor) -> None:
        """Keep these tangent vectors as the anchors, and move the proxies there."""
        self.anchors = anchors.detach().to(self.weight)
        self.weight.data.copy_(self._start())

    @torch.no_grad()
    def _start(self) -> Tensor:
        """The float64 starting points: the anchors, or else random directions at one distance from the origin."""
        if self.anchors is not None:
            return self.manifold.from_tangent(self.anchors.double())
        generator = torch.Generator().manual_seed(self._seed)
        normal = torch.randn(self.num_classes, self.dim, generator=generator, dtype=torch.float64)
        directions = nn.functional.normalize(normal).to(self.manifold.c.device)
        length = _START_RADIUS / max(1.0, radius_scale(self.manifold))
        return self.manifold.from_tangent(length * directions)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """torch's hook for ``double`` and ``to``. Untrained proxies that become float64 are computed afresh.

        Their float32 rounding differs between the two models, which would otherwise not give the same results.
        """
        before = self.weight.detach()
        super()._apply(fn, recurse)
        was_widened = self.weight.dtype == torch.float64 and before.dtype != torch.float64
        if was_widened:
            start = self._start()
            is_untrained = torch.equal(before, start.to(before))
            if is_untrained:
                self.weight.data.copy_(start)
        return self

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        """torch's hook for ``load_state_dict``, whose ``assign=True`` leaves a parameter without its manifold."""
        super()._load_from_state_dict(*args, **kwargs)
        if not isinstance(self.weight, geoopt.ManifoldParameter):
            # The constructor would check the points against the manifold, whose curvature has not been loaded yet.
            self.weight = geoopt.ManifoldParameter(self.weight.data, requires_grad=self.weight.requires_grad)
            self.weight.manifold = self.manifold  # type: ignore[attr-defined]


def check_labels(labels: Tensor, shape: torch.Size, num_classes: int) -> None:
    """Require a tensor of this shape that holds class numbers."""
    if not isinstance(labels, Tensor) or labels.is_floating_point() or labels.dtype == torch.bool:
        found = getattr(labels, "dtype", type(labels).__name__)
        raise InputError(f"Labels must be a tensor of integers, got {found}.")
    if labels.shape != shape:
        raise InputError(f"Expected one label for each row, shape {tuple(shape)}, got shape {tuple(labels.shape)}.")
    outside = (labels < 0) | (labels >= num_classes)
    if outside.any():
        label = labels[outside][0].item()
        index = outside.nonzero()[0].tolist()
        raise InputError(
            f"The label {label} at index {index} is out of range: "
            f"with {num_classes} classes, labels run from 0 to {num_classes - 1}."
        )
