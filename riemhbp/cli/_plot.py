"""``riemhbp plot``, and the ``--plot`` of other commands."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import riemhbp as rh
from riemhbp._io.atomic import check_output, replacing
from riemhbp._runtime.errors import InputError, check_choice, given, refuse
from riemhbp._runtime.extras import needs
from riemhbp.cli import _options as o

_MOST_DOTS = 20_000
_PICTURES = (".png", ".svg", ".pdf")


def plot(
    file: o.EmbeddingFile,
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
    check_picture(out, file, page=kind == "disk")
    embedding, options = (
        rh.Embedding.load(file),
        given(center=center, projection=projection, shrink=shrink, labels=labels),
    )
    if kind == "disk":
        draw_disk(embedding, out, **options)
    else:
        refuse(options, "they belong to the disk")
        save(rh.plot.radius_by_depth(embedding), out)
    print(f"Wrote {out}")


def check_picture(out: Path, *inputs: str | Path, page: bool = False) -> None:
    """Before long work: the picture can be drawn and written."""
    check_output(out, *inputs)
    if out.suffix.lower() not in (suffixes := _PICTURES + (".html",) * page):
        raise InputError(f"Cannot write {out}: its suffix must be one of {', '.join(suffixes)}.")
    if out.suffix.lower() in _PICTURES:
        with needs("plot"):
            import matplotlib  # noqa: F401


def draw_disk(embedding: Any, out: Path, **options: Any) -> None:
    if out.suffix.lower() == ".html":
        refuse(options.keys() & {"labels"}, "the page chooses its labels as it moves")
        rh.plot.page(embedding, out, **options)
    else:
        save(rh.plot.disk(embedding, **options), out)


def draw_run(run: Any, data: Any, out: Path) -> None:
    """The training curves and, beside them, any hyperbolic classifier's labelled nodes."""
    from matplotlib.figure import Figure

    proxies = getattr(getattr(run.model, "classifier", None), "proxies", None)
    if proxies is None or proxies.manifold.c == 0:
        save(rh.plot.training(run.history), out)
        return
    left, right = Figure((13, 6.5), layout="constrained").subplots(1, 2)
    model, shown = run.model, ((data.y >= 0) & (data.y < proxies.num_classes)).nonzero()[:, 0]
    shown = shown[:: 1 + len(shown) // _MOST_DOTS]
    points = model.classifier.head(model._features(data)[shown].to(proxies.weight.device))
    rh.plot.samples(points, data.y[shown], proxies, class_names=model.class_names, ax=left)
    save(rh.plot.training(run.history, ax=right), out)


def save(figure: Any, out: Path) -> None:
    with replacing(out) as stream:
        figure.savefig(stream, format=out.suffix[1:].lower(), dpi=130)
