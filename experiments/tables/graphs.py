"""The tables of our own studies on graphs: the heads and neighbour sampling."""

from experiments.heads.ablations import ROWS as ABLATIONS
from experiments.shared.study import results
from experiments.tables.sources import Rows, mean_and_std, percent


def ablations(graph: str) -> Rows:
    runs = results("ablations")
    step_seconds = runs[f"time/{graph}"]
    yield ["", "Accuracy", "By centroids", "NMI of k-means", "Radius", "ms a step", "MB"]
    for name in ABLATIONS:
        run = runs[f"{graph}/{name}"]
        yield [
            name,
            mean_and_std(run, "accuracy"),
            percent(run["centroid_accuracy"]),
            mean_and_std(run, "nmi"),
            f"{run['radius']:.2f}" if run["c"] else "",  # flat space has no radius
            f"{1000 * step_seconds[name]:.0f}",
            f"{1000 * run['gigabytes']:.0f}",
        ]


def stretching(graph: str) -> Rows:
    runs = results("ablations")
    columns = {
        "Backbone": "backbone_lipschitz",
        "Backbone, scaled": "scaled_lipschitz",
        "Head, largest": "head_lipschitz",
        "Head, median": "median_stretch",
    }
    yield ["", *columns]
    for name in ABLATIONS:
        run = runs[f"{graph}/{name}"]
        ratios = [f"{run[key]:.2f}" for key in columns.values()]
        yield [name, *ratios]


def classification() -> Rows:
    yield ["", "Accuracy", "NMI of k-means", "NMI of predictions", "Mean radius"]
    for name, run in results("classification").items():
        scores = [mean_and_std(run, score) for score in ("accuracy", "nmi", "nmi_predicted")]
        yield [name, *scores, f"{run['radius']:.2f}"]


def sampling() -> Rows:
    yield ["", "Test accuracy"]
    for name, run in results("sampling").items():
        yield [name, mean_and_std(run, "accuracy")]


TABLES = {
    "ablations": ablations,
    "stretching": stretching,
    "classification": classification,
    "sampling": sampling,
}
