"""The tables of rounding errors. They show a selection, and the results files have the rest."""

from typing import Any

from experiments.benchmarks.accuracy import RADII
from experiments.shared.study import results
from experiments.tables.sources import Rows

_CASES = {
    "lorentz/float32": "Lorentz, float32",
    "poincare/float32": "Ball, float32",
    "lorentz/float64": "Lorentz, float64",
    "poincare/float64": "Ball, float64",
}
_SHOWN_METHODS = ("dist", "pairwise", "expmap0", "expmap", "logmap", "transp", "mobius_add", "weighted_midpoint")


def accuracy() -> Rows:
    runs = results("benchmark_accuracy")
    yield ["Radius", *map(str, RADII)]
    for case, title in _CASES.items():
        yield [title, *(_near_distance_errors(runs[f"{case}/{radius}"]) for radius in RADII)]


def _near_distance_errors(run: dict[str, Any]) -> str:
    if "refused" in run:
        return ""
    return " / ".join(_error(run[source]["dist, near"]) for source in ("ours", "geoopt"))


def every_method(part: str) -> Rows:
    """``part`` is ``methods`` or ``ill_conditioned``."""
    runs = results("benchmark_every_method")
    columns = [runs[case][part] for case in _CASES]
    yield ["", *_CASES.values()]
    if part == "methods":
        for name in _SHOWN_METHODS:
            yield [f"`{name}`", *(_errors(column[name], list(column[name])) for column in columns)]
        yield [f"the worst of all {len(columns[0])} methods", *map(_worst_method, columns)]
    else:
        for name in columns[0]:
            yield [name, *(_errors(column[name], ["ours", "geoopt", "inputs"]) for column in columns)]


def _worst_method(methods: dict[str, Any]) -> str:
    name = max(methods, key=lambda name: methods[name]["ours"])
    return f"{_error(methods[name]['ours'])}, `{name}`"


def _errors(measured: dict[str, float | str], sources: list[str]) -> str:
    return " / ".join(_error(measured.get(source, "none")) for source in sources)


def _error(error: float | str) -> str:
    return error if isinstance(error, str) else f"{error:.0e}"


TABLES = {"accuracy": accuracy, "every_method": every_method}
