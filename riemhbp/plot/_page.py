"""The disk as one HTML page."""

import json
import os
from importlib import resources

from riemhbp._io.atomic import replacing
from riemhbp._runtime.errors import InputError
from riemhbp.embedding import Embedding
from riemhbp.plot._layout import COLOURS, GREY, lay_out

_MOST_NODES = 200_000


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
    if len(embedding) > _MOST_NODES:
        raise InputError(f"A page holds up to {_MOST_NODES:,} nodes, and this embedding has {len(embedding):,}.")
    middle = None if center is None else embedding._position(center)
    layout = lay_out(embedding, projection, shrink, browsing=True)
    data = {"names": embedding.names, "labels": embedding.labels, "edges": embedding.edges.tolist(), "center": middle}
    data |= {"x": layout.z.real.tolist(), "y": layout.z.imag.tolist(), "size": layout.size.tolist()}
    data |= {"branch": (layout.branch + 1).tolist(), "colours": [GREY, *COLOURS], "caption": layout.caption}
    files = resources.files(__package__)
    html = (
        files.joinpath("page.html")
        .read_text("utf-8")
        .replace("/*script*/", files.joinpath("page.js").read_text("utf-8"))
    )
    with replacing(path) as stream:  # without a `<`, no name can end the element that holds it
        stream.write(html.replace("/*data*/", json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")).encode())
