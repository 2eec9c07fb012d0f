"""Song et al.'s Table 5: the KR head's width and kernel."""

from typing import Any

from experiments.shared.graphs import CITATIONS, FILE, Cell, record
from experiments.shared.study import Study

ROWS: dict[str, dict[str, Any]] = {
    "128": {"dim": 128},
    "256": {},
    "512": {"dim": 512},
    "256, exponential kernel": {"kernel": "exponential"},
}


def main() -> None:
    study = Study(FILE, __doc__)
    record(study, (Cell(graph, options) for graph in CITATIONS for options in ROWS.values()))


if __name__ == "__main__":
    main()
