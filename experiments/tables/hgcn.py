"""The tables of the backbone hgcn and of its convolution."""

from itertools import product
from typing import Any

from experiments.hgcn import comparison
from experiments.pooling.public_split import TASKS
from experiments.pooling.record import RESULTS_FILE as POOLING_FILE
from experiments.shared.graphs import GRAPHS
from experiments.shared.study import results
from experiments.tables.pooling import TITLES
from experiments.tables.sources import NOT_RUN, QUOTED, Rows, mean_and_std
from experiments.tuning.choice import SCORES

_TASK_TITLES = {"classify": "nodes", "link": "links"}
_HGCN_MODELS = ("HGCN", "Euclidean twin", "HGCN, KR head")


def _run(model: str, task: str, graph: str) -> dict[str, Any] | None:
    runs = results(POOLING_FILE) | results(comparison.RESULTS_FILE)
    return runs.get(comparison.cell(model, task, graph).name)


def scores_table(task: str) -> Rows:
    """The flat backbones' scores on these graphs stand with Song et al.'s tables."""
    score = SCORES[task]
    quoted = QUOTED["public"][score]["HGCN"]
    yield ["", *(TITLES[graph] for graph in GRAPHS)]
    for model in _HGCN_MODELS:
        runs = [_run(model, task, graph) for graph in GRAPHS]
        yield [model, *(NOT_RUN if run is None else mean_and_std(run, score) for run in runs)]
    yield ["quoted: HGCN", *(f"({quoted[graph]})" for graph in GRAPHS)]


def disease_table() -> Rows:
    yield ["", "Link AUROC on Disease"]
    for model in comparison.MODELS:
        run = _run(model, *comparison.DISEASE)
        yield [model, NOT_RUN if run is None else mean_and_std(run, "auroc")]


def radii_table() -> Rows:
    models = ("HGCN", "HGCN, KR head")
    yield ["", *models]
    for task, graph in [*product(TASKS, GRAPHS), comparison.DISEASE]:
        runs = [_run(model, task, graph) for model in models]
        yield [f"{TITLES[graph]}, {_TASK_TITLES[task]}", *map(_radii, runs)]


def _radii(run: dict[str, Any] | None) -> str:
    if run is None:
        return NOT_RUN
    return ", ".join(f"{radius:.2f}" for radius in run["layer_radii"])


def convolution_table() -> Rows:
    yield ["Dimensions", "`GCNConv`", "Lorentz", "Ball"]
    for run in sorted(results("benchmark_convolution").values(), key=lambda run: run["in_dim"]):
        multiples = [f"{run['multiples'][name]:.2f}×" for name in ("lorentz", "poincare")]
        yield [f"{run['in_dim']} to {run['out_dim']}", f"{1000 * run['seconds']['GCNConv']:.0f} ms", *multiples]


TABLES = {
    "hgcn_scores": scores_table,
    "hgcn_radii": radii_table,
    "hgcn_disease": disease_table,
    "convolution_speed": convolution_table,
}
