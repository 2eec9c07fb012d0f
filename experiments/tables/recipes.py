"""The tables of the generic recipe and of ``--tune``."""

from typing import Any

from experiments.pooling import public_split, record
from experiments.recipes import choice, comparison
from experiments.recipes.graphs import VARIANTS
from experiments.shared.study import results
from experiments.tables.sources import Rows, mean_and_std, percent


def recipe_choice() -> Rows:
    runs = results(choice.RESULTS_FILE)
    yield ["Graph", "Change", "Validation accuracy"]
    for trial in choice.TRIALS:
        yield [trial.graph, trial.title, percent(runs[trial.name]["validation_accuracy"])]


def _preset(model: str, graph: str) -> dict[str, Any]:
    cell = public_split.cell(model, VARIANTS[graph].graph, "classify")
    return results(record.RESULTS_FILE)[cell.name]


def recipe_comparison() -> Rows:
    runs = results(comparison.RESULTS_FILE)
    yield ["", "Generic recipe", "Tuned GCN", "With `--tune`", "Preset"]
    for graph in comparison.NAMED:
        row = [runs[f"{graph}/generic"], _preset("GCN", graph), runs[f"{graph}/tune"], _preset("HBP-KR", graph)]
        yield [graph, *(mean_and_std(run, "accuracy") for run in row)]
    for graph in comparison.OTHERS:
        row = [runs[f"{graph}/generic"], runs[f"{graph}/GCN"]]
        yield [graph, *(mean_and_std(run, "accuracy") for run in row), "", ""]


TABLES = {"recipe_choice": recipe_choice, "recipe_comparison": recipe_comparison}
