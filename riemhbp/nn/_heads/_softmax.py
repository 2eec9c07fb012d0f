"""The plain baseline, which has no class proxies."""

from typing import ClassVar

from torch import Tensor, nn

from riemhbp._runtime.distributed import ProcessGroup
from riemhbp.manifolds import Euclidean


class Softmax(nn.Module):
    """logits = Wx + bias, trained by cross-entropy.

    A head without proxies is a whole classifier. It has the members of ``ProxyClassifier`` that the graph tasks use,
    and its points are the features themselves.
    """

    _has_proxies: ClassVar[bool] = False
    taxonomy = None

    def __init__(self, in_features: int, num_classes: int) -> None:
        super().__init__()
        self.manifold = Euclidean()
        self.head = nn.Identity()
        self.linear = nn.Linear(in_features, num_classes)
        self.num_classes = num_classes

    def forward(self, features: Tensor) -> Tensor:
        """Logits ``(..., num_classes)`` from features ``(..., in_features)``."""
        return self.linear(features)

    def loss(self, features: Tensor, labels: Tensor, *, distributed: bool = False) -> Tensor:
        """The mean cross-entropy. For ``distributed``, see ``ProxyClassifier.loss``."""
        group = ProcessGroup.of(distributed)
        cross_entropy = nn.functional.cross_entropy(self(features), labels)
        return cross_entropy * group.weight(labels, group.gather(labels))
