"""The bilinear head at three temperatures, on validation data. The other settings are untuned."""

from dataclasses import asdict
from functools import partial

from experiments.shared.graphs import HEADS, Cell, shortened
from experiments.shared.study import Study
from experiments.tuning.plan import untuned
from experiments.tuning.validation import validate_classifier

TEMPERATURES = (0.1, 0.03, 0.01)
_ON_CORA = {"consistency": 1.0}
ROWS = {
    "Cora, full split, HBP": Cell("cora", HEADS["HBP"], split="full", changes=_ON_CORA),
    "Cora, full split, BP": Cell("cora", HEADS["BP"], split="full", changes=_ON_CORA),
    "Cora, HBP": Cell("cora", HEADS["HBP"], changes=_ON_CORA),
    "Airport, HBP": Cell("airport", HEADS["HBP"], default_size=True),
    "PubMed, HBP": Cell("pubmed", HEADS["HBP"]),
}


def main() -> None:
    study = Study("bilinear_temperature", __doc__)
    names = list(ROWS)[:1] if study.quick else list(ROWS)
    for name in names:
        cell = ROWS[name]
        recipe = shortened(untuned(cell)) if study.quick else untuned(cell)
        for temperature in TEMPERATURES:
            study.run(
                f"{name}/{temperature}",
                partial(validate_classifier, study, cell.graph, cell.split),
                temperature=temperature,
                recipe=asdict(recipe),
                seeds=1 if study.quick else 2,
                consistency=recipe.consistency or 0,
                **cell.options,
            )


if __name__ == "__main__":
    main()
