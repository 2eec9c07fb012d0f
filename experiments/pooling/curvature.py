"""Song et al.'s Figure 5: accuracy against curvature, on Lorentz."""

from functools import partial
from itertools import product
from typing import Any

from matplotlib.figure import Figure

from experiments.pooling.record import RESULTS_FILE, record
from experiments.shared.graphs import CITATION_GRAPHS, Cell
from experiments.shared.study import Study

CURVATURES = (1, 10, 100, 200)
# For each graph, the accuracy's mean and standard deviation at each curvature.
Curves = dict[str, list[list[float]]]


def cell(graph: str, c: float) -> Cell:
    if c == 1:  # the default is left unnamed, so that the other tables share this cell
        return Cell(graph)
    return Cell(graph, {"c": c})


def complete_curves(results: dict[str, Any]) -> Curves:
    """The curves of the graphs that have a result at every curvature."""
    curves = {}
    for graph in CITATION_GRAPHS:
        names = [cell(graph, c).name for c in CURVATURES]
        if all(name in results for name in names):
            curves[graph] = [[results[name]["accuracy"], results[name]["accuracy_std"]] for name in names]
    return curves


def draw(study: Study, curves: Curves) -> dict[str, Any]:
    figure = Figure((3.4 * len(curves), 3.2), layout="constrained")
    (panels,) = figure.subplots(1, len(curves), squeeze=False)
    ticks = [str(c) for c in CURVATURES]
    for panel, (graph, curve) in zip(panels, curves.items(), strict=True):
        means, standard_deviations = zip(*curve, strict=True)
        panel.errorbar(ticks, means, standard_deviations, fmt="o-", capsize=3)
        panel.set(title=graph, xlabel="c", ylabel="test accuracy ± standard deviation")
    return {"figure": study.save_figure("curvature", figure)}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    record(study, [cell(graph, c) for graph, c in product(CITATION_GRAPHS, CURVATURES)])
    curves = complete_curves(study.results())
    if curves:
        study.run("figure/curvature", partial(draw, study), curves=curves)


if __name__ == "__main__":
    main()
