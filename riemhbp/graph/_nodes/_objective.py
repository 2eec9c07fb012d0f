"""A node classifier's training steps and features, from the whole graph or from batches."""

from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch_geometric.data import Data

from riemhbp._runtime.distributed import ProcessGroup
from riemhbp.graph._nodes._consistency import ROWS, Consistency
from riemhbp.graph._nodes._model import NodeClassifier
from riemhbp.graph._training import Loss


class FullBatch:
    def __init__(self, model: NodeClassifier, data: Data, nodes: Tensor, labels: Tensor) -> None:
        self._model, self._inputs, device = model, model._inputs(data), model._weight.device
        self._nodes, self._labels = nodes.to(device), labels[nodes].to(device)
        self.state = nn.ModuleDict()  # what a checkpoint must hold
        if weight := model.recipe.consistency:
            term = Consistency(len(labels), model.classifier.num_classes, weight, model.recipe.epochs)
            self.state["consistency"] = term.to(model._weight)

    def losses(self, epoch: int) -> Iterable[Loss]:
        return [partial(self._loss, epoch)]

    def features(self, nodes: Tensor) -> Tensor:
        return self._model.backbone(self._inputs, nodes.to(self._nodes.device))

    def _loss(self, epoch: int) -> Tensor:
        classifier = self._model.classifier
        if not self.state:
            return classifier.loss(self.features(self._nodes), self._labels)
        features = self._model.backbone(self._inputs)
        loss = classifier.loss(features[self._nodes], self._labels)
        some = torch.randperm(len(features), device=features.device)[:ROWS]
        return loss + self.state["consistency"](classifier(features[some]), some, epoch)


class MiniBatches:
    def __init__(
        self, model: NodeClassifier, data: Data, nodes: Tensor, labels: Tensor, seed: int, group: ProcessGroup
    ) -> None:
        self.model = model
        self._batches, self._nodes, self._seed = model._batches(data, group), nodes, seed
        self._batches.check(len(nodes))
        self.state = nn.ModuleDict()
        self._loss: nn.Module = _BatchLoss(model, self._batches.sampled, labels, group.size > 1)
        if group.size > 1:  # the buffers come from gathered batches, so they are the same everywhere
            self._loss = DistributedDataParallel(self._loss, broadcast_buffers=False)

    def losses(self, epoch: int) -> Iterable[Loss]:
        return (partial(self._loss, seeds) for seeds in self._batches.epoch(self._nodes, self._seed, epoch))

    def features(self, nodes: Tensor) -> Tensor:
        return self._batches.exact(nodes)


class _BatchLoss(nn.Module):
    """DDP averages the gradients of what ``forward`` returns."""

    def __init__(
        self, model: NodeClassifier, features_of: Callable[[Tensor], Tensor], labels: Tensor, distributed: bool
    ) -> None:
        super().__init__()
        self.model, self.features_of, self.labels, self.distributed = model, features_of, labels, distributed

    def forward(self, seeds: Tensor) -> Tensor:
        features = self.features_of(seeds)
        return self.model.classifier.loss(
            features, self.labels[seeds].to(features.device), distributed=self.distributed
        )
