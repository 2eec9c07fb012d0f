"""``riemhbp classify``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import riemhbp as rh
from riemhbp._io.atomic import check_outputs
from riemhbp._runtime.errors import InputError, check_count, given, refuse
from riemhbp.cli import _options as o
from riemhbp.cli._output import report_runs
from riemhbp.cli._plot import check_picture, draw_run
from riemhbp.cli._predict import write_predictions
from riemhbp.cli._source import GRAPH_HELP, graph_files, load_graph, load_source, recipe_for

_ROWS = {
    "accuracy": "{accuracy:.1%} ± {accuracy_std:.1%}",
    "NMI of k-means": "{nmi:.1%}",
    "NMI of predictions": "{nmi_predicted:.1%}",
}


def classify(
    graph: Annotated[str, Argument(help=GRAPH_HELP)],
    backbone: o.Backbone = None,
    head: o.Head = "kr",
    manifold: o.Manifold = None,
    curvature: o.Curvature = None,
    learn_curvature: o.LearnCurvature = False,
    distance: o.Distance = None,
    dim: o.Dim = None,
    kernel: o.Kernel = None,
    kr_weight: o.KrWeight = None,
    temperature: o.Temperature = None,
    hierarchy: Annotated[
        str | None, Option(help="A taxonomy of the labels: a file or a name.", metavar="SOURCE")
    ] = None,
    hierarchy_weight: Annotated[
        float | None, Option(help="How firmly the proxies are held to it. [default: 0.3]")
    ] = None,
    seeds: o.Seeds = 3,
    epochs: o.Epochs = None,
    batch_size: Annotated[
        int | None, Option(help="Train on batches of nodes, with sampled neighbours. [default: the preset's, or all]")
    ] = None,
    neighbours: Annotated[
        str | None, Option(help="To sample for each layer, as in 15,10,5; -1 is all. [default: the preset's, or 10]")
    ] = None,
    device: o.Device = None,
    checkpoint: Annotated[
        Path | None,
        Option(help="Save the run here now and then. Seed 1 uses NAME-1.SUFFIX, and so on.", metavar="FILE"),
    ] = None,
    resume: o.Resume = False,
    save: Annotated[
        Path | None, Option(help="Save the model with the best validation accuracy.", metavar="FILE")
    ] = None,
    predictions: Annotated[Path | None, Option(help="Write that model's labels as CSV.", metavar="FILE")] = None,
    raw: o.Raw = False,
    plot: o.Curves = None,
    data_root: o.DataRoot = None,
    as_json: o.Json = False,
) -> None:
    """Train a node classifier, and print its test accuracy and NMI over seeds.

    Example: riemhbp classify digits --manifold poincare --seeds 1
    """
    from riemhbp._runtime.distributed import launched

    check_count("--seeds", seeds)
    refuse(["--raw"] * (raw and not predictions), "it belongs to --predictions")
    files = [checkpoint.with_stem(f"{checkpoint.stem}-{n}") if checkpoint and n else checkpoint for n in range(seeds)]
    options = given(head=head, manifold=manifold, c=curvature, distance=distance, dim=dim)
    options |= given(kernel=kernel, kr_weight=kr_weight, learn_curvature=learn_curvature or None)
    options |= given(hierarchy_weight=hierarchy_weight)
    with launched(device or "cpu") as (group, device):
        if not group.rank:
            check_outputs([save, predictions, plot, *files], *graph_files(graph), *filter(None, [hierarchy]))
        if plot and not group.rank:
            check_picture(plot)
        data = load_graph(graph, data_root)
        sampling = {"batch_size": batch_size, "neighbours": _numbers(neighbours)}
        recipe = recipe_for(graph, data, backbone, "classify", head, epochs=epochs, temperature=temperature, **sampling)
        tree = None if hierarchy is None else load_source(hierarchy, data_root, None, False, False)[0]
        setup: dict[str, Any] = {"device": device, "distributed": group.size > 1, "resume": resume, "progress": True}
        runs = [
            rh.graph.classify(data, recipe=recipe, hierarchy=tree, seed=seed, checkpoint=file, **setup, **options)
            for seed, file in enumerate(files)
        ]
    if group.rank:
        return
    rows = _ROWS | ({"mean radius": "{radius:.2f} at c = {c:.3g}"} if runs[0].c else {})
    rows |= {"mean tree distance": "{tree_distance:.3f}"} if tree else {}
    report_runs(graph, runs, options | given(hierarchy=hierarchy), rows, as_json)
    best = max(runs, key=lambda run: run.validation_accuracy)
    if save:
        best.model.save(save)
    if predictions:
        write_predictions(best.model, data, predictions, raw)
    if plot:
        draw_run(best, data, plot)


def _numbers(text: str | None) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(
            f"--neighbours takes whole numbers with commas between, as in 15,10,5; got {text!r}."
        ) from error
