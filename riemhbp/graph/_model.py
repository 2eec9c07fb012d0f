"""A backbone and a classifier as one module."""

import os
from dataclasses import asdict
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch_geometric.data import Data

from riemhbp import _archive
from riemhbp._errors import InputError
from riemhbp._geoopt import geoopt
from riemhbp._random import seeded
from riemhbp.graph._backbones import make_backbone
from riemhbp.graph._data import features_and_edges
from riemhbp.graph._features import Preparation
from riemhbp.graph._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.manifolds import Euclidean
from riemhbp.manifolds._checks import check_finite
from riemhbp.nn import ProxyClassifier
from riemhbp.nn._saving import describe, load_weights, rebuild, weights_of


class Softmax(nn.Module):
    """The baseline: ``nn.Linear`` and cross-entropy. Its points are the backbone's features."""

    def __init__(self, in_features: int, num_classes: int) -> None:
        super().__init__()
        self.manifold, self.head, self.linear = Euclidean(), nn.Identity(), nn.Linear(in_features, num_classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features)

    def describe(self) -> dict[str, int]:
        return {"in_features": self.linear.in_features, "num_classes": self.linear.out_features}

    def loss(self, features: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(features), labels)


class GraphModel(nn.Module):
    """The preparation of the features, and the backbone."""

    def __init__(self, x: Tensor, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.preparation = recipe, Preparation(recipe.features, x)
        self.backbone = make_backbone(self.preparation.out_features, recipe)
        self.feature_names: list[str] | None = None

    def _inputs(self, data: Data) -> Inputs:
        x, edge_index = features_and_edges(data)
        if self.feature_names and (names := data.get("feature_names")):
            columns = {name: column for column, name in enumerate(names)}
            if missing := [name for name in self.feature_names if name not in columns]:
                raise InputError(f"The graph lacks {len(missing)} of the model's features, such as {missing[0]!r}.")
            x = x[:, [columns[name] for name in self.feature_names]]
        if x.shape[1] != self.preparation.in_features:
            raise InputError(f"The model takes {self.preparation.in_features} features, but data.x has {x.shape[1]}.")
        return Inputs(self.preparation(x.to(next(self.backbone.parameters()).dtype), edge_index), edge_index)


class NodeClassifier(GraphModel):
    """The model that ``classify`` trains. Call it on any graph with the same feature columns.

    If it was trained on a graph from ``read_graph``, it keeps that graph's ``class_names``, and finds its
    ``feature_names`` in another by name.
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
        return self.classifier(self.backbone(self._inputs(data)))

    def points(self, data: Data) -> Tensor:
        """Each node's point on the manifold, ``(nodes, coordinates)``."""
        return self.classifier.head(self.backbone(self._inputs(data)))

    @torch.no_grad()
    def predict(self, data: Data) -> list[tuple[Any, Any, float]]:
        """(id, label, confidence) for each node. The confidence is the softmax's largest share, uncalibrated."""
        shares, classes = self.eval()(data).softmax(1).max(1)
        labels = [self.class_names[number] if self.class_names else number for number in classes.tolist()]
        return list(zip(data.get("node_ids") or range(len(labels)), labels, shares.tolist(), strict=True))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one npz file without pickles, whole or not at all."""
        header: dict[str, Any] = {"recipe": asdict(self.recipe), "in_features": self.preparation.in_features}
        header["classifier"] = (
            self.classifier.describe() if isinstance(self.classifier, Softmax) else describe(self.classifier)
        )
        names = {"feature_names": self.feature_names, "class_names": self.class_names}
        _archive.write(path, "node-classifier", header | names, weights_of(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that ``save`` wrote, in this or any earlier release. No code in it can run."""
        with _archive.opened(path, "node-classifier") as (header, arrays), seeded(0):
            settings = header["classifier"]
            classifier = rebuild(settings) if "head" in settings else Softmax(**settings)
            model = cls(torch.zeros(1, header["in_features"]), Recipe(**header["recipe"]), classifier)
            model.feature_names, model.class_names = header["feature_names"], header["class_names"]
            load_weights(model, arrays)
        return model

    def _loss(self, inputs: Inputs, nodes: Tensor, labels: Tensor) -> Tensor:
        return self.classifier.loss(self.backbone(inputs)[nodes], labels)

    def _accuracy(self, inputs: Inputs, nodes: Tensor, labels: Tensor) -> float:
        check_finite("Logits", logits := self.classifier(self.backbone(inputs)[nodes]))
        return (logits.argmax(1) == labels).double().mean().item()
