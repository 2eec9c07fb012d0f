"""A backbone and a classifier as one module."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from riemhbp._io import archive
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp._runtime.randomness import seeded
from riemhbp.graph._graph_model import GraphModel
from riemhbp.graph._recipe import Recipe
from riemhbp.manifolds import Euclidean
from riemhbp.manifolds._internal import check_finite
from riemhbp.nn import ProxyClassifier
from riemhbp.nn._internal import describe, load_weights, rebuild, weights_of

_LOGITS = 2**22  # in one part of a prediction


class Softmax(nn.Module):
    """The baseline: ``nn.Linear`` and cross-entropy. Its points are the backbone's features."""

    def __init__(self, in_features: int, num_classes: int) -> None:
        super().__init__()
        self.manifold, self.head, self.linear = Euclidean(), nn.Identity(), nn.Linear(in_features, num_classes)
        self.num_classes = num_classes

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features)

    def describe(self) -> dict[str, int]:
        return {"in_features": self.linear.in_features, "num_classes": self.linear.out_features}

    def loss(self, features: Tensor, labels: Tensor, *, distributed: bool = False) -> Tensor:
        group = ProcessGroup.of(distributed)
        return nn.functional.cross_entropy(self(features), labels) * group.weight(labels, group.gather(labels))


class NodeClassifier(GraphModel):
    """The model that ``classify`` trains. Call it on any graph with the same feature columns.

    If it was trained on a graph from ``read_graph``, it keeps that graph's ``class_names``, and finds its
    ``feature_names`` in another by name. If it was trained in batches, it works layer by layer in eval mode, and gives
    no gradient to the backbone.
    """

    def __init__(self, x: Tensor, recipe: Recipe, classifier: ProxyClassifier | Softmax) -> None:
        super().__init__(x, recipe)
        self.classifier = classifier
        self.class_names: list[str] | None = None
        self.to(x.device, x.dtype)

    @property
    def manifold(self) -> geoopt.Manifold:
        """Where ``points`` lie."""
        return self.classifier.manifold

    def forward(self, data: Data) -> Tensor:
        """Logits, ``(nodes, classes)``."""
        return torch.cat(list(self._logits(self._features(data))))

    def points(self, data: Data) -> Tensor:
        """Each node's point on the manifold, ``(nodes, coordinates)``."""
        return torch.cat([self.classifier.head(rows) for rows in self._parts(self._features(data))])

    @torch.no_grad()
    def predict(self, data: Data) -> list[tuple[Any, Any, float]]:
        """(id, label, confidence) for each node. The confidence is the softmax's largest share, uncalibrated."""
        classes, shares = [], []
        for logits in self.eval()._logits(self._features(data)):
            classes += logits.argmax(1).tolist()
            shares += logits.softmax(1).amax(1).tolist()
        labels = [self.class_names[number] if self.class_names else number for number in classes]
        return list(zip(data.get("node_ids") or range(len(labels)), labels, shares, strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one npz file without pickles, whole or not at all."""
        header: dict[str, Any] = {"recipe": asdict(self.recipe), "in_features": self.preparation.in_features}
        classifier = self.classifier
        header["classifier"] = classifier.describe() if isinstance(classifier, Softmax) else describe(classifier)
        names = {"feature_names": self.feature_names, "class_names": self.class_names}
        archive.write(path, "node-classifier", header | names, weights_of(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that ``save`` wrote, in this or any earlier release. No code in it can run."""
        with archive.opened(path, "node-classifier") as (header, arrays), seeded(0):
            settings = header["classifier"]
            classifier = rebuild(settings) if "head" in settings else Softmax(**settings)
            model = cls(torch.zeros(1, header["in_features"]), Recipe(**header["recipe"]), classifier)
            model.feature_names, model.class_names = header["feature_names"], header["class_names"]
            load_weights(model, arrays)
        return model

    def _features(self, data: Data) -> Tensor:
        if self.recipe.batch_size is None or self.training:
            return self.backbone(self._inputs(data))
        return self._batches(data, ProcessGroup()).exact(torch.arange(len(data.x)))

    def _parts(self, features: Tensor) -> Iterator[Tensor]:
        """Rows on the model's device, few at a time. In training, the head must see them together."""
        rows = len(features) if self.training else max(1, min(2**13, _LOGITS // self.classifier.num_classes))
        return (part.to(self._weight.device) for part in features.split(rows))

    def _logits(self, features: Tensor) -> Iterator[Tensor]:
        for rows in self._parts(features):
            check_finite("Logits", logits := self.classifier(rows))
            yield logits

    def _classes(self, features: Tensor) -> Tensor:
        """Each row's likeliest class, on the CPU."""
        return torch.cat([logits.argmax(1).cpu() for logits in self._logits(features)])


def backbone_features(model: NodeClassifier, data: Data) -> Tensor:
    """What the backbone hands to the head, ``(nodes, hidden)``. After training in batches, it is on the CPU."""
    return model._features(data)
