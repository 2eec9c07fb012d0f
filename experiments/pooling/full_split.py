"""Song et al.'s Tables 6 and 7: heads and backbones on the full split."""

from experiments.shared.graphs import CITATIONS, FILE, HEADS, Cell, record
from experiments.shared.study import Study

ROWS = [(backbone, head) for backbone in ("gcn", "gcnii", "transformer") for head in HEADS]
ROWS += [("gat", "softmax"), ("sage", "softmax")]


def cell(backbone: str, head: str, graph: str) -> Cell:
    return Cell(graph, HEADS[head], backbone, split="full")


def main() -> None:
    study = Study(FILE, __doc__)
    record(study, (cell(*row, graph) for graph in CITATIONS for row in ROWS))


if __name__ == "__main__":
    main()
