"""``riemhbp nearest``."""

import json
from typing import Annotated

from typer import Argument, Option

import riemhbp as rh
from riemhbp.cli import _options as o


def nearest(
    file: o.EmbeddingFile,
    names: Annotated[list[str], Argument(help="A name or label. With several, their centroid is the query.")],
    k: Annotated[int, Option("--k", "-k", help="How many to list.")] = 5,
    as_json: o.Json = False,
) -> None:
    """List the nodes nearest to one, or to the centroid of several.

    Example: riemhbp nearest mammals.npz lion.n.01 tiger.n.02
    """
    embedding = rh.Embedding.load(file)
    found = [(name, embedding.labels[embedding._positions[name]], far) for name, far in embedding.nearest(names, k)]
    if as_json:
        print(json.dumps({"nearest": [{"name": name, "label": label, "distance": far} for name, label, far in found]}))
    else:
        print("\n".join(f"{far:7.3f}  {label}" + f"  ({name})" * (name != label) for name, label, far in found))
