"""The tables of Law et al.'s own method."""

from typing import Any

from experiments.benchmarks.paper import RUNS
from experiments.hierarchies.law import COLUMNS, SOURCES, VARIANTS
from experiments.shared.study import results
from experiments.tables.hierarchies import ranking, subtree_rows
from experiments.tables.sources import QUOTED, Rows


def _cost(run: dict[str, Any]) -> list[str]:
    """The epochs, and the CPU seconds, which a run that was interrupted does not know."""
    seconds = "unknown" if run["cpu_seconds"] is None else f"{run['cpu_seconds']:,.0f}"
    return [f"{run['epochs']:,}", seconds]


def law_column(*words: str) -> Rows:
    column = " ".join(words)
    if column not in COLUMNS:
        raise ValueError(f"Law et al.'s table has no column {column!r}.")
    runs = results("law")
    yield [column, "Mean rank / MAP", "Law et al.", "Epochs", "CPU seconds"]
    for source in SOURCES:
        run = runs[f"{source}/{column}"]
        yield [source, ranking(run), QUOTED["retrieval"][source][column], *_cost(run)]


def law_variants(*words: str) -> Rows:
    column = " ".join(words)
    runs = results("law")
    shown = {"the defaults": runs[f"acm/{column}"]}
    for name in VARIANTS[column]:
        shown[name] = runs[f"acm/{column}/{name}"]

    yield [f"acm, {column}", "Mean rank / MAP", "Spearman", "Largest radius", "Epochs", "CPU seconds"]
    for name, run in shown.items():
        yield [name, ranking(run), f"{run['spearman']:.2f}", f"{run['max_radius']:,.1f}", *_cost(run)]


def law_subtrees() -> Rows:
    return subtree_rows(results("law")["subtrees"])


def law_speed() -> Rows:
    runs = results("benchmark_paper")
    yield ["Seconds for an epoch", "Threads", "torch", "Compiled", "Times quicker", "Compiled, 1 thread"]
    for name in RUNS:
        seconds = runs[name]["seconds"]
        yield [
            name,
            str(runs[name]["threads"]),
            f"{seconds['torch']:.2f}",
            f"{seconds['compiled']:.3f}",
            f"{seconds['torch'] / seconds['compiled']:.0f}",
            f"{seconds['compiled, 1 thread']:.3f}",
        ]


TABLES = {"law_column": law_column, "law_variants": law_variants, "law_subtrees": law_subtrees, "law_speed": law_speed}
