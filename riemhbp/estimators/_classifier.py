"""A head and class proxies behind scikit-learn's interface."""

import os
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import Tensor

from riemhbp._runtime.errors import InputError, check_count, check_positive, given
from riemhbp._runtime.randomness import seeded
from riemhbp.estimators import _file
from riemhbp.estimators._training import Labelled, Schedule, train
from riemhbp.hierarchy import Hierarchy, Taxonomy
from riemhbp.nn import ProxyClassifier
from riemhbp.nn._internal import class_tree

_CHUNK = 2048


class HyperbolicClassifier(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):
    """A ``ProxyClassifier`` on standardised features, with early stopping and calibrated probabilities.

    Args:
        head: ``"kr"``, ``"linear"``, ``"bilinear"`` or ``"maclaurin"``.
        dim: The dimension of the manifold.
        manifold: ``"lorentz"``, ``"poincare"`` or ``"euclidean"``.
        c: Minus the curvature.
        distance: ``"geodesic"`` or ``"squared_lorentzian"``.
        temperature: Divides the distances in training. Afterwards the validation rows calibrate it.
        max_radius: See ``LinearHead``.
        kr_weight: See ``KRHead``.
        hierarchy: A taxonomy that holds every label, as a name or as a node's label.
        hierarchy_weight: How firmly the proxies are held to it, 0.3 by default.
        lr: The head's rate. The proxies' is five times as much.
        noise: The deviation of the noise that training adds to the standardised features. More regularises more.
        batch_size: Rows in a step.
        max_iter: The most rounds. A round is an epoch, or 20 steps if that is more.
        patience: Stop after this many rounds without a lower validation loss.
        validation_fraction: The share of each class that is held out to find the number of rounds. The model is then
            trained again on all rows. With 0, it trains for ``max_iter`` rounds.
        random_state: Fixes the result.

    Attributes:
        classes_: The labels, sorted.
        taxonomy_: The ``Taxonomy`` of ``classes_``, or ``None``.
        model_: The ``ProxyClassifier``, in float64. It takes ``(X - mean_) / scale_``.
        n_iter_: The number of rounds that was kept.
        history_: (round, training loss, validation accuracy).
    """

    def __init__(
        self,
        *,
        head: str = "linear",
        dim: int = 256,
        manifold: str = "lorentz",
        c: float = 1.0,
        distance: str = "geodesic",
        temperature: float = 0.1,
        max_radius: Any = "auto",
        kr_weight: float | None = None,
        hierarchy: Hierarchy | None = None,
        hierarchy_weight: float | None = None,
        lr: float = 0.002,
        noise: float = 0.25,
        batch_size: int = 256,
        max_iter: int = 100,
        patience: int = 4,
        validation_fraction: float = 0.15,
        random_state: Any = None,
    ) -> None:
        self.head, self.dim, self.manifold, self.c, self.distance = head, dim, manifold, c, distance
        self.temperature, self.max_radius, self.kr_weight = temperature, max_radius, kr_weight
        self.hierarchy, self.hierarchy_weight = hierarchy, hierarchy_weight
        self.lr, self.noise, self.batch_size, self.max_iter, self.patience = lr, noise, batch_size, max_iter, patience
        self.validation_fraction, self.random_state = validation_fraction, random_state

    def fit(self, X: Any, y: Any, *, X_val: Any = None, y_val: Any = None) -> Self:
        """Train. With ``X_val`` and ``y_val``, those rows stop and calibrate it, and none of ``X`` is held out."""
        schedule, seed = self._schedule(), int(check_random_state(self.random_state).randint(2**31))
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"Classification needs at least two classes, got one class: {self.classes_[0]}.")
        scaler = StandardScaler().set_output(transform="default").fit(X)
        self.mean_, self.scale_ = scaler.mean_, scaler.scale_
        data = torch.tensor((X - self.mean_) / self.scale_, dtype=torch.float32), torch.tensor(codes)
        with seeded(seed), torch.enable_grad():
            if X_val is None and y_val is None and (held := _hold_out(data[1], self.validation_fraction)).any():
                outcome = train(
                    self._model(seed), schedule, (data[0][~held], data[1][~held]), (data[0][held], data[1][held])
                )
                train(model := self._model(seed), replace(schedule, rounds=outcome.rounds), data, None)
            else:
                outcome = train(model := self._model(seed), schedule, data, self._validation(X_val, y_val))
        model.proxies.temperature /= outcome.sharpening
        self.model_, self.n_iter_, self.history_ = model.double().requires_grad_(False), outcome.rounds, outcome.history
        self.taxonomy_, self._learned = model.taxonomy, np.arange(len(self.classes_))
        scaled = data[0].double()
        self._centroids = torch.stack([self._centroid(scaled[data[1] == code]) for code in self._learned.tolist()])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities, ``(n, classes)``."""
        return torch.cat([self._logits(rows).softmax(1) for rows in self._scaled(X).split(_CHUNK)]).numpy()

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class."""
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]

    def transform(self, X: Any) -> np.ndarray:
        """The rows' points in tangent coordinates, ``(n, dim)``, which are the same for both models."""
        parts = self._scaled(X).split(_CHUNK)
        return torch.cat([self.model_.manifold.to_tangent(self.model_.head(rows)) for rows in parts]).numpy()

    def predict_nearest(self, X: Any) -> np.ndarray:
        """The class with the least expected tree distance to the truth."""
        return self._taxonomy().nearest(self.predict_proba(X))

    def predict_deepest(self, X: Any, threshold: float = 0.9) -> np.ndarray:
        """The deepest node whose probability reaches ``threshold``: "a dog", when the breed is in doubt."""
        return self._taxonomy().deepest(self.predict_proba(X), threshold)

    def predict_at_depth(self, X: Any, depth: int) -> np.ndarray:
        """The likeliest node at ``depth``, where roots have depth 0."""
        return self._taxonomy().at_depth(self.predict_proba(X), depth)

    def add_class(self, X: Any, label: Any) -> Self:
        """Add a class from a few rows, without training. It wins where its centroid is the nearest class centroid.

        The odds between the other classes stay as they are. Its own probability is not calibrated.
        """
        rows = self._scaled(X)
        if label in self.classes_.tolist() or isinstance(label, str) != isinstance(self.classes_[0], str):
            raise InputError(f"The label must be new, and of the same kind as {self.classes_[0]!r}; got {label!r}.")
        classes = np.append(self.classes_, label)
        order = np.argsort(classes)
        self.taxonomy_ = None if self.hierarchy is None else Taxonomy(self.hierarchy, classes[order].tolist())
        self._centroids = torch.cat([self._centroids, self._centroid(rows)[None]])[order]
        self.classes_, self._learned = classes[order], np.argsort(order)[self._learned]
        return self

    def class_tree(self) -> Hierarchy:
        """A binary tree over the classes, by average linkage of their proxies. It has ``to_newick``."""
        check_is_fitted(self)
        points = self._proxies()
        return class_tree(self.model_.manifold.pairwise(points, points).numpy(), self.classes_)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one npz file without pickles, whole or not at all. It includes the hierarchy."""
        check_is_fitted(self)
        _file.write(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a file that ``save`` wrote, in this or any earlier release. No code in it can run."""
        return _file.read(cls, path)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_centroids")

    @property
    def _n_features_out(self) -> int:
        return self.model_.head.dim

    def _schedule(self) -> Schedule:
        check_positive("lr", self.lr)
        check_positive("noise", self.noise, or_zero=True)
        check_positive("validation_fraction", self.validation_fraction, or_zero=True)
        if self.validation_fraction > 0.5:
            raise InputError(f"validation_fraction must be at most 0.5, got {self.validation_fraction}.")
        for name in ("batch_size", "max_iter", "patience"):
            check_count(name, getattr(self, name))
        return Schedule(self.lr, self.batch_size, self.noise, self.max_iter, self.patience)

    def _model(self, seed: int) -> ProxyClassifier:
        torch.manual_seed(seed)
        names = ("head", "dim", "manifold", "c", "distance", "temperature", "max_radius", "kr_weight")
        options = {name: getattr(self, name) for name in names} | given(hierarchy_weight=self.hierarchy_weight)
        if self.hierarchy is not None:
            options |= {"hierarchy": self.hierarchy, "classes": self.classes_.tolist()}
        return ProxyClassifier(self.n_features_in_, len(self.classes_), **options).float()

    def _validation(self, X: Any, y: Any) -> Labelled | None:
        if X is None and y is None:
            return None
        X, y = validate_data(self, X, y, dtype=np.float64, reset=False)
        return torch.tensor((X - self.mean_) / self.scale_, dtype=torch.float32), self._codes(y)

    def _codes(self, y: Any) -> Tensor:
        index, labels = {label: code for code, label in enumerate(self.classes_.tolist())}, np.asarray(y).tolist()
        if unknown := [label for label in labels if label not in index]:
            raise InputError(f"The label {unknown[0]!r} is none of the classes.")
        return torch.tensor([index[label] for label in labels])

    def _scaled(self, X: Any) -> Tensor:
        check_is_fitted(self)
        return torch.tensor((validate_data(self, X, dtype=np.float64, reset=False) - self.mean_) / self.scale_)

    def _centroid(self, rows: Tensor) -> Tensor:
        return self.model_.manifold.centroid(self.model_.head(rows[:: 1 + len(rows) // _CHUNK]))

    def _proxies(self) -> Tensor:
        """Each class's proxy; an added class has its centroid."""
        return self._centroids.index_put((torch.tensor(self._learned),), self.model_.proxies.weight.data)

    def _logits(self, rows: Tensor) -> Tensor:
        """Proxies do not lie among their samples, so an added centroid is compared with the other centroids instead."""
        learned, proxies = self.model_(rows), self.model_.proxies
        if len(self._learned) == len(self.classes_):
            return learned
        far = self.model_.manifold.pairwise(self.model_.head(rows), self._centroids, distance=proxies.distance)
        logits = (
            learned.amax(1, keepdim=True) + (far[:, self._learned].amin(1, keepdim=True) - far) / proxies.temperature
        )
        logits[:, self._learned] = learned
        return logits

    def _taxonomy(self) -> Taxonomy:
        check_is_fitted(self)
        if self.taxonomy_ is None:
            raise InputError("This needs a taxonomy. Fit with hierarchy=, or use Taxonomy on predict_proba.")
        return self.taxonomy_


def _hold_out(labels: Tensor, share: float) -> Tensor:
    """That share of each class, but never its only row."""
    held, order = torch.zeros_like(labels, dtype=torch.bool), torch.randperm(len(labels))
    for label in labels.unique():
        members = order[labels[order] == label]
        held[members[: min(round(share * len(members)), len(members) - 1)]] = True
    return held
