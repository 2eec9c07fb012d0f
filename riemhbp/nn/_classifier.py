"""A head and class proxies as one module."""

import inspect
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError, check_choice, check_count, check_positive, given, refuse
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.embedding import Embedding
from riemhbp.hierarchy import Hierarchy, Taxonomy
from riemhbp.hierarchy._internal import check_hierarchy
from riemhbp.manifolds._internal import CHUNK, learning, resolve
from riemhbp.nn import _many_classes
from riemhbp.nn._anchors import anchors, relatives, with_centroids
from riemhbp.nn._bilinear import BilinearHead
from riemhbp.nn._head import Head, LinearHead, MaxRadius
from riemhbp.nn._low_rank import KRHead, MaclaurinHead
from riemhbp.nn._proxies import TEMPERATURE, Proxies, check_labels

HEADS: dict[str, type] = {"linear": LinearHead, "bilinear": BilinearHead, "kr": KRHead, "maclaurin": MaclaurinHead}
HIERARCHY_WEIGHT = 0.3
_MANY = 2048  # classes
_ANCHOR_SHARE = 0.8  # of the head's `max_radius`
_UNLIMITED = 1.5  # stands in where it has none
_LEAST_ROOM = 0.05  # for the start: at the origin, proxies would forget their directions


def _taxonomy(hierarchy: Hierarchy, classes: Iterable[Any] | None, count: int) -> Taxonomy:
    check_hierarchy(hierarchy)
    leaves = (name for name, rank in zip(hierarchy.names, hierarchy.normalized_rank, strict=True) if rank == 1)
    if len(names := list(leaves if classes is None else classes)) != count:
        raise InputError(f"Expected classes= to name {count} nodes, got {len(names)}{' leaves' * (classes is None)}.")
    return Taxonomy(hierarchy, names)


def make_head(in_features: int, name: str, *, learn_curvature: bool = False, **options: Any) -> Head:
    check_choice("head", name, HEADS)
    refuse(sorted(options.keys() - inspect.signature(HEADS[name]).parameters), f"the {name} head has no kernel")
    if learn_curvature:
        options["manifold"] = learning(resolve(options.get("manifold", "lorentz"), options.get("c")))
    return HEADS[name](in_features, **options)


class ProxyClassifier(nn.Module):
    """Features to logits through a point on the manifold. It takes the place of a backbone's last ``nn.Linear``.

    Args:
        in_features: The width of the features.
        num_classes: The number of classes.
        head: ``"linear"``, ``"bilinear"``, ``"kr"`` or ``"maclaurin"``. For a head's other options, such as the
            paper's ``constant=None``, build the head and pass it here; it then sets the manifold and dimension.
        dim: The dimension of the manifold, 256 by default. For ``"bilinear"`` it is an upper limit, with no default.
        manifold: ``"poincare"``, ``"lorentz"`` (the default), ``"euclidean"`` or a manifold.
        c: Minus the curvature, for a manifold given by name. 1 by default.
        learn_curvature: Train c too, from that start. See ``make_optimizer``.
        distance: ``"geodesic"`` or ``"squared_lorentzian"``.
        temperature: The logits are -distance / temperature.
        max_radius: See ``LinearHead``.
        kernel: See ``KRHead``.
        kr_weight: See ``KRHead``.
        hierarchy: A taxonomy. The proxies start from its embedding, and ``loss`` holds them to it.
        classes: Each class's node in it, by name or label. By default its leaves, in the order of its names.
        hierarchy_weight: How firmly they are held, 0.3 by default. More ranks relatives together, and costs accuracy.

    Attributes:
        head: Maps features to points.
        proxies: Maps points to logits.
        taxonomy: With a hierarchy, the ``Taxonomy`` that turns probabilities into its nodes.
    """

    def __init__(
        self,
        in_features: int,
        num_classes: int,
        *,
        head: str | Head = "kr",
        dim: int | None = None,
        manifold: str | geoopt.Manifold | None = None,
        c: float | None = None,
        learn_curvature: bool = False,
        distance: str = "geodesic",
        temperature: float = TEMPERATURE,
        max_radius: MaxRadius = "auto",
        kernel: str | None = None,
        kr_weight: float | None = None,
        hierarchy: Hierarchy | None = None,
        classes: Iterable[Any] | None = None,
        hierarchy_weight: float | None = None,
    ) -> None:
        super().__init__()
        options = given(dim=dim, manifold=manifold, c=c, kernel=kernel, kr_weight=kr_weight)
        options |= given(learn_curvature=learn_curvature or None)
        if max_radius != "auto":
            options["max_radius"] = max_radius
        if isinstance(head, Head):
            refuse(options, "a head that is already built has its own")
            if head.in_features != in_features:
                raise InputError(f"in_features is {in_features}, but the head takes {head.in_features}.")
            self.head = head
        else:
            self.head = make_head(in_features, head, **options)
        self.proxies = Proxies(
            num_classes, self.head.dim, manifold=self.manifold, distance=distance, temperature=temperature
        )
        self.hierarchy_weight = HIERARCHY_WEIGHT if hierarchy_weight is None else hierarchy_weight
        check_positive("hierarchy_weight", self.hierarchy_weight, or_zero=True)
        self.taxonomy = None if hierarchy is None else _taxonomy(hierarchy, classes, num_classes)
        if self.taxonomy is None:
            refuse(given(classes=classes, hierarchy_weight=hierarchy_weight), "there is no hierarchy")
        else:
            radius = (self.head.max_radius or _UNLIMITED) * _ANCHOR_SHARE * max(self._room, _LEAST_ROOM)
            length = radius / (self.manifold.c.item() ** 0.5 or 1)
            self.proxies._anchor(anchors(self.taxonomy, self.manifold, self.head.dim, length, self.proxies._seed))

    @property
    def manifold(self) -> geoopt.Manifold:
        """The manifold that the head and the proxies share."""
        return self.head.manifold

    @property
    def num_classes(self) -> int:
        return self.proxies.num_classes

    def forward(self, features: Tensor) -> Tensor:
        """Logits ``(..., num_classes)`` from features ``(..., in_features)``."""
        return self._logits(self.head._scaled(features))

    def loss(self, features: Tensor, labels: Tensor, *, distributed: bool = False) -> Tensor:
        """The mean cross-entropy, plus any KR penalty and any taxonomy's pull, each with its weight.

        From 2,048 classes on, it never holds a samples × classes matrix, and can be differentiated only once.

        Args:
            features: ``(..., in_features)``.
            labels: ``(...)``.
            distributed: The rows are this process's share of a batch. The features' scale and the KR rows then come
                from the whole batch, and the mean of the processes' losses, which DDP differentiates, is its loss.
        """
        group = ProcessGroup.of(distributed)
        batch = group.gather(features.flatten(0, -2)) if distributed else features
        divisor = self.head._divisor(batch)
        check_labels(labels, features.shape[:-1], self.proxies.num_classes)
        if not labels.numel():
            raise InputError("The loss needs at least one row, got none.")
        x, labels = (features / divisor).reshape(labels.numel(), -1), labels.reshape(-1).long()
        own = self._cross_entropy(x, labels) + self.hierarchy_weight * self._pull(labels)
        return own * group.weight(x, batch) + self.head._weighted_penalty(batch / divisor if distributed else x)

    @torch.no_grad()
    def topk(self, features: Tensor, k: int = 1) -> tuple[Tensor, Tensor]:
        """``self(features).topk(k)`` without that matrix: the largest logits ``(..., k)``, and their classes."""
        check_count("k", k)
        if k > (proxies := self.proxies).num_classes:
            raise InputError(f"k is {k}, but there are only {proxies.num_classes} classes.")
        x = self.head._scaled(features).reshape(-1, self.head.in_features)
        points = (self.head._points(rows) for rows in x.split(max(1, 4 * CHUNK // self.head.dim)))
        parts = [_many_classes.nearest(self.manifold, rows, proxies.weight, k, proxies.distance) for rows in points]
        far, classes = (torch.cat(column).reshape(*features.shape[:-1], k) for column in zip(*parts, strict=True))
        return far / -proxies.temperature, classes

    def node_proxies(self) -> Embedding:
        """A point for each node of ``taxonomy.tree``: a class's proxy, or else the centroid of its children's."""
        if (taxonomy := self.taxonomy) is None:
            raise InputError("This classifier has no hierarchy.")
        tree, weight = taxonomy.tree, self.proxies.weight.detach().double().cpu()
        space, points = self.manifold._snapshot(), weight[:1].repeat(len(tree), 1)
        points[taxonomy._nodes] = space.projx(weight)
        points = with_centroids(taxonomy, space, points, fixed=set(taxonomy._nodes.tolist()))
        return Embedding(tree.names, points, space, labels=tree.labels, edges=tree.edges)

    @property
    def _room(self) -> float:
        """How well the head can meet a fixed layout of the classes, from 0 to 1."""
        return min(1.0, self.head.dim / self.proxies.num_classes) * self.head._aims_freely

    @cached_property
    def _relatives(self) -> tuple[Tensor, Tensor]:
        assert self.taxonomy is not None
        return relatives(self.taxonomy)

    def _pull(self, labels: Tensor) -> Tensor | float:
        """The mean D from the proxies to their anchors or, without room, to their relatives, who can move with them.

        Of many classes, only the batch's are pulled.
        """
        if (tangents := self.proxies.anchors) is None:
            return 0.0
        space, everyone = self.manifold, self.proxies._points()
        rows = labels if self.num_classes >= _MANY else torch.arange(self.num_classes, device=labels.device)
        points = everyone.index_select(0, rows)
        pull = self._room * space.squared_lorentzian(points, space.from_tangent(tangents[rows])).mean()
        if self._room < 1:
            which, weights = (table[rows.cpu()].to(rows.device) for table in self._relatives)
            others = everyone.index_select(0, which.flatten()).unflatten(0, which.shape)
            apart = space.pairwise(points[:, None], others, distance="squared_lorentzian").squeeze(1)
            pull = pull + (1 - self._room) * (weights.to(apart) * apart).sum(1).mean()
        return pull

    def _cross_entropy(self, x: Tensor, labels: Tensor) -> Tensor:
        if (proxies := self.proxies).num_classes < _MANY:
            return nn.functional.cross_entropy(self._logits(x), labels)
        return _many_classes.cross_entropy(
            self.manifold, self.head._points(x), proxies._points(), labels, proxies.distance, proxies.temperature
        )

    def _logits(self, x: Tensor) -> Tensor:
        distances = self.head._distances(x.reshape(-1, x.shape[-1]), self.proxies._points(), self.proxies.distance)
        return self.proxies._logits(distances, x.shape[:-1])
