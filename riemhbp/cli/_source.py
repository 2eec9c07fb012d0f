"""SOURCE and GRAPH: a user's files, or a name."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import riemhbp as rh
from riemhbp._errors import InputError, given, suggestion
from riemhbp._names import GRAPHS, HIERARCHIES

if TYPE_CHECKING:
    from riemhbp.hierarchy import Hierarchy

GRAPH_HELP = f"One of {', '.join(GRAPHS)}. The last needs no download."
SOURCE_HELP = f"A file of child,parent rows, or one of {', '.join(HIERARCHIES)}."


def load_source(source: str, data_root: Path | None) -> "Hierarchy":
    """A file comes before a name."""
    if Path(source).exists() and not Path(source).is_dir():
        return rh.read_hierarchy(source)
    if source.lower() in HIERARCHIES:
        return rh.datasets.load_hierarchy(source, data_root=data_root)
    raise InputError(
        f"{source!r} is neither a file nor one of {', '.join(HIERARCHIES)}.{suggestion(source, HIERARCHIES)}"
    )


def load_graph(graph: str, data_root: Path | None, backbone: str, task: str, epochs: int | None) -> tuple[Any, Any]:
    """The graph and its recipe."""
    recipe = replace(rh.datasets.preset(graph, backbone=backbone, task=task), **given(epochs=epochs))
    return rh.datasets.load_graph(graph, data_root=data_root), recipe
