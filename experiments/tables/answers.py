"""The tables of docs/results/answers.md."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from experiments.answers.index import DEPTH_EDGES
from experiments.answers.record import RUNS
from experiments.benchmarks.questions import SIMILAR_NAMES
from experiments.shared.study import results
from experiments.tables.sources import Rows, percent

_IS_A_COLUMNS = {
    "map": "MAP",
    "random": "Random",
    "siblings of the ancestor": "Ancestor's siblings",
    "siblings of the descendant": "Descendant's siblings",
    "reversed": "Reversed",
    "hidden leaves": "Hidden leaves",
    "one threshold": "One threshold",
}


def _runs(name: str) -> Iterator[tuple[list[str], dict[str, Any]]]:
    """Each run's first two cells, and its result."""
    recorded = results("answers")
    _, cases = RUNS[name]
    for source, dim in cases:
        yield [source, str(dim)], recorded[f"{name}/{source}/{dim}"]


def is_a_scores() -> Rows:
    yield ["", "Dimensions", *_IS_A_COLUMNS.values()]
    for start, run in _runs("is_a"):
        yield start + [percent(run[key], 2) for key in _IS_A_COLUMNS]


def similar_nodes() -> Rows:
    yield ["", "Dimensions", "The first lies under a parent", "The first five share a top category"]
    for start, run in _runs("similar"):
        ours, nearest = run["similar"], run["nearest"]
        yield start + [f"{percent(ours[key])} ({percent(nearest[key])})" for key in ("under_parent", "same_top")]


def index_recall() -> Rows:
    yield ["", "Dimensions", "`nearest`, exact", "`similar`, exact", "`nearest`, HNSW", "`similar`, HNSW", "Warns for"]
    questions = ("nearest", "similar")
    for start, run in _runs("index"):
        recalls = [percent(run[question][kind], 2) for kind in ("flat", "hnsw") for question in questions]
        warned = [f"`{question}`" for question in questions if run[question]["warns"]]
        yield [*start, *recalls, ", ".join(warned) or "neither"]


def index_recall_by_depth() -> Rows:
    def total(question: str, band: int, key: str) -> float:
        return sum(run[question]["by_depth"][band][key] for _, run in _runs("index"))

    yield ["Similarity", "Queries", "`nearest`", "`similar`"]
    between = [f"{low} to {high}" for low, high in pairwise(DEPTH_EDGES)]
    for band, title in enumerate([f"under {DEPTH_EDGES[0]}", *between, f"over {DEPTH_EDGES[-1]}"]):
        queries = total("similar", band, "queries")
        if queries > 0:
            shares = [percent(total(question, band, "found") / queries) for question in ("nearest", "similar")]
            yield [title, f"{queries:,}", *shares]


def question_speed() -> Rows:
    runs = results("benchmark_questions")
    times = runs["networkx"] | runs["points"]
    yield ["", "Seconds", "As a multiple of `tree.is_a`"]
    pairs = {
        "is_a": "`tree.is_a`",
        "has_path": "networkx's `has_path`",
        "kept_sets": "networkx's `descendants`, kept for each distinct node",
        "first_is_a_score": "`is_a_score`, which first fits its thresholds",
        "is_a_score": "`is_a_score` again",
    }
    for key, title in pairs.items():
        yield [f"A million pairs: {title}", f"{times[key]:.2f}", f"{times[key] / times['is_a']:.1f}"]
    for key in ("nearest", "similar"):
        yield [f"{SIMILAR_NAMES:,} nodes: `{key}`", f"{times[key]:.2f}", ""]


TABLES = {
    "is_a_scores": is_a_scores,
    "similar_nodes": similar_nodes,
    "index_recall": index_recall,
    "index_recall_by_depth": index_recall_by_depth,
    "question_speed": question_speed,
}
