"""A backbone and a classifier as one module."""

from torch import Tensor, nn
from torch_geometric.data import Data

from riemhbp._errors import InputError
from riemhbp._geoopt import geoopt
from riemhbp.graph._backbones import make_backbone
from riemhbp.graph._data import features_and_edges
from riemhbp.graph._features import Preparation
from riemhbp.graph._inputs import Inputs
from riemhbp.graph._recipe import Recipe
from riemhbp.manifolds import Euclidean
from riemhbp.manifolds._checks import check_finite
from riemhbp.nn import ProxyClassifier


class Softmax(nn.Module):
    """The baseline: ``nn.Linear`` and cross-entropy. Its points are the backbone's features."""

    def __init__(self, in_features: int, num_classes: int) -> None:
        super().__init__()
        self.manifold, self.head, self.linear = Euclidean(), nn.Identity(), nn.Linear(in_features, num_classes)

    def forward(self, features: Tensor) -> Tensor:
        return self.linear(features)

    def loss(self, features: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(features), labels)


class GraphModel(nn.Module):
    """The preparation of the features, and the backbone."""

    def __init__(self, x: Tensor, recipe: Recipe) -> None:
        super().__init__()
        self.recipe, self.preparation = recipe, Preparation(recipe.features, x)
        self.backbone = make_backbone(self.preparation.out_features, recipe)

    def _inputs(self, data: Data) -> Inputs:
        x, edge_index = features_and_edges(data)
        if x.shape[1] != self.preparation.in_features:
            raise InputError(f"The model takes {self.preparation.in_features} features, but data.x has {x.shape[1]}.")
        return Inputs(self.preparation(x.to(next(self.backbone.parameters()).dtype), edge_index), edge_index)


class NodeClassifier(GraphModel):
    """The model that ``classify`` trains. Call it on any graph with the same feature columns."""

    def __init__(self, x: Tensor, recipe: Recipe, classifier: ProxyClassifier | Softmax) -> None:
        super().__init__(x, recipe)
        self.classifier = classifier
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

    def _loss(self, inputs: Inputs, nodes: Tensor, labels: Tensor) -> Tensor:
        return self.classifier.loss(self.backbone(inputs)[nodes], labels)

    def _accuracy(self, inputs: Inputs, nodes: Tensor, labels: Tensor) -> float:
        check_finite("Logits", logits := self.classifier(self.backbone(inputs)[nodes]))
        return (logits.argmax(1) == labels).double().mean().item()
