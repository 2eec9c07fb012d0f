"""One learned point for each class."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

import torch
from torch import Tensor, nn

from riemhbp._runtime.errors import check_choice, check_count, check_positive
from riemhbp._runtime.first_values import Initializable, initialize
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.manifolds._internal import DISTANCES, check_points, following_c, radius_scale, resolve, snapshot
from riemhbp.nn._heads import _draws
from riemhbp.nn._targets import check_labels

if TYPE_CHECKING:
    from riemhbp.hierarchy import Hierarchy

TEMPERATURE = 0.1  # found by trial
# Neither a new proxy's radius nor its distance from the origin exceeds this. Farther out, the classes would begin
# almost equidistant from every sample, and training would underfit.
_START_RADIUS = 0.3


class Proxies(Initializable):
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
    _first_anchors: Tensor | None = None  # the same on the CPU, where the meta device does not lose them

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
        self._seed = int(_draws.integers(2**31))  # kept, so that the start can be computed again in float64
        with torch.device("cpu"):
            coordinates = snapshot(self.manifold).from_tangent(torch.zeros(dim)).shape[0]
        self.weight = nn.Parameter(torch.empty(num_classes, coordinates))  # see `__setattr__`
        initialize(self)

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

    def reset_parameters(self) -> None:
        """Move the proxies to new random places, or back to the taxonomy's, as after ``to_empty``."""
        self._seed = int(_draws.integers(2**31))
        initialize(self)

    def extra_repr(self) -> str:
        return f"{self.num_classes}, dim={self.dim}, distance={self.distance!r}, temperature={self.temperature}"

    def _points(self) -> Tensor:
        """The proxies as a loss must see them: when a learned c changes, the optimiser carries them along."""
        return following_c(self.manifold, self.weight)

    def _logits(self, distances: Tensor) -> Tensor:
        return distances / -self.temperature

    def _start_at(self, anchors: Tensor) -> None:
        """Keep these tangent vectors as the anchors, and move the proxies there."""
        self._first_anchors = anchors.detach().to(self.weight.dtype)
        self.anchors = self._first_anchors.to(self.weight.device)
        initialize(self)

    def _first_values(self) -> dict[str, Tensor]:
        if self.anchors is None:
            return {"weight": self._start(None)}
        anchors = self.anchors if self._first_anchors is None else self._first_anchors
        return {"weight": self._start(anchors), "anchors": anchors}

    @torch.no_grad()
    def _start(self, anchors: Tensor | None) -> Tensor:
        """The starting points, in float64 on the CPU: the anchors, or else random directions at one radius."""
        space = snapshot(self.manifold)
        if anchors is not None:
            return space.from_tangent(anchors.to("cpu", torch.float64))
        generator = torch.Generator().manual_seed(self._seed)
        normal = torch.randn(self.num_classes, self.dim, generator=generator, dtype=torch.float64, device="cpu")
        length = _START_RADIUS / max(1.0, radius_scale(space))
        return space.from_tangent(length * nn.functional.normalize(normal))

    def __setattr__(self, name: str, value: Any) -> None:
        """Loaders assign ``weight`` a plain parameter, which an optimiser would move off the manifold."""
        if name == "weight" and type(value) is nn.Parameter:
            value = self._on_manifold(value)
        super().__setattr__(name, value)

    def _on_manifold(self, weight: nn.Parameter) -> Tensor:
        """The same memory as a ``ManifoldParameter``. It is not checked, since its values or c may be yet to come."""
        parameter = geoopt.ManifoldParameter(weight.data, requires_grad=weight.requires_grad)
        vars(parameter).update(vars(weight), manifold=self.manifold)
        return parameter

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """torch's hook for ``double`` and ``to``. Untrained proxies that become float64 are computed afresh.

        Their float32 rounding differs between the two models, which would otherwise not give the same results.
        """
        before = self.weight.detach()
        super()._apply(fn, recurse)
        self.weight = self.weight  # to or from the meta device, torch makes it a plain parameter
        was_widened = self.weight.dtype == torch.float64 and before.dtype != torch.float64
        if was_widened and not before.is_meta and not self.weight.is_meta:
            start = self._start(self.anchors)
            is_untrained = torch.equal(before, start.to(before))
            if is_untrained:
                self.weight.data.copy_(start)
        return self
