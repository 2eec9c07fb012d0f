"""Law et al.'s retrieval table: the default trainer and each of the paper's columns, scored on all queries."""

from dataclasses import asdict
from functools import partial
from typing import Any

import riemhbp as rh
from experiments.shared.measure import timed_embedding
from experiments.shared.study import Study

SOURCES = ("acm", "eurovoc", "wordnet-verbs", "mesh", "wordnet-nouns")
BUDGETS = {"mesh": 25, "wordnet-nouns": 8}  # epochs of the paper's method: six million pairs
COLUMNS: dict[str, dict[str, Any]] = {
    "fast": {},
    "beta 1": {"method": "paper"},
    "beta 0.01": {"method": "paper", "c": 100},
    "beta 0.1": {"method": "paper", "c": 10},
    "geodesic": {"method": "paper", "distance": "geodesic"},
}
EXTRAS: dict[str, dict[str, dict[str, Any]]] = {
    "acm": {
        "radam": {"method": "paper", "optimizer": "radam"},
        "hinge": {"method": "paper", "order_weight": 1.0},
        "euclidean": {"method": "paper", "manifold": "euclidean"},
        "poincare": {"method": "paper", "manifold": "poincare"},
    },
    "wordnet-mammals": {"fast": {}, "dim 2": {"dim": 2}},
}


def score(data_root: str | None, source: str, **options: Any) -> dict[str, Any]:
    tree = rh.datasets.load_hierarchy(source, data_root=data_root)
    embedding, seconds = timed_embedding(tree, **options)
    return {"training_seconds": seconds, **asdict(rh.evaluate(embedding))}


def main() -> None:
    study = Study("retrieval", __doc__)
    for source in ["wordnet-mammals"] if study.quick else [*SOURCES, "wordnet-mammals"]:
        columns = (COLUMNS if source in SOURCES or study.quick else {}) | EXTRAS.get(source, {})
        for column, options in columns.items():
            budget = 1 if study.quick else BUDGETS.get(source)
            epochs = {"epochs": budget} if budget and "method" in options else {}
            study.run(f"{source}/{column}", partial(score, study.data_root), source=source, **options, **epochs)


if __name__ == "__main__":
    main()
