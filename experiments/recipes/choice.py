"""The trials that decided the generic recipe for words and embeddings. They are scored on validation data only."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import riemhbp as rh
from experiments.recipes.graphs import TRIAL_SEED, validation_run
from experiments.shared.study import Study

RESULTS_FILE = "recipe_choice"

_CHOSEN = rh.graph.Recipe(
    features="unit",
    layers=6,
    input_dropout=0.8,
    dropout=0.0,
    input_decay=0.01,
    layer_decay=0.1,
    epochs=400,
    patience=400,
    temperature=0.3,
    consistency=1.5,
)
_MEASUREMENTS = rh.graph.Recipe(
    features="standard",
    layers=4,
    alpha=0.5,
    theta=1.5,
    input_dropout=0.0,
    dropout=0.0,
    lr=0.003,
    input_decay=0.0,
    layer_decay=0.0,
    epochs=400,
    patience=200,
)


class Trial(NamedTuple):
    graph: str
    title: str
    recipe: rh.graph.Recipe
    head: str = "kr"

    @property
    def name(self) -> str:
        """The key of its result."""
        return f"{self.graph}/{self.title}"


def _changed(graph: str, head: str = "kr", **changes: Any) -> Trial:
    """A trial of the recipe for few, even labels, with these changes."""
    parts = [f"{name} {value}" for name, value in changes.items()]
    if head != "kr":
        parts.insert(0, f"head {head}")
    if head == "softmax":
        changes["temperature"] = None
    return Trial(graph, ", ".join(parts) or "none", replace(_CHOSEN, **changes), head)


TRIALS = [
    *(_changed(graph) for graph in ("CiteSeer", "PubMed", "CiteSeer, TF-IDF")),
    _changed("CiteSeer, TF-IDF", layers=12, dropout=0.2, epochs=250, patience=100),
    _changed("Cora"),
    _changed("Cora", layers=24),
    _changed("Cora", layers=24, dropout=0.4),
    _changed("Cora", "bilinear", temperature=0.1),
    _changed("Cora", "softmax"),
    _changed("Cora", "softmax", input_decay=5e-4),
    _changed("Cora, uneven"),
    _changed("Cora, uneven", temperature=0.1),
    _changed("Cora, uneven", temperature=0.1, consistency=None),
    _changed("Cora, full split", temperature=0.1, consistency=None),
    _changed("Cora, dense"),
    Trial("Cora, dense", "the recipe for measurements", _MEASUREMENTS),
]


def validate(study: Study, graph: str, recipe: dict[str, Any], head: str, seed: int) -> dict[str, float]:
    run = validation_run(study, graph, rh.graph.Recipe(**recipe), head, seed)
    return {"validation_accuracy": run.validation_accuracy, "epoch": run.epoch}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__)
    for trial in TRIALS[-2:] if study.quick else TRIALS:
        recipe = replace(trial.recipe, epochs=1) if study.quick else trial.recipe
        run = partial(validate, study, trial.graph)
        study.run(trial.name, run, recipe=asdict(recipe), head=trial.head, seed=TRIAL_SEED)


if __name__ == "__main__":
    main()
