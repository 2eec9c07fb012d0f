"""Song et al.'s Tables 2 and 3: NMI, accuracy and link AUROC with the default settings."""

from itertools import product

from experiments.pooling.record import RESULTS_FILE, record
from experiments.shared.graphs import GRAPHS, HEADS, Cell
from experiments.shared.study import Study

# The backbone and the head of each row.
MODELS = {
    "HBP-KR": ("gcnii", "HBP-KR"),
    "HBP": ("gcnii", "HBP"),
    "GCNII": ("gcnii", "softmax"),
    "GCN": ("gcn", "softmax"),
    "GAT": ("gat", "softmax"),
    "SAGE": ("sage", "softmax"),
    "Transformer": ("transformer", "softmax"),
    "HGCN": ("hgcn", "MLR"),
}
_OPTIONS = HEADS | {"MLR": {"head": "mlr"}}
TASKS = ("classify", "link")


def cell(model: str, graph: str, task: str) -> Cell:
    backbone, head = MODELS[model]
    return Cell(graph, _OPTIONS[head], backbone, task, default_size=True)


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    record(study, [cell(model, graph, task) for model, graph, task in product(MODELS, GRAPHS, TASKS)])


if __name__ == "__main__":
    main()
