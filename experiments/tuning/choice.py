"""From the trials' validation scores to Cora's finalists, and to each model's winner."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from experiments.shared.graphs import GRAPHS
from experiments.tuning import plan
from experiments.tuning.plan import Trial

Results = dict[str, Any]  # each recorded trial's scores, by its name
SCORES = {"classify": "accuracy", "link": "auroc"}


class Search(NamedTuple):
    """One model's trials on one graph and task."""

    graph: str
    task: str
    arm: str

    @property
    def has_finalists(self) -> bool:
        return self.graph == "cora" and self.task == "classify"

    def first_trials(self) -> list[Trial]:
        return plan.first_trials(self.graph, self.task, self.arm)

    def finalists(self, results: Results) -> list[Trial]:
        """There are none until all the first trials have run."""
        first = self.first_trials()
        if not self.has_finalists or any(trial.name not in results for trial in first):
            return []
        changes = plan.CHOSEN_FINALISTS.get(plan.ARMS[self.arm].kind)
        if changes is None:
            changes = [trial.change for trial in self._best_first(first, results)[: plan.FINALISTS]]
        return [replace(first[0], change=change, seeds=plan.FINALIST_SEEDS) for change in changes]

    def winner(self, results: Results) -> Trial:
        """The best trial, or on Cora the best finalist. Every trial must have run."""
        return self._best_first(self.finalists(results) or self.first_trials(), results)[0]

    def score(self, trial: Trial, results: Results) -> float:
        """Rounded, so that equal counts of right answers are a tie."""
        return round(results[trial.name][SCORES[self.task]], 9)

    def _best_first(self, trials: list[Trial], results: Results) -> list[Trial]:
        """Of equal ones, the earlier comes first."""
        return sorted(trials, key=lambda trial: -self.score(trial, results))


SEARCHES = [Search(graph, task, arm) for task, graph, arm in product(SCORES, GRAPHS, plan.ARMS)]
