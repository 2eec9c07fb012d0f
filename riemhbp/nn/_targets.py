"""The labels and options of a loss, with the meanings that ``torch.nn.functional.cross_entropy`` gives them."""

import numbers
from typing import Any

import torch
from torch import Tensor, nn

from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError, check_choice
from riemhbp.manifolds._internal import holds

IGNORE_INDEX = -100  # torch's default
_REDUCTIONS = ("mean", "sum", "none")


class Targets:
    """Checked labels for rows of the batch shape ``shape``, flattened to n rows.

    Attributes:
        labels: Class numbers ``(n,)``, with 0 for an ignored row, or probabilities ``(n, classes)``.
        ignored: ``(n,)``.
        shares: Each row's float64 weight in the mean: 0 if it is ignored, or else its class's weight, or else 1.
    """

    def __init__(
        self,
        labels: Tensor,
        shape: torch.Size,
        num_classes: int,
        weight: Tensor | None,
        label_smoothing: float,
        ignore_index: int,
        reduction: str,
    ) -> None:
        _check_options(label_smoothing, ignore_index, reduction)
        if weight is not None:
            _check_weights("weight", weight, (num_classes,), "one number for each class")
        self.shape = shape
        self.weight = weight
        self.label_smoothing = float(label_smoothing)
        self.reduction = reduction

        self.are_soft = _are_soft(labels, shape)
        if self.are_soft:
            _check_weights("Soft labels", labels, (*shape, num_classes), "a probability for each row and class")
            if ignore_index >= 0:
                raise InputError("ignore_index cannot be used here: soft labels hold no class numbers.")
            self.labels = labels.reshape(-1, num_classes)
            self.ignored = torch.zeros(len(self.labels), dtype=torch.bool, device=labels.device)
        else:
            check_labels(labels, shape, num_classes, ignore_index)
            classes = labels.reshape(-1).long()
            self.ignored = classes == ignore_index
            self.labels = classes.masked_fill(self.ignored, 0)
        if len(self.labels) == 0:
            raise InputError("The loss needs at least one row, got none.")

        self.shares = (~self.ignored).double()
        if weight is not None and not self.are_soft:
            self.shares = self.shares * weight.detach().to(self.shares).index_select(0, self.labels)

    def cross_entropy(self, logits: Tensor) -> Tensor:
        """Each row's loss, ``(n,)``, from the logits ``(n, classes)``."""
        weight = None if self.weight is None else self.weight.to(logits)
        losses = nn.functional.cross_entropy(
            logits, self.labels, weight, reduction="none", label_smoothing=self.label_smoothing
        )
        return losses.masked_fill(self.ignored, 0)

    def reduce(
        self, losses: Tensor, group: ProcessGroup, *, pull: Tensor | float = 0.0, penalty: Tensor | float = 0.0
    ) -> Tensor:
        """The loss from each row's. Every row also bears its share of the two other terms.

        Args:
            group: The mean of its processes' results is the whole batch's.
            pull: A mean over this process's rows.
            penalty: The whole batch's.
        """
        if self.reduction == "none":
            return (losses + self.shares.to(losses) * (pull + penalty)).reshape(self.shape)
        own = self.shares.sum()
        whole = group.gather(own[None]).sum()
        if self.reduction == "sum":
            return group.size * (losses.sum() + own.to(losses) * pull) + whole.to(losses) * penalty
        divisor = torch.where(whole > 0, whole / group.size, torch.inf)  # the mean of no rows is 0
        return losses.sum() / divisor.to(losses) + (own / divisor).to(losses) * pull + penalty


def weighted_loss(classifier: Any, features: Tensor, labels: Tensor, row_weights: Tensor) -> Tensor:
    """Σ_i w_i cross-entropy_i / Σ_i w_i, plus the classifier's penalties once, whatever the weights w.

    A row of weight 0 is ignored: it moves neither the features' scale nor the KR rows. If all are, the loss is 0.

    Args:
        classifier: Any ``Classifier``.
        labels: Class numbers, ``(...)``.
        row_weights: ``(...)``, finite and not negative.
    """
    _check_weights("The rows' weights", row_weights, tuple(labels.shape), "one number for each row")
    losses = classifier.loss(features, labels.long().masked_fill(row_weights == 0, IGNORE_INDEX), reduction="none")
    total = row_weights.sum()
    shares = row_weights / torch.where(total > 0, total, 1)
    return (shares.to(losses) * losses).sum()


def check_labels(labels: Tensor, shape: torch.Size, num_classes: int, ignore_index: int | None = None) -> None:
    """Require a tensor of this shape that holds class numbers."""
    if not isinstance(labels, Tensor) or labels.is_floating_point() or labels.dtype == torch.bool:
        found = getattr(labels, "dtype", type(labels).__name__)
        raise InputError(f"Labels must be a tensor of integers, got {found}.")
    if labels.shape != shape:
        raise InputError(f"Expected one label for each row, shape {tuple(shape)}, got shape {tuple(labels.shape)}.")
    labels = labels.long()
    outside = (labels < 0) | (labels >= num_classes)
    if ignore_index is not None:
        outside = outside & (labels != ignore_index)
    if not holds(~outside, "A label is out of range"):
        label = labels[outside][0].item()
        index = outside.nonzero()[0].tolist()
        raise InputError(
            f"The label {label} at index {index} is out of range: "
            f"with {num_classes} classes, labels run from 0 to {num_classes - 1}."
        )


def _are_soft(labels: Tensor, shape: torch.Size) -> bool:
    return isinstance(labels, Tensor) and labels.is_floating_point() and labels.ndim > len(shape)


def _check_options(label_smoothing: float, ignore_index: int, reduction: str) -> None:
    if not isinstance(label_smoothing, numbers.Real) or not 0 <= label_smoothing <= 1:
        raise InputError(f"label_smoothing must be a number from 0 to 1, got {label_smoothing!r}.")
    if not isinstance(ignore_index, numbers.Integral) or isinstance(ignore_index, bool):
        raise InputError(f"ignore_index must be a whole number, got {ignore_index!r}.")
    check_choice("reduction", reduction, _REDUCTIONS)


def _check_weights(what: str, weights: Tensor, shape: tuple[int, ...], meaning: str) -> None:
    if not isinstance(weights, Tensor) or weights.shape != shape:
        found = f"shape {tuple(weights.shape)}" if isinstance(weights, Tensor) else type(weights).__name__
        raise InputError(f"{what} must be a tensor with {meaning}, shape {shape}, got {found}.")
    problem = f"{what} must be finite and not negative"
    is_valid = weights.isfinite() & (weights >= 0)
    if not holds(is_valid, problem):
        index = (~is_valid).nonzero()[0].tolist()
        raise InputError(f"{problem}, but the value at index {index} is {weights[tuple(index)].item()}.")
