"""The table of hierarchies with many parents, and of chains."""

from experiments.hierarchies.ontologies import DIMS, SHAPES
from experiments.shared.study import results
from experiments.tables.sources import Rows, percent


def ontologies() -> Rows:
    runs = results("ontologies")
    yield ["", "Nodes", "Links", "Dimensions", "Mean rank / MAP", "A parent is nearest", "Warns"]
    for shape, (_, sizes) in SHAPES.items():
        for size in sizes:
            for dim in DIMS:
                run = runs[f"{shape}/{size}/{dim}"]
                yield [
                    shape,
                    f"{size:,}",
                    f"{run['links']:,}",
                    str(dim),
                    f"{run['mean_rank']:.3f} / {percent(run['map'], 2)}",
                    f"{run['parent_nearest']:.1%}",
                    "yes" if run["warnings"] else "no",
                ]


TABLES = {"ontologies": ontologies}
