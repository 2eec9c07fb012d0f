"""Song et al.'s Tables 6 and 7: heads and backbones on the full split.

The presets are tuned for few labels, so no row takes one. Each has its backbone's untuned start.
"""

from itertools import product

from experiments.pooling.record import RESULTS_FILE, record
from experiments.shared.graphs import CITATION_GRAPHS, HEADS, Cell
from experiments.shared.study import Study
from experiments.tuning.plan import untuned

# The backbone and the head of each row.
ROWS = [*product(("gcn", "gcnii", "transformer"), HEADS), ("gat", "softmax"), ("sage", "softmax")]
# GCNII's start underfits with softmax, which would flatter the other heads. So one more row has its presets' decay.
LESS_DECAY = "softmax, input decay 1e-4"
ROWS.insert(ROWS.index(("gcnii", "softmax")) + 1, ("gcnii", LESS_DECAY))


def cell(backbone: str, head: str, graph: str) -> Cell:
    if head == LESS_DECAY:
        return Cell(graph, HEADS["softmax"], backbone, split="full", changes={"input_decay": 1e-4})
    return Cell(graph, HEADS[head], backbone, split="full")


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    for_each_graph = product(CITATION_GRAPHS, ROWS)
    record(study, [cell(backbone, head, graph) for graph, (backbone, head) in for_each_graph], untuned)


if __name__ == "__main__":
    main()
