"""``riemhbp plot``."""

from pathlib import Path
from typing import Annotated

from typer import Option

import riemhbp as rh
from riemhbp._io.atomic import check_output
from riemhbp._runtime.errors import InputError, check_choice, given, refuse
from riemhbp.cli import _options
from riemhbp.cli._pictures import check_picture, draw_disk, is_page, save_figure


def plot(
    file: _options.EmbeddingFile,
    out: Annotated[Path, Option(help="A .png, .svg or .pdf picture, or an .html page to explore.", metavar="FILE")],
    kind: Annotated[str, Option(help="disk, or depth for the radius by depth.")] = "disk",
    center: Annotated[str | None, Option(help="The node to move to the middle.")] = None,
    projection: Annotated[str | None, Option(help="For over two dimensions: pca, or refit. [default: pca]")] = None,
    shrink: Annotated[float | None, Option(help="Multiplies every radius; 1 is true to scale. [default: fit]")] = None,
    labels: Annotated[int | None, Option(help="The most labels in a picture. [default: 40]")] = None,
) -> None:
    """Draw an embedding.

    Example: riemhbp plot mammals.npz --out mammals.html
    """
    check_choice("kind", kind, ("disk", "depth"))
    check_output(out, file)
    check_picture(out, or_page=kind == "disk")
    disk_options = given(center=center, projection=projection, shrink=shrink, labels=labels)
    if kind == "depth":
        refuse(disk_options, "they belong to the disk")
    if labels is not None and is_page(out):
        raise InputError("labels cannot be used here: the page chooses its labels as it moves.")

    embedding = rh.Embedding.load(file)
    if kind == "disk":
        draw_disk(embedding, out, **disk_options)
    else:
        save_figure(rh.plot.radius_by_depth(embedding), out)
    print(f"Wrote {out}")
