"""The steps inside ``rh.graph.classify`` that several studies take one at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import Tensor
from torch_geometric.data import Data

import riemhbp as rh
from riemhbp.graph._nodes._objective import FullBatch
from riemhbp.graph._training import optimizer_for, train_step
from riemhbp.nn._internal import make_classifier


def class_count(data: Data) -> int:
    return int(data.y.max()) + 1


def nodes_in(mask: Tensor) -> Tensor:
    return mask.nonzero()[:, 0]


def untrained_model(data: Data, recipe: rh.graph.Recipe, head: str, **options: Any) -> rh.graph.NodeClassifier:
    """The model as it is before the first step. The options go to the head."""
    classifier = make_classifier(recipe.hidden, class_count(data), head, **options)
    return rh.graph.NodeClassifier(data.x, recipe, classifier)


def full_batch_step(model: rh.graph.NodeClassifier, data: Data) -> Callable[[], float]:
    """A function that takes one training step on the whole graph."""
    objective = FullBatch(model, data, nodes_in(data.train_mask), data.y)
    (loss_of,) = objective.losses(1)
    return partial(train_step, model, optimizer_for(model), loss_of)
