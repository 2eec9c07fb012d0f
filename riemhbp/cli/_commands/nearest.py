"""``riemhbp nearest``."""

from typing import Annotated

from typer import Argument, Option

import riemhbp as rh
from riemhbp.cli import _options
from riemhbp.cli._output import print_json


def nearest(
    file: _options.EmbeddingFile,
    names: Annotated[list[str], Argument(help="A name or label. With several, their centroid is the query.")],
    k: Annotated[int, Option("--k", "-k", help="How many to list.")] = 5,
    as_json: _options.Json = False,
) -> None:
    """List the nodes nearest to one, or to the centroid of several.

    Example: riemhbp nearest mammals.npz lion.n.01 tiger.n.02
    """
    from riemhbp.embedding._internal import lookup_of

    embedding = rh.Embedding.load(file)
    position_of = lookup_of(embedding)
    neighbours = []
    for name, distance in embedding.nearest(names, k):
        neighbours.append((name, embedding.labels[position_of(name)], distance))

    if as_json:
        entries = [{"name": name, "label": label, "distance": distance} for name, label, distance in neighbours]
        print_json({"nearest": entries})
        return
    for name, label, distance in neighbours:
        if name == label:
            print(f"{distance:7.3f}  {label}")
        else:
            print(f"{distance:7.3f}  {label}  ({name})")
