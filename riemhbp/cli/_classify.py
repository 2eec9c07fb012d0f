"""``riemhbp classify``."""

import json
from dataclasses import asdict, replace
from typing import Annotated, Any

from typer import Argument, Option

import riemhbp as rh
from riemhbp._errors import check_count, given
from riemhbp._names import GRAPHS
from riemhbp.cli._options import Curvature, DataRoot, Json, Manifold
from riemhbp.cli._output import aligned


def classify(
    graph: Annotated[str, Argument(help=f"One of {', '.join(GRAPHS)}. The last needs no download.")],
    backbone: Annotated[str, Option(help="gcnii, gcn, gat, sage or transformer.")] = "gcnii",
    head: Annotated[str, Option(help="kr, bilinear, maclaurin, linear, or softmax for the plain baseline.")] = "kr",
    manifold: Manifold = None,
    curvature: Curvature = None,
    learn_curvature: Annotated[bool, Option("--learn-curvature", help="Train c too, from that start.")] = False,
    distance: Annotated[str | None, Option(help="geodesic or squared_lorentzian. [default: geodesic]")] = None,
    dim: Annotated[int | None, Option(help="The manifold's dimension. [default: 256; bilinear: no limit]")] = None,
    kernel: Annotated[str | None, Option(help="KR's kernel: polynomial or exponential. [default: polynomial]")] = None,
    kr_weight: Annotated[float | None, Option(help="The KR penalty's weight; 0 turns it off. [default: 1]")] = None,
    seeds: Annotated[int, Option(help="The number of runs, with seeds 0, 1, ...")] = 3,
    epochs: Annotated[int | None, Option(help="The most training steps. [default: the preset's]")] = None,
    data_root: DataRoot = None,
    as_json: Json = False,
) -> None:
    """Train a node classifier, and print its test accuracy and NMI over seeds.

    Example: riemhbp classify digits --manifold poincare --seeds 1
    """
    check_count("--seeds", seeds)
    recipe = replace(rh.datasets.preset(graph, backbone=backbone), **given(epochs=epochs))
    data = rh.datasets.load_graph(graph, data_root=data_root)
    options = given(head=head, manifold=manifold, c=curvature, distance=distance, dim=dim)
    options |= given(kernel=kernel, kr_weight=kr_weight, learn_curvature=learn_curvature or None)
    runs = [rh.graph.classify(data, recipe=recipe, seed=seed, progress=True, **options) for seed in range(seeds)]
    report = {"graph": graph, **rh.graph.summarize(runs), "options": options, "recipe": given(**asdict(recipe))}
    print(json.dumps(report) if as_json else _text(report))


def _text(report: dict[str, Any]) -> str:
    def settings(key: str) -> str:
        return ", ".join(f"{name} {value}" for name, value in report[key].items())

    count = len(report["runs"])
    rows = {
        "accuracy": f"{report['accuracy']:.1%} ± {report['accuracy_std']:.1%}",
        "NMI of k-means": f"{report['nmi']:.1%}",
        "NMI of predictions": f"{report['nmi_predicted']:.1%}",
        "mean radius": f"{report['radius']:.2f} at c = {report['c']:.3g}",
        "preset": settings("recipe"),
    }
    return f"{report['graph']}: {settings('options')}; test nodes, {count} seed{'s' * (count > 1)}\n{aligned(rows)}"
