"""What the studies on graphs share: the data, the heads by Song et al.'s names, and one cell of a table."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from torch_geometric.data import Data

import riemhbp as rh
from experiments.shared.study import Study

CITATION_GRAPHS = ("cora", "citeseer", "pubmed")
GRAPHS = ("cora", "airport", "citeseer", "pubmed")
HEADS: dict[str, dict[str, Any]] = {
    "softmax": {"head": "softmax"},
    "BP": {"head": "bilinear", "manifold": "euclidean"},
    "HBP": {"head": "bilinear"},
    "HBP-KR": {},
}

# With --quick, every graph is replaced by this much of the digits.
_QUICK_CLASSES = 3
_QUICK_NODES = 150


@dataclass(frozen=True)
class Cell:
    """The settings behind one figure of a table.

    Attributes:
        graph: The data set's name.
        options: The head's options, for ``rh.graph.classify`` or ``rh.graph.predict_links``.
        backbone: The backbone's name.
        task: ``"classify"`` or ``"link"``.
        split: ``"public"`` or ``"full"``.
        default_size: Whether GCNII has its preset's size. Otherwise it has 16 layers of 64, which trains faster.
        changes: Fields of the recipe, with their values in this cell alone.
    """

    graph: str
    options: dict[str, Any] = field(default_factory=dict)
    backbone: str = "gcnii"
    task: str = "classify"
    split: str = "public"
    default_size: bool = False
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The key of its result."""
        size = "default" if self.default_size else "small"
        options = ", ".join(f"{key} {value}" for key, value in sorted((self.options | self.changes).items()))
        return "/".join([self.task, self.graph, self.split, size, self.backbone, options or "kr"])

    def adjusted(self, recipe: rh.graph.Recipe) -> rh.graph.Recipe:
        """The recipe with this cell's size and changes."""
        if self.backbone == "gcnii" and not self.default_size:
            recipe = replace(recipe, layers=16, hidden=64)
        return replace(recipe, **self.changes)

    def preset(self) -> rh.graph.Recipe:
        head = self.options.get("head", "kr")
        return self.adjusted(rh.datasets.preset(self.graph, backbone=self.backbone, task=self.task, head=head))

    def recipe(self, quick: bool) -> rh.graph.Recipe:
        return shortened(self.preset()) if quick else self.preset()


def shortened(recipe: rh.graph.Recipe) -> rh.graph.Recipe:
    """For ``--quick``."""
    return replace(recipe, epochs=1, layers=1, hidden=8)


def load_graph(study: Study, name: str, split: str = "public") -> Data:
    """The graph with that split, or a small stand-in with ``--quick``.

    The full split (Chen et al. 2018) trains on every node that is not in the public validation or test set.
    """
    return _cached_graph(name, split, study.data_root, study.quick)


@cache
def _cached_graph(name: str, split: str, data_root: str | None, quick: bool) -> Data:
    data = rh.datasets.load_graph("digits" if quick else name, data_root=data_root)
    if split == "full":
        data.train_mask = ~(data.val_mask | data.test_mask)
    if quick:
        nodes = (data.y < _QUICK_CLASSES).nonzero()[:_QUICK_NODES, 0]
        return data.subgraph(nodes)
    return data


def train(study: Study, cell: Cell, recipe: dict[str, Any], seed: int) -> Any:
    """One run of a cell. The recipe comes as a dictionary, because it is recorded with the result."""
    data = load_graph(study, cell.graph, cell.split)
    task = rh.graph.classify if cell.task == "classify" else rh.graph.predict_links
    return task(data, recipe=rh.graph.Recipe(**recipe), seed=seed, device=study.device, **cell.options)


def classify(data: Data, graph: str, recipe: dict[str, Any], seeds: int, **options: Any) -> dict[str, Any]:
    """The test scores over the seeds. ``graph`` names the data, and is there only to be recorded as a setting."""
    runs = [rh.graph.classify(data, recipe=rh.graph.Recipe(**recipe), seed=seed, **options) for seed in range(seeds)]
    return rh.graph.summarize(runs)
