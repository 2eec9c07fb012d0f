"""Run the trials that the graph presets are chosen from. They are scored on validation data only."""

from dataclasses import asdict, fields, replace
from functools import partial

import riemhbp as rh
from experiments.shared.graphs import GRAPHS
from experiments.shared.study import Study
from experiments.tuning import plan
from experiments.tuning.validation import validate_classifier, validate_links

# A change to one of these goes into the recipe. Any other is recorded beside the recipe, as an option of the trial.
RECIPE_FIELDS = {field.name for field in fields(rh.graph.Recipe)} - {"temperature", "consistency"}


def record(study: Study, trial: plan.Trial) -> None:
    backbone, head = plan.ARMS[trial.arm]
    recipe_changes = {name: value for name, value in trial.change.items() if name in RECIPE_FIELDS}
    options = {name: value for name, value in trial.change.items() if name not in RECIPE_FIELDS}
    recipe = replace(plan.starting_recipe(trial.graph, trial.task, backbone), **recipe_changes)
    seeds = trial.seeds
    if study.quick:
        recipe = replace(recipe, epochs=1)
        seeds = 1

    validate = validate_links if trial.task == "link" else validate_classifier
    run = partial(validate, study, trial.graph, "public")
    study.run(trial.name, run, recipe=asdict(recipe), seeds=seeds, head=head, **options)


def main() -> None:
    study = Study("tuning", __doc__)
    graphs = ["digits"] if study.quick else GRAPHS
    for graph in graphs:
        for trial in plan.trials(graph):
            record(study, trial)


if __name__ == "__main__":
    main()
