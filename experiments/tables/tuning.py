"""The tables of the presets' trials. Every score in them is from validation data."""

from experiments.shared.graphs import GRAPHS
from experiments.shared.study import results
from experiments.tables.pooling import TITLES
from experiments.tables.sources import Rows, percent
from experiments.tuning import gaps, plan, presets
from experiments.tuning.bilinear_temperature import ROWS as TEMPERATURE_ROWS
from experiments.tuning.bilinear_temperature import TEMPERATURES
from experiments.tuning.choice import Results, Search


def winners(task: str) -> Rows:
    runs = results(presets.RESULTS_FILE)
    yield ["", *(TITLES[graph] for graph in GRAPHS)]
    for arm in plan.ARMS:
        yield [arm, *(_outcome(Search(graph, task, arm), runs) for graph in GRAPHS)]


def _outcome(search: Search, runs: Results) -> str:
    winner = search.winner(runs)
    return f"{percent(search.score(winner, runs))}: {plan.label_of(winner.change)}"


def bilinear_temperature() -> Rows:
    runs = results("bilinear_temperature")
    columns = [f"Temperature {temperature}" for temperature in TEMPERATURES]
    yield ["", *columns]
    for name in TEMPERATURE_ROWS:
        row = [name]
        for temperature in TEMPERATURES:
            run = runs[f"{name}/{temperature}"]
            row.append(f"{percent(run['accuracy'])} / {percent(run['nmi'])}")
        yield row


def gap_ideas() -> Rows:
    runs = results(gaps.RESULTS_FILE)
    yield ["Change to the preset", *(TITLES[graph] for graph in gaps.GRAPHS)]
    for idea in gaps.IDEAS:
        yield [idea, *(percent(runs[f"{graph}/{idea}"]["accuracy"]) for graph in gaps.GRAPHS)]


TABLES = {"winners": winners, "bilinear_temperature": bilinear_temperature, "gap_ideas": gap_ideas}
