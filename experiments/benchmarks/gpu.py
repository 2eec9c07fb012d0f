"""The benchmarks of the layers and the classifier on a CUDA device, each beside its peer in the same run."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize
from torch_geometric.data import Data
from torch_geometric.nn import GCNConv

import riemhbp as rh
from experiments.benchmarks import classifier, convolution, layers, scale
from experiments.shared.graph_internals import full_batch_step, untrained_model
from experiments.shared.graphs import load_graph
from experiments.shared.measure import median_seconds
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt

RESULTS_FILE = "benchmark_gpu"
Steps = dict[str, Callable[[], object]]  # under the names "ours" and "peer"


def training_step(data: Data, depth: int) -> Steps:
    recipe = rh.graph.Recipe(layers=depth)
    model = untrained_model(data, recipe, "kr")
    return {"ours": full_batch_step(model, data), "peer": classifier.stock_step(data, recipe)}


def proxy_layer(samples: int, proxies: int, dim: int) -> Steps:
    points = classifier.random_points(samples, dim)
    weight = classifier.random_points(proxies, dim)
    labels = torch.randint(proxies, (samples,))
    stock = geoopt.Lorentz()

    def step(distances_of: Callable[[Tensor, Tensor], Tensor]) -> None:
        loss = cross_entropy(-distances_of(points, weight), labels)
        torch.autograd.grad(loss, (points, weight))

    return {
        "ours": partial(step, rh.Lorentz().pairwise),
        "peer": partial(step, lambda x, y: stock.dist(x[:, None], y[None])),
    }


def many_classes(classes: int) -> Steps:
    return {
        "ours": scale.step_with_many_classes("lorentz", classes),
        "peer": scale.step_with_many_classes("linear", classes),
    }


def linear_layer(rows: int, dim: int) -> Steps:
    tangents = torch.randn(rows, dim) / math.sqrt(dim)
    flat = nn.Linear(dim, dim)
    return {"ours": layers.ours("lorentz", tangents), "peer": layers.both_passes(flat, tangents, flat.parameters())}


def graph_convolution(data: Data, dim: int) -> Steps:
    features = normalize(torch.randn(len(data.x), dim))
    layer = rh.graph.HyperbolicConv(dim, dim)
    return {
        "ours": convolution.step(layer, layer.manifold.from_tangent(features), data.edge_index, is_first_layer=False),
        "peer": convolution.step(GCNConv(dim, dim), features, data.edge_index, is_first_layer=False),
    }


def timed(device: str, build: Callable[..., Steps], repeats: int, **sizes: Any) -> dict[str, Any]:
    """The median seconds of each step, until the device has finished its work."""

    def to_the_end(step: Callable[[], object]) -> None:
        step()
        torch.get_device_module(device).synchronize()

    with torch.device(device):
        steps = build(**sizes)
    return median_seconds({name: partial(to_the_end, step) for name, step in steps.items()}, repeats)


def main() -> None:
    study = Study(RESULTS_FILE, __doc__)
    study.device = "cpu" if study.quick else "cuda"

    def record(name: str, build: Callable[..., Steps], **sizes: int) -> None:
        if study.quick:
            sizes = dict.fromkeys(sizes, 4)
        study.run(name, partial(timed, study.device, build), repeats=1 if study.quick else 30, **sizes)

    def on_graph(build: Callable[..., Steps], graph: str, **sizes: int) -> Steps:
        with torch.device("cpu"):
            data = load_graph(study, graph).clone()
        return build(data.to(study.device), **sizes)

    record("training step", partial(on_graph, training_step, "cora"), depth=64)
    record("proxy layer", proxy_layer, samples=4096, proxies=1000, dim=256)
    record("many classes", many_classes, classes=100_000)
    record("linear layer", linear_layer, rows=4096, dim=256)
    record("convolution", partial(on_graph, graph_convolution, "pubmed"), dim=64)


if __name__ == "__main__":
    main()
