"""Run cells and record them. All of the study's tables share one file, so a cell that two of them show runs once."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import riemhbp as rh
from experiments.shared.graphs import Cell, shortened, train
from experiments.shared.study import Study

RESULTS_FILE = "graph_study"


def record(study: Study, cells: list[Cell], recipe_of: Callable[[Cell], rh.graph.Recipe] = Cell.preset) -> None:
    """With ``--quick``, only the first graph's cells run, since every graph then has the same stand-in."""
    if study.quick:
        cells = [cell for cell in cells if cell.graph == cells[0].graph]
    for cell in cells:
        recipe = shortened(recipe_of(cell)) if study.quick else recipe_of(cell)
        study.run(cell.name, partial(over_seeds, study, cell), recipe=asdict(recipe), seeds=_seed_count(study, cell))


def _seed_count(study: Study, cell: Cell) -> int:
    if study.quick:
        return 1
    return 5 if cell.default_size else 3


def over_seeds(study: Study, cell: Cell, recipe: dict[str, Any], seeds: int) -> dict[str, Any]:
    return rh.graph.summarize([train(study, cell, recipe, seed) for seed in range(seeds)])
