"""Named points on a manifold."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from riemhbp._io import archive
from riemhbp._runtime.errors import InputError, check_count
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.embedding._export import export
from riemhbp.hierarchy import Hierarchy
from riemhbp.hierarchy._internal import Lookup, as_name
from riemhbp.manifolds._internal import resolve


class Embedding:
    """A point for each name, with the links between them. ``embedding[name]`` is a point.

    Args:
        names: Distinct names.
        points: ``(names, coordinates)``, on the manifold. They are copied, as float64.
        manifold: A manifold, or its name for c = 1.
        labels: A readable label for each name, by default the name. A label that is unique can be looked up too.
        edges: The direct (child, parent) links as positions in ``names``, ``(edges, 2)``.

    Each argument is kept as an attribute.
    """

    def __init__(
        self,
        names: Iterable[str],
        points: Any,
        manifold: str | geoopt.Manifold,
        *,
        labels: Iterable[str] | None = None,
        edges: Any = None,
    ) -> None:
        self.names = tuple(map(as_name, names))
        self.labels = self.names if labels is None else tuple(map(str, labels))
        self.points = torch.as_tensor(points, dtype=torch.float64, device="cpu").detach().as_subclass(Tensor).clone()
        self.manifold = resolve(manifold)._snapshot()
        self.edges = np.zeros((0, 2), np.int64) if edges is None else np.array(edges)
        self._position = Lookup(self.names, self.labels)
        self._positions = self._position.positions
        self._check_shapes()
        self._check_points()

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return str(name) in self._position

    def __getitem__(self, name: str) -> Tensor:
        return self.points[self._position(name)]

    def __repr__(self) -> str:
        return f"Embedding({len(self)} names, {self.manifold})"

    def centroid(self, names: Iterable[str]) -> Tensor:
        """The closed-form centroid of several nodes."""
        return self.manifold.centroid(self.points[self._several(names)])

    def nearest(self, name: str | Iterable[str], k: int = 5) -> list[tuple[str, float]]:
        """The ``k`` other nodes nearest to one, or to the centroid of several, as (name, geodesic distance)."""
        check_count("k", k)
        asked = self._several(name)
        query = self.points[asked[0]] if len(asked) == 1 else self.manifold.centroid(self.points[asked])
        distances = self.manifold.dist(query, self.points)
        others = [other for other in distances.argsort(stable=True)[: k + len(asked)].tolist() if other not in asked]
        return [(self.names[other], distances[other].item()) for other in others[:k]]

    def hierarchy(self) -> Hierarchy:
        """The hierarchy of ``edges``."""
        pairs = ((self.names[child], self.names[parent]) for child, parent in self.edges.tolist())
        return Hierarchy(pairs, labels=dict(zip(self.names, self.labels, strict=True)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one npz file, whole or not at all."""
        header = {"manifold": self.manifold._key, "c": self.manifold.c.item(), "names": self.names}
        labels = None if self.labels == self.names else self.labels
        arrays = {"points": self.points.numpy(), "edges": self.edges.astype(np.int64)}
        archive.write(path, "embedding", {**header, "labels": labels}, arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that ``save`` wrote, in this or any earlier release. No code in it can run."""
        with archive.opened(path, "embedding") as (header, arrays):
            manifold = resolve(header["manifold"], header["c"])
            return cls(header["names"], arrays["points"], manifold, labels=header["labels"], edges=arrays["edges"])

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        coordinates: str | None = None,
        raw: bool = False,
    ) -> None:
        """Write the points for another program.

        Args:
            path: The file, which is written whole or not at all.
            format: ``"csv"``, ``"npz"`` or ``"word2vec"``. By default the suffix decides; word2vec's is .txt or .vec.
            coordinates: ``"ball"``, ``"hyperboloid"`` or ``"tangent"``. By default those of ``points``.
            raw: In CSV, put no apostrophe before names that a spreadsheet would run as formulas.
        """
        export(self, path, format, coordinates, raw)

    def _radii(self) -> np.ndarray:
        """√c times the distances from the origin; in Euclidean space, those distances."""
        return self.manifold.to_tangent(self.points).norm(dim=1).numpy() * (self.manifold.c.item() ** 0.5 or 1)

    def _several(self, names: str | Iterable[str]) -> list[int]:
        several = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
        return [self._position(name) for name in several]

    def _check_shapes(self) -> None:
        count, edges = len(self), self.edges
        if len(self._positions) < count:
            raise InputError(f"The name {Counter(self.names).most_common(1)[0][0]!r} is given more than once.")
        if self.points.ndim != 2 or len(self.points) != count or len(self.labels) != count:
            raise InputError(
                f"Expected a row of points and a label for each of {count} names, "
                f"got points of shape {tuple(self.points.shape)} and {len(self.labels)} labels."
            )
        if edges.shape[1:] != (2,) or edges.dtype.kind not in "iu" or ((edges < 0) | (edges >= count)).any():
            raise InputError(f"edges must be whole numbers from 0 to {count - 1}, of shape (edges, 2).")

    def _check_points(self) -> None:
        def valid(rows: Tensor) -> bool:
            return bool(rows.isfinite().all()) and self.manifold.check_point_on_manifold(rows)

        self.manifold._check(self.points)
        if valid(self.points):
            return
        rows = torch.arange(len(self))
        while len(rows) > 1:
            first, second = rows.chunk(2)
            rows = second if valid(self.points[first]) else first
        name, point = self.names[int(rows)], self.points[int(rows)].tolist()
        raise InputError(f"The point of {name!r}, {point}, does not lie on {self.manifold}.")


def lookup_of(embedding: Embedding) -> Lookup:
    """What finds a node's position in ``embedding`` by its name or label."""
    return embedding._position
