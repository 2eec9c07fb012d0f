"""The trials of the backbone hgcn beyond those of ``experiments.tuning``: on Disease, and with the KR head."""

from typing import Any, NamedTuple

import riemhbp as rh
from experiments.tuning.plan import DEEP_HGCN, HGCN_START, UNREGULARISED, Change, label_of

# The options of `classify` or `predict_links` for each arm.
ARMS: dict[str, dict[str, Any]] = {
    "lorentz": {"head": "mlr", "manifold": "lorentz"},
    "euclidean": {"head": "mlr", "manifold": "euclidean"},
    "kr": {"head": "kr"},
}

_STARTS: dict[str, Change] = {
    "cora": {"consistency": 1.0},
    "citeseer": {"consistency": 1.0},
    "disease": {**UNREGULARISED, "features": "raw"},
}


class Search(NamedTuple):
    """One arm's trials on one graph. Each is a change to the graph's start."""

    task: str
    graph: str
    arm: str
    changes: list[Change]

    def name_of(self, change: Change) -> str:
        """The key of a trial's result."""
        return f"{self.task}/{self.graph}/{self.arm}/{label_of(change)}"

    def recipe_of(self, change: Change) -> rh.graph.Recipe:
        return rh.graph.Recipe(backbone="hgcn", **HGCN_START | _STARTS[self.graph] | change)

    def best_recipe(self, results: dict[str, Any]) -> rh.graph.Recipe:
        """That of the trial with the best validation score. Of equal ones, it is the first."""
        best = max(self.changes, key=lambda change: results[self.name_of(change)]["validation"])
        return self.recipe_of(best)


_DISEASE_CHANGES: list[Change] = [{}, {"features": "standard"}, {"lr": 0.003}, {"layers": 3}]
HGCN_ON_DISEASE = Search("link", "disease", "lorentz", _DISEASE_CHANGES)
TWIN_ON_DISEASE = Search("link", "disease", "euclidean", _DISEASE_CHANGES)

# The KR head is tried as it is, and with what suits it on GCNII.
KR_ON_CORA = Search("classify", "cora", "kr", [{}, {"temperature": 0.2, "consistency": 1.5}])
KR_ON_CITESEER = Search(
    "classify", "citeseer", "kr", [DEEP_HGCN, {**DEEP_HGCN, "temperature": 0.2, "consistency": 3.0}]
)

SEARCHES = [HGCN_ON_DISEASE, TWIN_ON_DISEASE, KR_ON_CORA, KR_ON_CITESEER]
