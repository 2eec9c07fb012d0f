"""``riemhbp link``."""

from typing import Annotated

from typer import Argument

import riemhbp as rh
from riemhbp._runtime.errors import check_count, given
from riemhbp.cli import _options as o
from riemhbp.cli._output import report_runs
from riemhbp.cli._plot import check_picture, draw_run
from riemhbp.cli._source import GRAPH_HELP, load_graph, recipe_for


def link(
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
    seeds: o.Seeds = 3,
    epochs: o.Epochs = None,
    device: o.Device = None,
    plot: o.Curves = None,
    data_root: o.DataRoot = None,
    as_json: o.Json = False,
) -> None:
    """Hide 15% of a graph's edges, train a link predictor on the rest, and print its test AUROC over seeds.

    Example: riemhbp link digits --seeds 1
    """
    check_count("--seeds", seeds)
    if plot:
        check_picture(plot)
    data = load_graph(graph, data_root)
    recipe = recipe_for(graph, data, backbone, "link", head, epochs=epochs, temperature=temperature)
    options = given(head=head, manifold=manifold, c=curvature, distance=distance, dim=dim)
    options |= given(kernel=kernel, kr_weight=kr_weight, learn_curvature=learn_curvature or None, device=device)
    runs = [rh.graph.predict_links(data, recipe=recipe, seed=seed, progress=True, **options) for seed in range(seeds)]
    report_runs(graph, runs, options, {"AUROC": "{auroc:.1%} ± {auroc_std:.1%}"}, as_json)
    if plot:
        draw_run(max(runs, key=lambda run: run.validation_auroc), data, plot)
