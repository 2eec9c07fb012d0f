"""``riemhbp embed``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import riemhbp as rh
from riemhbp._io.atomic import check_outputs
from riemhbp._runtime.errors import given, refuse
from riemhbp.cli import _options as o
from riemhbp.cli._plot import check_picture, draw_disk
from riemhbp.cli._source import SOURCE_HELP, load_source


def embed(
    source: Annotated[str, Argument(help=SOURCE_HELP)],
    out: Annotated[Path, Option(help="The embedding to write, an npz file.", metavar="FILE")],
    dim: Annotated[int, Option(help="The manifold's dimension.")] = 10,
    manifold: o.Manifold = None,
    curvature: o.Curvature = None,
    method: Annotated[str, Option(help="fast, or paper for Law et al.'s sampled softmax.")] = "fast",
    epochs: Annotated[int | None, Option(help="[default: 400; paper: 300]")] = None,
    distance: Annotated[str, Option(help="squared_lorentzian or, for paper, geodesic.")] = "squared_lorentzian",
    optimizer: Annotated[str | None, Option(help="For paper: sgd or radam. [default: sgd]")] = None,
    lr: Annotated[float | None, Option(help="For paper: the rate. [default: by optimiser and distance]")] = None,
    batch_size: Annotated[int | None, Option(help="For paper: pairs in a step. [default: 256]")] = None,
    negatives: Annotated[int | None, Option(help="For paper: non-ancestors for each pair. [default: 50]")] = None,
    order_weight: Annotated[float | None, Option(help="For paper: the norm-order hinge's weight. [default: 0]")] = None,
    device: Annotated[str | None, Option(help="For paper: cpu, cuda, or one such as cuda:1. [default: cpu]")] = None,
    checkpoint: Annotated[
        Path | None, Option(help="For paper: save the run here now and then.", metavar="FILE")
    ] = None,
    resume: o.Resume = False,
    seed: Annotated[int, Option(help="With --threads, it fixes the result.")] = 0,
    threads: o.Threads = None,
    plot: Annotated[
        Path | None, Option(help="Also draw the disk, as .png, .svg, .pdf or .html.", metavar="FILE")
    ] = None,
    format: o.Format = None,
    merge_names: o.MergeNames = False,
    reverse: o.Reverse = False,
    data_root: o.DataRoot = None,
) -> None:
    """Embed a hierarchy, and save the points.

    Example: riemhbp embed wordnet-mammals --out mammals.npz
    """
    check_outputs([out, plot, checkpoint], source)
    if plot:
        refuse(["--plot"] * (manifold == "euclidean"), "the disk shows hyperbolic space")
        check_picture(plot, page=True)
    tree = load_source(source, data_root, format, merge_names, reverse)[0]
    options = given(manifold=manifold, c=curvature, epochs=epochs, distance=distance, optimizer=optimizer, lr=lr)
    options |= given(batch_size=batch_size, negatives=negatives, order_weight=order_weight, threads=threads)
    options |= given(device=device, checkpoint=checkpoint, resume=resume)
    embedding = rh.embed(tree, dim=dim, method=method, seed=seed, progress=True, **options)
    embedding.save(out)
    print(f"Saved {len(embedding):,} points of {dim} dimensions on {embedding.manifold} to {out}")
    if plot:
        draw_disk(embedding, plot)
