"""Run the trials that the graph presets are chosen from. They are scored on validation data only."""

from dataclasses import asdict, replace
from functools import partial

from experiments.shared.study import Study
from experiments.tuning import plan
from experiments.tuning.choice import SEARCHES
from experiments.tuning.validation import validate_classifier, validate_links

RESULTS_FILE = "tuning"


def record(study: Study, trial: plan.Trial) -> None:
    """The temperature and the consistency loss are recorded beside the recipe, with the options that it lacks."""
    recipe = replace(trial.recipe(), temperature=None, consistency=None)
    options = {name: value for name, value in trial.change.items() if getattr(recipe, name, None) is None}
    arm = plan.ARMS[trial.arm]
    if arm.manifold is not None:
        options["manifold"] = arm.manifold
    seeds = trial.seeds
    if study.quick:
        recipe = replace(recipe, epochs=1)
        seeds = 1

    validate = validate_links if trial.task == "link" else validate_classifier
    run = partial(validate, study, trial.graph, "public")
    settings = {"recipe": asdict(recipe), "head": arm.head, **options}
    first_round = replace(trial, seeds=plan.TRIAL_SEEDS)
    if trial != first_round and study.is_recorded(first_round.name, settings | {"seeds": first_round.seeds}):
        run = partial(run, earlier_runs=study.results()[first_round.name]["runs"])
    study.run(trial.name, run, seeds=seeds, **settings)


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    for search in [SEARCHES[0], SEARCHES[-1]] if study.quick else SEARCHES:
        for trial in search.first_trials():
            record(study, trial)
        for trial in search.finalists(study.results()):
            record(study, trial)


if __name__ == "__main__":
    main()
