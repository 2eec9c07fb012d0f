"""How to prepare a graph's features and train its backbone."""

import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
from torch_geometric.data import Data

from riemhbp._runtime.errors import InputError, check_choice, check_count, check_positive, given, refuse
from riemhbp.graph._data._checks import features_and_edges

BACKBONES = ("gcnii", "gcn", "gat", "sage", "transformer")
FEATURES = ("rows", "unit", "standard", "raw")
ATTENTION_HEADS = {"gat": 8, "transformer": 2}

GENERIC = tomllib.loads(resources.files(__package__).joinpath("generic.toml").read_text("utf-8"))
_NEIGHBOURS = 10
_COUNTS_BELOW = 0.15  # non-negative features with a smaller share of non-zeros are taken for word counts


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The backbone, the preparation of the features, and the training settings. The defaults suit word counts.

    Attributes:
        backbone: ``"gcnii"``, ``"gcn"``, ``"gat"``, ``"sage"`` or ``"transformer"``.
        features: ``"rows"`` scales each row to an absolute sum of 1, and ``"unit"`` to length 1. ``"standard"``
            standardises each column, and adds ramps between its quantiles and a one-hot of the degree. ``"raw"``
            changes nothing.
        layers: By default 16 for GCNII, and 2 for the others.
        hidden: The width of every layer.
        alpha: GCNII's share of the first layer in each later one, 0.1 by default.
        theta: GCNII's strength of the layers' matrices, 0.5 by default.
        input_dropout: On the features. Rates are rounded to a multiple of 1/256.
        dropout: After each layer.
        lr: The backbone's rate. All rates fall to zero along a cosine.
        input_decay: Weight decay on the first layer, and on the softmax baseline's last.
        layer_decay: Weight decay on the other layers. By default 0.01 for GCNII, and 5e-4 for the others.
        epochs: The most passes over the training nodes.
        patience: Stop after this many epochs without a better validation accuracy.
        temperature: Divides the distances in the logits: by default 0.1 for classes, and 0.5 for links. The softmax
            baseline has none.
        consistency: The weight of a loss that draws all nodes, labelled or not, towards the sharpened mean of their
            earlier predictions. It needs the whole graph in each step.
        heads: Of attention. By default 8 for GAT and 2 for Transformer.
        skip: Add a linear map of each layer's input to its output. GCNII has its own way.
        batch_size: Train on batches of at most so many nodes, with sampled neighbours. By default on the whole graph.
        neighbours: How many to sample for each node, from the batch outward: one number for each layer, or one for
            all. -1 takes all. With a ``batch_size``, 10 by default.
    """

    backbone: str = "gcnii"
    features: str = "rows"
    layers: Any = None
    hidden: int = 64
    alpha: Any = None
    theta: Any = None
    input_dropout: float = 0.6
    dropout: float = 0.6
    lr: float = 0.01
    input_decay: float = 5e-4
    layer_decay: Any = None
    epochs: int = 700
    patience: int = 300
    temperature: float | None = None
    consistency: float | None = None
    heads: int | None = None
    skip: bool | None = None
    batch_size: Any = None
    neighbours: Any = None

    def __post_init__(self) -> None:
        check_choice("backbone", self.backbone, BACKBONES)
        check_choice("feature preparation", self.features, FEATURES)
        if self.backbone == "gcnii":
            self._fill(layers=16, layer_decay=0.01, alpha=0.1, theta=0.5)
            check_positive("theta", self.theta)
            self._check_shares("alpha")
            refuse(["skip"] * bool(self.skip), "gcnii has its own")
        else:
            refuse(given(alpha=self.alpha, theta=self.theta), f"they belong to gcnii, not to {self.backbone}")
            self._fill(layers=2, layer_decay=5e-4)
        for name in ("layers", "hidden", "epochs", "patience"):
            check_count(name, getattr(self, name))
        for name in ("lr", "input_decay", "layer_decay"):
            check_positive(name, getattr(self, name), or_zero=name != "lr")
        for name, value in given(temperature=self.temperature, consistency=self.consistency).items():
            check_positive(name, value, or_zero=name == "consistency")
        self._check_shares("input_dropout", "dropout")
        refuse(given(heads=self.heads) if self.backbone not in ATTENTION_HEADS else [], "it belongs to attention")
        check_count("heads", self._heads)
        if self.hidden % self._heads:
            raise InputError(f"hidden must be a multiple of {self.backbone}'s {self._heads} heads, got {self.hidden}.")
        if self.batch_size is None:
            refuse(given(neighbours=self.neighbours), "sampling needs a batch_size")
        else:
            check_count("batch_size", self.batch_size)
            refuse(["consistency"] * bool(self.consistency), "with a batch_size, a step sees no unlabelled node")
            object.__setattr__(self, "neighbours", self._neighbours())

    @property
    def _heads(self) -> int:
        return ATTENTION_HEADS.get(self.backbone, 1) if self.heads is None else self.heads

    def _neighbours(self) -> tuple[int, ...]:
        counts = np.ravel(_NEIGHBOURS if self.neighbours is None else self.neighbours).tolist()
        if len(counts) not in (1, self.layers) or not all(type(n) is int and (n > 0 or n == -1) for n in counts):
            raise InputError(
                f"neighbours must be one number, or one for each of {self.layers} layers, "
                f"each above 0 or -1 for all; got {self.neighbours}."
            )
        return tuple(counts * (self.layers // len(counts)))

    def _fill(self, **defaults: float) -> None:
        for name, value in defaults.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, value)

    def _check_shares(self, *names: str) -> None:
        for name in names:
            check_positive(name, getattr(self, name), or_zero=True)
            if getattr(self, name) >= 1:
                raise InputError(f"{name} must be below 1, got {getattr(self, name)}.")

    @classmethod
    def generic(cls, data: Data, *, backbone: str | None = None, task: str = "classify") -> "Recipe":
        """The recipe for a graph without a preset. It looks at the features only.

        Sparse, non-negative features are taken for word counts, which need strong regularisation. Any others are
        taken for measurements, which dropout would corrupt. ``task`` is ``"classify"`` or ``"link"``.
        """
        x, _ = features_and_edges(data)
        counts = bool((x >= 0).all() and x.count_nonzero() < _COUNTS_BELOW * x.numel())
        return recipe_from_table(GENERIC["counts" if counts else "measurements"], backbone, task)


def recipe_from_table(table: dict[str, Any], backbone: str | None, task: str, head: str = "kr") -> Recipe:
    """The task's ``any`` settings, which may name a default backbone, then the backbone's, then its head's."""
    check_choice("task", task, table)
    settings = {"backbone": "gcnii"} | table[task]["any"] | given(backbone=backbone)
    for part in (name := settings["backbone"], f"{name}-{head}"):
        settings |= table[task].get(part, {})
    return Recipe(**settings)
