"""The disk as one HTML page."""

import json
import os
from importlib import resources
from typing import Any

from riemhbp._io.atomic import replacing
from riemhbp._runtime.errors import InputError
from riemhbp.embedding import Embedding
from riemhbp.embedding._internal import lookup_of
from riemhbp.plot._layout import COLOURS, GREY, lay_out

_MOST_NODES = 200_000  # the page moves every node on each frame of a drag


def page(
    embedding: Embedding,
    path: str | os.PathLike[str],
    *,
    center: str | None = None,
    projection: str = "pca",
    shrink: float | None = None,
) -> None:
    """Write a page with search, hover and drag-to-recentre, for up to 200,000 nodes. It loads nothing else.

    The options are ``disk``'s.
    """
    check_page_size(len(embedding))
    center_node = None if center is None else lookup_of(embedding)(center)
    layout = lay_out(embedding, projection, shrink, browsing=True)
    data = {
        "names": embedding.names,
        "labels": embedding.labels,
        "edges": embedding.edges.tolist(),
        "center": center_node,
        "x": layout.z.real.tolist(),
        "y": layout.z.imag.tolist(),
        "size": layout.size.tolist(),
        "branch": (layout.branch + 1).tolist(),  # so that -1, for no branch, picks the grey
        "colours": [GREY, *COLOURS],
        "caption": layout.caption,
    }
    with replacing(path) as stream:
        stream.write(_html(data).encode())


def check_page_size(node_count: int) -> None:
    """Require that a page can hold this many nodes. A command asks before it trains."""
    if node_count > _MOST_NODES:
        raise InputError(f"A page holds up to {_MOST_NODES:,} nodes, and this embedding has {node_count:,}.")


def _html(data: dict[str, Any]) -> str:
    files = resources.files(__package__)
    template = files.joinpath("page.html").read_text("utf-8")
    script = files.joinpath("page.js").read_text("utf-8")
    # Without a `<`, no name can end the element that holds it.
    safe_json = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    # The data goes in last, so that no name is taken for a placeholder.
    return template.replace("/*script*/", script).replace("/*data*/", safe_json)
