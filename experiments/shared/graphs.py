"""What the scripts for Song et al.'s tables share. They record to one file, so a shared setting runs once."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from typing import Any

from torch_geometric.data import Data

import riemhbp as rh
from experiments.shared.study import Study

FILE = "graph_study"
CITATIONS = ("cora", "citeseer", "pubmed")
GRAPHS = ("cora", "airport", "citeseer", "pubmed")
HEADS: dict[str, dict[str, Any]] = {
    "softmax": {"head": "softmax"},
    "BP": {"head": "bilinear", "manifold": "euclidean"},
    "HBP": {"head": "bilinear"},
    "HBP-KR": {},
}


@dataclass(frozen=True)
class Cell:
    """One figure of a table. Unless ``default``, GCNII has 16 layers of 64 and there are 3 seeds, not 5."""

    graph: str
    options: dict[str, Any] = field(default_factory=dict)
    backbone: str = "gcnii"
    task: str = "classify"
    split: str = "public"
    default: bool = False

    @property
    def name(self) -> str:
        options = ", ".join(f"{key} {value}" for key, value in sorted(self.options.items())) or "kr"
        size = "default" if self.default else "small"
        return "/".join([self.task, self.graph, self.split, size, self.backbone, options])

    def recipe(self, quick: bool) -> rh.graph.Recipe:
        recipe = rh.datasets.preset(
            self.graph, backbone=self.backbone, task=self.task, head=self.options.get("head", "kr")
        )
        if self.backbone == "gcnii" and not self.default:
            recipe = replace(recipe, layers=16, hidden=64)
        return replace(recipe, epochs=1, layers=1, hidden=8) if quick else recipe


@cache
def graph(name: str, split: str, data_root: str | None, quick: bool) -> Data:
    """The full split (Chen et al. 2018) trains on every node that is not in the public validation or test set."""
    data = rh.datasets.load_graph("digits" if quick else name, data_root=data_root)
    if split == "full":
        data.train_mask = ~(data.val_mask | data.test_mask)
    return data.subgraph((data.y < 3).nonzero()[:150, 0]) if quick else data


def train(study: Study, cell: Cell, recipe: dict[str, Any], seed: int) -> Any:
    entry = rh.graph.classify if cell.task == "classify" else rh.graph.predict_links
    data = graph(cell.graph, cell.split, study.data_root, study.quick)
    return entry(data, recipe=rh.graph.Recipe(**recipe), seed=seed, **cell.options)


def _over_seeds(study: Study, cell: Cell, recipe: dict[str, Any], seeds: int) -> dict[str, Any]:
    return rh.graph.summarize([train(study, cell, recipe, seed) for seed in range(seeds)])


def record(study: Study, cells: Iterable[Cell]) -> None:
    """With ``--quick``, only the first graph's cells run, on a part of the digits."""
    cells = list(cells)
    for cell in (cell for cell in cells if not study.quick or cell.graph == cells[0].graph):
        seeds = 1 if study.quick else 5 if cell.default else 3
        study.run(cell.name, partial(_over_seeds, study, cell), recipe=asdict(cell.recipe(study.quick)), seeds=seeds)
