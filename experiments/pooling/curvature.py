"""Song et al.'s Figure 5: accuracy against curvature, on Lorentz."""

from typing import Any

from matplotlib.figure import Figure

from experiments.shared.graphs import CITATIONS, FILE, Cell, record
from experiments.shared.study import Study

CURVATURES = (1, 10, 100, 200)


def cell(graph: str, c: float) -> Cell:
    return Cell(graph, {} if c == 1 else {"c": c})


def draw(study: Study, curves: dict[str, list[list[float]]]) -> dict[str, Any]:
    figure = Figure((3.4 * len(curves), 3.2), layout="constrained")
    for panel, (graph, curve) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
        panel.errorbar(list(map(str, CURVATURES)), *zip(*curve, strict=True), fmt="o-", capsize=3)
        panel.set(title=graph, xlabel="c", ylabel="test accuracy, ± deviation")
    return {"figure": study.save_figure("curvature", figure)}


def main() -> None:
    study = Study(FILE, __doc__)
    record(study, (cell(graph, c) for graph in CITATIONS for c in CURVATURES))
    found = {name: entry["result"] for name, entry in study.entries().items()}
    runs = {graph: [found.get(cell(graph, c).name) for c in CURVATURES] for graph in CITATIONS}
    curves = {graph: [[run["accuracy"], run["accuracy_std"]] for run in row] for graph, row in runs.items() if all(row)}
    if curves:
        study.run("figure/curvature", lambda curves: draw(study, curves), curves=curves)


if __name__ == "__main__":
    main()
