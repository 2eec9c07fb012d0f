"""SOURCE and GRAPH: a user's files, or a name. A file or folder comes before a name."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import riemhbp as rh
from riemhbp._parts import GRAPHS, HIERARCHIES
from riemhbp._runtime.errors import InputError, given, refuse, suggestion

GRAPH_HELP = f"A folder with nodes.csv and edges.csv, or one of {', '.join(GRAPHS)}. The last needs no download."
SOURCE_HELP = f"A hierarchy's file, or one of {', '.join(HIERARCHIES)}."


def load_source(
    source: str, data_root: Path | None, format: str | None, merge_names: bool, reverse: bool
) -> tuple[Any, str]:
    """The hierarchy, and how it was read."""
    from riemhbp.hierarchy._internal import read_described

    if Path(source).exists() and not Path(source).is_dir():
        return read_described(source, format, merge_names, reverse)
    _check_name("hierarchy", source, "file", HIERARCHIES)
    refuse(given(format=format, merge_names=merge_names or None, reverse=reverse or None), f"{source} is no file")
    return rh.datasets.load_hierarchy(source, data_root=data_root), "a named hierarchy"


def graph_files(graph: str) -> list[Path]:
    """The tables in a graph's folder, or none for a name."""
    files = Path(graph).iterdir() if Path(graph).is_dir() else ()
    return [file for file in files if file.name.lower() in ("nodes.csv", "edges.csv")]


def load_graph(graph: str, data_root: Path | None) -> Any:
    if graph_files(graph):
        return rh.graph.read_graph(graph)
    _check_name("graph", graph, "folder with nodes.csv and edges.csv", GRAPHS)
    return rh.datasets.load_graph(graph, data_root=data_root)


def recipe_for(graph: str, data: Any, backbone: str | None, task: str, head: str, **changes: Any) -> Any:
    if head == "softmax" and changes.get("temperature") is not None:
        refuse(["--temperature"], "the softmax baseline has no distances to divide")
    if graph_files(graph):
        recipe = rh.graph.Recipe.generic(data, backbone=backbone, task=task)
    else:
        recipe = rh.datasets.preset(graph, backbone=backbone, task=task, head=head)
    if changes.get("batch_size") is not None:  # that loss needs the whole graph
        recipe = replace(recipe, consistency=None)
    return replace(recipe, **given(**changes))


def _check_name(what: str, name: str, place: str, names: Collection[str]) -> None:
    if name.lower() not in names:
        raise InputError(
            f"Unknown {what} {name!r}: it is no {place}, nor one of {', '.join(names)}.{suggestion(name, names)}"
        )
