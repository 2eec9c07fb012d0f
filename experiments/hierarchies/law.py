"""Law et al.'s own method on each of their hierarchies, scored on all queries. It takes about 2 core-hours.

The two long runs keep their checkpoints and their embeddings in build/law.
"""

import time
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import riemhbp as rh
from experiments.hierarchies.retrieval import SOURCES
from experiments.hierarchies.subtrees import SUBTREES, subtree_scores
from experiments.shared.study import Study
from riemhbp.retrieval._trainers.paper import trainer

KEPT = Path(__file__).resolve().parents[2] / "build" / "law"
# The options of rh.embed for each column, which every source gets. The paper's beta is 1 / c.
COLUMNS: dict[str, dict[str, Any]] = {
    "geodesic": {"distance": "geodesic"},
    "beta 0.01": {"c": 100},
    "beta 0.1": {"c": 10},
    "beta 1": {},
}
DEFAULT_EPOCHS = 1000
# The two largest hierarchies get a long run at beta 0.01, and about 2 core-minutes in each other column.
EPOCHS = {
    "mesh": {"geodesic": 100, "beta 0.01": 7500, "beta 0.1": 200, "beta 1": 200},
    "wordnet-nouns": {"geodesic": 30, "beta 0.01": 2500, "beta 0.1": 75, "beta 1": 75},
}
LONG_COLUMN = "beta 0.01"
# Further runs on ACM. Each changes one thing in a column.
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "geodesic": {"no burn-in": {"burn_in": False}, "plain steps": {"optimizer": "sgd"}},
    "beta 1": {
        "poincare": {"manifold": "poincare"},
        "hinge": {"order_weight": 1.0},
        "radam": {"optimizer": "radam", "epochs": 300},
        "euclidean": {"manifold": "euclidean"},
    },
}


def train(tree: rh.Hierarchy, burn_in: bool = True, **options: Any) -> tuple[rh.Embedding, float]:
    """The embedding and its CPU seconds. A tiny tree is embedded first, so that compiling is not timed."""
    rh.embed(rh.Hierarchy([("b", "a"), ("c", "a")]), method="paper", epochs=1)
    with nullcontext() if burn_in else mock.patch.object(trainer, "_BURN_IN_EPOCHS", 0):
        start = time.process_time()
        embedding = rh.embed(tree, method="paper", threads=1, **options)
        return embedding, time.process_time() - start


def scores_of(embedding: rh.Embedding, epochs: int, cpu_seconds: float | None) -> dict[str, Any]:
    return {"epochs": epochs, "cpu_seconds": cpu_seconds, **asdict(rh.evaluate(embedding))}


def short_run(data_root: str | None, source: str, **options: Any) -> dict[str, Any]:
    embedding, cpu_seconds = train(rh.datasets.load_hierarchy(source, data_root=data_root), **options)
    return scores_of(embedding, options["epochs"], cpu_seconds)


def long_run(data_root: str | None, source: str, **options: Any) -> dict[str, Any]:
    """It keeps its embedding, and goes on after an interruption. Its whole time is then unknown."""
    KEPT.mkdir(parents=True, exist_ok=True)
    checkpoint = KEPT / f"{source}.pt"
    was_interrupted = checkpoint.exists()
    tree = rh.datasets.load_hierarchy(source, data_root=data_root)
    embedding, cpu_seconds = train(tree, checkpoint=checkpoint, resume=True, **options)
    embedding.save(kept_file(source, options["epochs"]))
    checkpoint.unlink()
    return scores_of(embedding, options["epochs"], None if was_interrupted else cpu_seconds)


def kept_file(source: str, epochs: int) -> Path:
    return KEPT / f"{source}-{epochs}.npz"


def classify_subtrees(source: str, subtrees: list[str], **options: Any) -> dict[str, Any]:
    """On the long run's embedding, which is trained again only if it was not kept."""
    tree = rh.datasets.load_hierarchy(source)
    file = kept_file(source, options["epochs"])
    embedding = rh.Embedding.load(file) if file.exists() else train(tree, **options)[0]
    return subtree_scores(tree, embedding, subtrees)


def cell_options(source: str, column: str) -> dict[str, Any]:
    epochs = EPOCHS[source][column] if source in EPOCHS else DEFAULT_EPOCHS
    return {"source": source, "epochs": epochs, **COLUMNS[column]}


def main() -> None:
    study = Study("law", __doc__)
    short = partial(short_run, study.data_root)
    if study.quick:
        study.run("no burn-in", short, source="wordnet-mammals", epochs=2, distance="geodesic", burn_in=False)
        study.run("subtrees", classify_subtrees, source="wordnet-mammals", subtrees=["dog.n.01"], epochs=2)
        return
    for source in SOURCES:
        for column in COLUMNS:
            is_long = source in EPOCHS and column == LONG_COLUMN
            run = partial(long_run, study.data_root) if is_long else short
            study.run(f"{source}/{column}", run, **cell_options(source, column))
    for column, variants in VARIANTS.items():
        for name, change in variants.items():
            study.run(f"acm/{column}/{name}", short, **cell_options("acm", column) | change)
    study.run("subtrees", classify_subtrees, subtrees=SUBTREES, **cell_options("wordnet-nouns", LONG_COLUMN))


if __name__ == "__main__":
    main()
