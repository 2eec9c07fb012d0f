"""Song et al.'s study, and what we add to it. The paper's figure follows ours in brackets."""

from collections.abc import Iterable

from experiments.heads.ablations import ROWS as ABLATIONS
from experiments.pooling import curvature as curvature_script
from experiments.pooling import full_split as full_script
from experiments.pooling import kr_settings as kr_script
from experiments.pooling import public_split as public_script
from experiments.shared.graphs import CITATIONS, FILE, GRAPHS, Cell
from experiments.tables.sources import QUOTED, Rows, results, spread
from experiments.tuning import bilinear_temperature as temperature_script

TITLES = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed", "airport": "Airport"}


def classification() -> Rows:
    yield ["", "Accuracy", "NMI of k-means", "NMI of predictions", "Mean radius"]
    for name, run in results("classification").items():
        scores = (spread(run, score) for score in ("accuracy", "nmi", "nmi_predicted"))
        yield [name, *scores, f"{run['radius']:.2f}"]


def tuning(task: str, arm: str) -> Rows:
    """A blank is a trial that was not run on that graph."""
    score, found = "accuracy" if task == "classify" else "auroc", dict[str, dict[str, str]]()
    for name, run in results("tuning").items():
        kind, graph, whose, trial = name.split("/")
        if (kind, whose) == (task, arm):
            found.setdefault(trial.replace("preset", "the start"), {})[graph] = f"{100 * run[score]:.1f}"
    graphs = sorted(set().union(*found.values()))
    yield ["", *graphs]
    for trial in sorted(found, key=lambda trial: trial != "the start"):
        yield [trial, *(found[trial].get(graph, "") for graph in graphs)]


def bilinear_temperature() -> Rows:
    found, temperatures = results("bilinear_temperature"), temperature_script.TEMPERATURES
    yield ["", *(f"Temperature {temperature}" for temperature in temperatures)]
    for name in temperature_script.ROWS:
        runs = (found[f"{name}/{temperature}"] for temperature in temperatures)
        yield [name, *(f"{100 * run['accuracy']:.1f} / {100 * run['nmi']:.1f}" for run in runs)]


def _beside(cells: Iterable[Cell], score: str, quoted: dict[str, str]) -> list[str]:
    found = results(FILE)
    ours = {cell.graph: spread(found[cell.name], score) if cell.name in found else "not run" for cell in cells}
    return [f"{text}<br>({quoted[graph]})" if graph in quoted else text for graph, text in ours.items()]


def public_split(score: str) -> Rows:
    """The paper has one NMI, so it stands beside both of ours."""
    task, quoted = "link" if score == "auroc" else "classify", QUOTED["public"][score.removesuffix("_predicted")]
    yield ["", *map(TITLES.get, GRAPHS)]
    for model in public_script.MODELS:
        yield [model, *_beside((public_script.cell(model, graph, task) for graph in GRAPHS), score, quoted[model])]
    for model in (model for model in quoted if model not in public_script.MODELS and score != "nmi_predicted"):
        yield [f"quoted: {model}", *(f"({quoted[model][graph]})" if graph in quoted[model] else "" for graph in GRAPHS)]


def kr_settings() -> Rows:
    yield ["Width", *map(TITLES.get, CITATIONS)]
    for name, options in kr_script.ROWS.items():
        yield [name, *_beside((Cell(graph, options) for graph in CITATIONS), "accuracy", QUOTED["kr"][name])]


def full_split() -> Rows:
    yield ["Backbone", "Head", *map(TITLES.get, CITATIONS)]
    for backbone, head in full_script.ROWS:
        tables = {number: table.get(f"{backbone}, {head}") for number, table in QUOTED["full"].items()}
        quoted = {g: "<br>".join(f"T{number} {row[g]}" for number, row in tables.items() if row) for g in CITATIONS}
        yield [backbone, head, *_beside((full_script.cell(backbone, head, g) for g in CITATIONS), "accuracy", quoted)]


def curvature() -> Rows:
    yield ["c", *map(TITLES.get, CITATIONS)]
    for c in curvature_script.CURVATURES:
        yield [str(c), *_beside((curvature_script.cell(graph, c) for graph in CITATIONS), "accuracy", {})]


def class_cosines() -> Rows:
    yield ["", "Mean cosine between classes"]
    for head, cosine in results(FILE)["figure/class structure"]["cosine_between_classes"].items():
        yield [head, f"{cosine:.2f}"]


def ablations(graph: str) -> Rows:
    yield ["", "Accuracy", "By centroids", "NMI of k-means", "Radius", "ms a step", "MB"]
    for name in ABLATIONS:
        run = results("ablations")[f"{graph}/{name}"]
        scores = spread(run, "accuracy"), f"{100 * run['centroid_accuracy']:.1f}", spread(run, "nmi")
        costs = (f"{1000 * cost:.0f}" for cost in (results("ablations")[f"time/{graph}"][name], run["gigabytes"]))
        yield [name, *scores, f"{run['radius']:.2f}" if run["c"] else "", *costs]


def stretching(graph: str) -> Rows:
    yield ["", "Backbone", "Backbone, scaled", "Head, largest", "Head, median"]
    for name in ABLATIONS:
        run = results("ablations")[f"{graph}/{name}"]
        measures = "backbone_lipschitz", "scaled_lipschitz", "head_lipschitz", "median_stretch"
        yield [name, *(f"{run[measure]:.2f}" for measure in measures)]
