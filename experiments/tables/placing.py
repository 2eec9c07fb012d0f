"""The tables of new terms, the audit, the encoders and the speed of placing."""

from typing import Any

from experiments.placement.term_data import SETS
from experiments.shared.study import results
from experiments.tables.sources import Rows, percent

_TITLES = {
    "environment": "Environment",
    "science": "Science",
    "food": "Food",
    "semeval_food": "FoodTaxo Food",
    "mesh": "MeSH",
    "physh": "PhySH",
}
# First choices that are right. None was measured here.
_QUOTED = {
    "BoxTaxo": {"environment": 0.381, "science": 0.318},
    "TacoPrompt": {"environment": 0.562, "science": 0.531},
    "LORex": {"environment": 0.673, "science": 0.647, "food": 0.553},
}


def _accuracy(scores: dict[str, Any] | None) -> str:
    """First choice / among five. Of the other systems, only the first choice is known."""
    if scores is None:
        return ""
    return " / ".join(percent(scores[key]) for key in ("first", "among_five") if key in scores)


def terms() -> Rows:
    runs = results("placing_terms")

    def row(title: str, run: str, part: str | None = None) -> list[str]:
        found = [runs.get(f"{data} {run}") for data in SETS]
        if part is not None:
            found = [None if scores is None else scores[part] for scores in found]
        return [title, *map(_accuracy, found)]

    yield ["", *(_TITLES[data] for data in SETS)]
    yield row("**riemhbp**", "test lorentz")
    yield row('with `manifold="euclidean"`', "test euclidean")
    yield row("without the terms' definitions", "test lorentz", "names_alone")
    yield row("with the pretrained weights only", "test lorentz", "unfitted")
    yield row("Vote of the neighbours", "baselines", "vote")
    yield row("String match", "baselines", "string match")
    yield row("Cosine to the name", "baselines", "cosine")
    yield row("TacoPrompt, saved choices", "rivals", "tacoprompt")
    yield row("TEMP, saved choices", "rivals", "temp")
    for rival, quoted in _QUOTED.items():
        yield [f"{rival}, quoted", *(percent(quoted[data]) if data in quoted else "" for data in SETS)]


def trust() -> Rows:
    yield [
        *("", "Nodes", "New terms", "Overconfidence"),
        *("Have a safe answer", "Of those: right", "Of those: the parent itself", "Their depth / the parent's"),
    ]
    runs = results("placing_terms")
    for data in SETS:
        run = runs[f"{data} test lorentz"]
        overconfidence = f"{100 * (run['confidence'] - run['first']):+z.1f}"
        shares = [percent(run[key]) for key in ("safe_given", "safe_right", "safe_is_parent")]
        depths = f"{run['safe_depth']:.1f} / {run['parent_depth']:.1f}"
        yield [_TITLES[data], f"{run['nodes']:,}", str(run["queries"]), overconfidence, *shares, depths]


def existing() -> Rows:
    runs = results("placing_terms")
    tests = [runs[f"{data} test lorentz"] for data in SETS]
    queries = sum(run["queries"] for run in tests)
    false_alarms = sum(run["seems_to_exist"] * run["queries"] for run in tests) / queries
    other = results("placing_audit")["other names"]
    yield ["", "Count", "Matched to the right node", "Matched to a wrong one"]
    yield ["PhySH's alternative labels", str(other["names"]), percent(other["own"]), percent(other["another"])]
    yield ["The six sets' new terms", f"{queries:,}", "", percent(false_alarms)]


def audit() -> Rows:
    yield [
        *("Moved to", "AUC", "Lowest of the runs", "Among leaves only", "Euclidean", "Cosine to the parent's name"),
        *("Moves among the first 100", "Old parent suggested"),
    ]
    runs = results("placing_audit")
    for moves, title in (("random", "a random parent"), ("sibling", "a sibling of the parent")):
        run = runs[f"{moves} lorentz"]
        flat = runs[f"{moves} euclidean"]
        areas = (run["auc"], run["lowest_auc"], run["auc_among_leaves"], flat["auc"], run["cosine_auc"])
        shares = (run["among_first_100"], run["suggestion_right"])
        yield [title, *(f"{area:.3f}" for area in areas), *(f"{percent(share, 0)}%" for share in shares)]


def encoders() -> Rows:
    yield ["Encoder", "Science", "FoodTaxo Food", "CPU milliseconds for a node"]
    for name, run in sorted(results("placing_encoders").items(), key=lambda item: item[1]["seconds_per_node"]):
        yield [f"`{name}`", *map(percent, run["first"].values()), f"{1000 * run['seconds_per_node']:.0f}"]


def speed() -> Rows:
    run = results("benchmark_placing")["beside encoding"]
    titles = {
        "fit": f"Fitting {run['nodes']:,} nodes, once they are encoded",
        "with definitions": f"Placing {run['queries']} terms, encoding included",
        "names alone": "The same, without their definitions",
    }
    yield ["MeSH", "Seconds", "Seconds of encoding alone", "Ratio"]
    for key, title in titles.items():
        ours = run[key]["ours"]
        encoding = run[key]["encoding"]
        yield [title, f"{ours:.1f}", f"{encoding:.1f}", f"{ours / encoding:.2f}"]


def scaling() -> Rows:
    runs = results("benchmark_placing")["scaling"]
    yield ["Generated nodes", "Seconds to fit", "As a multiple of the first", "Peak GB"]
    for run in runs.values():
        multiple = run["seconds"] / runs["small"]["seconds"]
        yield [f"{run['nodes']:,}", f"{run['seconds']:.1f}", f"{multiple:.1f}", f"{run['gigabytes']:.2f}"]


TABLES = {
    "terms-accuracy": terms,
    "terms-trust": trust,
    "terms-existing": existing,
    "terms-audit": audit,
    "terms-encoders": encoders,
    "terms-speed": speed,
    "terms-scaling": scaling,
}
