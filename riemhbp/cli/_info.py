"""``riemhbp info``."""

import json
from typing import Annotated

from typer import Argument

from riemhbp.cli import _options as o
from riemhbp.cli._output import aligned
from riemhbp.cli._source import SOURCE_HELP, load_source

_ROOTS_SHOWN = 5


def info(
    source: Annotated[str, Argument(help=SOURCE_HELP)],
    format: o.Format = None,
    merge_names: o.MergeNames = False,
    reverse: o.Reverse = False,
    data_root: o.DataRoot = None,
    as_json: o.Json = False,
) -> None:
    """Say how a hierarchy is read, and count its nodes, edges, ancestor pairs and roots.

    Example: riemhbp info wordnet-verbs
    """
    tree, how = load_source(source, data_root, format, merge_names, reverse)
    counts = {"nodes": len(tree), "edges": len(tree.edges), "pairs": len(tree.closure()), "roots": len(tree.roots)}
    counts["depth"] = int(tree.depth.max())
    rows = {name: f"{count:,}" for name, count in counts.items()}
    roots = [label for label, depth in zip(tree.labels, tree.depth, strict=True) if not depth]
    rows["roots"] += f": {', '.join(roots[:_ROOTS_SHOWN])}{', ...' * (len(roots) > _ROOTS_SHOWN)}"
    print(
        json.dumps({**counts, "root_names": tree.roots, "read_as": how})
        if as_json
        else aligned({"read as": how, **rows})
    )
