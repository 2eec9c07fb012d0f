"""The bilinear head at lower temperatures than its presets', on validation data."""

from dataclasses import asdict
from functools import partial

from experiments.shared.graphs import HEADS, Cell, graph
from experiments.shared.study import Study
from experiments.tuning.presets import classify_once, trial

TEMPERATURES = (0.1, 0.03, 0.01)
ROWS = {
    "Cora, full split, HBP": Cell("cora", HEADS["HBP"], split="full"),
    "Cora, full split, BP": Cell("cora", HEADS["BP"], split="full"),
    "Cora, HBP": Cell("cora", HEADS["HBP"]),
    "Airport, HBP": Cell("airport", HEADS["HBP"], default=True),
    "PubMed, HBP": Cell("pubmed", HEADS["HBP"]),
}


def main() -> None:
    study = Study("bilinear_temperature", __doc__)
    for name, cell in list(ROWS.items())[: 1 if study.quick else None]:
        data, recipe = graph(cell.graph, cell.split, study.data_root, study.quick), cell.recipe(study.quick)
        settings = {"recipe": asdict(recipe), "seeds": 1 if study.quick else 2, "consistency": recipe.consistency or 0}
        run = partial(trial, classify_once, data)
        for temperature in TEMPERATURES:
            study.run(f"{name}/{temperature}", run, temperature=temperature, **settings, **cell.options)


if __name__ == "__main__":
    main()
