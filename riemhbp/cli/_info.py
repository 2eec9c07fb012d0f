"""``riemhbp info``."""

import json
from typing import Annotated

from typer import Argument

from riemhbp.cli._options import DataRoot, Json
from riemhbp.cli._output import aligned
from riemhbp.cli._source import SOURCE_HELP, load_source

_ROOTS_SHOWN = 5


def info(source: Annotated[str, Argument(help=SOURCE_HELP)], data_root: DataRoot = None, as_json: Json = False) -> None:
    """Count a hierarchy's linked nodes, direct edges, (node, ancestor) pairs and roots.

    Example: riemhbp info wordnet-verbs
    """
    tree = load_source(source, data_root)
    counts = {"nodes": len(tree), "edges": len(tree.edges), "pairs": len(tree.closure()), "roots": len(tree.roots)}
    counts["depth"] = int(tree.depth.max())
    rows = {name: f"{count:,}" for name, count in counts.items()}
    rows["roots"] += f": {', '.join(tree.roots[:_ROOTS_SHOWN])}{', ...' * (len(tree.roots) > _ROOTS_SHOWN)}"
    print(json.dumps({**counts, "root_names": tree.roots}) if as_json else aligned(rows))
