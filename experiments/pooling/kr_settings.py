"""Song et al.'s Table 5: the KR head's width and kernel."""

from itertools import product
from typing import Any

from experiments.pooling.record import RESULTS_FILE, record
from experiments.shared.graphs import CITATION_GRAPHS, Cell
from experiments.shared.study import Study

ROWS: dict[str, dict[str, Any]] = {
    "128": {"dim": 128},
    "256": {},
    "512": {"dim": 512},
    "256, exponential kernel": {"kernel": "exponential"},
}


def main() -> None:
    study = Study(RESULTS_FILE, __doc__, takes_device=True)
    record(study, [Cell(graph, options) for graph, options in product(CITATION_GRAPHS, ROWS.values())])


if __name__ == "__main__":
    main()
