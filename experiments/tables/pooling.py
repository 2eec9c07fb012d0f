"""The tables of Song et al.'s study. The paper's figure follows ours in brackets."""

from experiments.pooling import as_printed, curvature, full_split, kr_settings, public_split
from experiments.pooling.record import RESULTS_FILE
from experiments.shared.graphs import CITATION_GRAPHS, GRAPHS, Cell
from experiments.shared.study import results
from experiments.tables.sources import NOT_RUN, QUOTED, Rows, mean_and_std, percent

TITLES = {"cora": "Cora", "citeseer": "CiteSeer", "pubmed": "PubMed", "airport": "Airport", "disease": "Disease"}


def _header(first_columns: list[str], graphs: tuple[str, ...]) -> list[str]:
    return first_columns + [TITLES[graph] for graph in graphs]


def _beside_quoted(cells: list[Cell], score: str, quoted: dict[str, str]) -> list[str]:
    """Our score in each cell, and below it the quoted figure for that graph, if there is one."""
    runs = results(RESULTS_FILE)
    texts = []
    for cell in cells:
        text = mean_and_std(runs[cell.name], score) if cell.name in runs else NOT_RUN
        if quoted.get(cell.graph):
            text += f"<br>({quoted[cell.graph]})"
        texts.append(text)
    return texts


def public_split_table(score: str) -> Rows:
    """The paper has one NMI, so it stands beside both of ours. The models that we only quote are shown once."""
    task = "link" if score == "auroc" else "classify"
    quoted = QUOTED["public"]["nmi" if score == "nmi_predicted" else score]
    yield _header([""], GRAPHS)
    for model in public_split.MODELS:
        cells = [public_split.cell(model, graph, task) for graph in GRAPHS]
        yield [model, *_beside_quoted(cells, score, quoted[model])]

    if score == "nmi_predicted":
        return
    for model, figures in quoted.items():
        if model not in public_split.MODELS:
            texts = [f"({figures[graph]})" if graph in figures else "" for graph in GRAPHS]
            yield [f"quoted: {model}", *texts]


def as_printed_table() -> Rows:
    runs = results(as_printed.RESULTS_FILE)
    yield ["HBP-KR as printed", "Each seed's accuracy", "Seeds that diverge"]
    for graph in GRAPHS:
        yield [TITLES[graph], ", ".join(map(percent, runs[graph]["accuracies"])), str(runs[graph]["diverged"])]


def kr_settings_table() -> Rows:
    yield _header(["Width"], CITATION_GRAPHS)
    for name, options in kr_settings.ROWS.items():
        cells = [Cell(graph, options) for graph in CITATION_GRAPHS]
        yield [name, *_beside_quoted(cells, "accuracy", QUOTED["kr"][name])]


def full_split_table() -> Rows:
    yield _header(["Backbone", "Head"], CITATION_GRAPHS)
    for backbone, head in full_split.ROWS:
        cells = [full_split.cell(backbone, head, graph) for graph in CITATION_GRAPHS]
        quoted = {graph: _quoted_on_full_split(f"{backbone}, {head}", graph) for graph in CITATION_GRAPHS}
        yield [backbone, head, *_beside_quoted(cells, "accuracy", quoted)]


def _quoted_on_full_split(row: str, graph: str) -> str:
    """A line for each of the paper's Tables 6 and 7 that has this row."""
    lines = [f"T{number} {table[row][graph]}" for number, table in QUOTED["full"].items() if row in table]
    return "<br>".join(lines)


def curvature_table() -> Rows:
    yield _header(["c"], CITATION_GRAPHS)
    for c in curvature.CURVATURES:
        cells = [curvature.cell(graph, c) for graph in CITATION_GRAPHS]
        yield [str(c), *_beside_quoted(cells, "accuracy", quoted={})]


def class_cosines_table() -> Rows:
    cosines = results(RESULTS_FILE)["figure/class structure"]["cosine_between_classes"]
    yield ["", "Mean cosine between classes"]
    for head, cosine in cosines.items():
        yield [head, f"{cosine:.2f}"]


def hyperbolicity_table() -> Rows:
    yield ["", "Delta is at least", "And at most half the diameter", "Song et al."]
    for graph, run in results("hyperbolicity").items():
        yield [graph, f"{run['delta']:g}", f"{run['exact_diameter'] / 2:g}", QUOTED["delta"][graph]]


TABLES = {
    "public_split": public_split_table,
    "as_printed": as_printed_table,
    "kr_settings": kr_settings_table,
    "full_split": full_split_table,
    "curvature": curvature_table,
    "class_cosines": class_cosines_table,
    "hyperbolicity": hyperbolicity_table,
}
