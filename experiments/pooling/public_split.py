"""Song et al.'s Tables 2 and 3: NMI, accuracy and link AUROC with the default settings."""

from experiments.shared.graphs import FILE, GRAPHS, HEADS, Cell, record
from experiments.shared.study import Study

MODELS = {
    "HBP-KR": ("gcnii", "HBP-KR"),
    "HBP": ("gcnii", "HBP"),
    "GCNII": ("gcnii", "softmax"),
    "GCN": ("gcn", "softmax"),
    "GAT": ("gat", "softmax"),
    "SAGE": ("sage", "softmax"),
    "Transformer": ("transformer", "softmax"),
}


def cell(model: str, graph: str, task: str) -> Cell:
    backbone, head = MODELS[model]
    return Cell(graph, HEADS[head], backbone, task, default=True)


def main() -> None:
    study = Study(FILE, __doc__)
    record(study, (cell(model, graph, task) for model in MODELS for graph in GRAPHS for task in ("classify", "link")))


if __name__ == "__main__":
    main()
