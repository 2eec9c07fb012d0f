"""The tables of ``update``."""

from experiments.shared.study import results
from experiments.tables.sources import Rows

_IN_A_ROW = " in a row"


def updating() -> Rows:
    yield [
        "",
        "Nodes",
        "Releases",
        "Points kept",
        "MAP",
        "MAP with `keep=1`",
        "MAP afresh",
        "Time, as a share of afresh",
    ]
    for name, run in results("updating").items():
        if not name.endswith(_IN_A_ROW):
            yield [
                name,
                f"{run['nodes']:,}",
                str(len(run["runs"])),
                f"{run['kept']:.1%} ({run['least_kept']:.1%})",
                f"{run['map']:.4f} ({run['least_map']:.4f})",
                f"{run['map_keeping_all']:.4f} ({run['least_map_keeping_all']:.4f})",
                f"{run['map_afresh']:.4f}",
                f"{run['seconds'] / run['seconds_afresh']:.2f}",
            ]


def updating_in_a_row() -> Rows:
    yield ["", "Fewest points kept in a release", "Lowest MAP", "MAP after the tenth", "Warnings"]
    for name, run in results("updating").items():
        if name.endswith(_IN_A_ROW):
            scores = [f"{run['least_kept']:.1%}", f"{run['least_map']:.4f}", f"{run['last_map']:.4f}"]
            yield [name.removesuffix(_IN_A_ROW), *scores, str(run["warnings"])]


TABLES = {"updating": updating, "updating_in_a_row": updating_in_a_row}
