"""``riemhbp info``."""

from typing import TYPE_CHECKING

from riemhbp.cli import _options
from riemhbp.cli._output import print_json, print_table
from riemhbp.cli._source import load_source

if TYPE_CHECKING:
    from riemhbp.hierarchy import Hierarchy

_ROOTS_SHOWN = 5


def info(
    source: _options.Source,
    format: _options.Format = None,
    merge_names: _options.MergeNames = False,
    reverse: _options.Reverse = False,
    data_root: _options.DataRoot = None,
    as_json: _options.Json = False,
) -> None:
    """Say how a hierarchy is read, and count its nodes, edges, ancestor pairs and roots.

    Example: riemhbp info wordnet-verbs
    """
    from riemhbp.hierarchy._internal import structure

    tree, how = load_source(source, data_root, format, merge_names, reverse)
    counts = {
        "nodes": len(tree),
        "edges": len(tree.edges),
        "pairs": len(structure(tree).ancestors.nodes),
        "roots": len(tree.roots),
        "depth": int(tree.depth.max()),
    }
    if as_json:
        print_json({**counts, "root_names": tree.roots, "read_as": how})
        return
    rows = {name: f"{count:,}" for name, count in counts.items()}
    rows["roots"] += f": {_first_roots(tree)}"
    print_table({"read as": how, **rows})


def _first_roots(tree: "Hierarchy") -> str:
    labels = [label for label, depth in zip(tree.labels, tree.depth, strict=True) if depth == 0]
    if len(labels) > _ROOTS_SHOWN:
        labels = [*labels[:_ROOTS_SHOWN], "..."]
    return ", ".join(labels)
