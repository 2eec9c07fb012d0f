"""A training step and a layer of proxies, against stock torch-geometric and geoopt in the same run."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, normalize
from torch_geometric.data import Data
from torch_geometric.nn import GCN2Conv

import riemhbp as rh
from experiments.shared.graph_internals import class_count, full_batch_step, untrained_model
from experiments.shared.measure import in_new_process, median_seconds, peak_gigabytes
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt

TEMPERATURE = 0.1  # the default of ProxyClassifier


def stock_step(data: Data, recipe: rh.graph.Recipe) -> Callable[[], None]:
    """GCN2Conv with its adjacency cached, our KR head on the training rows, and geoopt's distance and optimiser."""
    inputs = normalize(data.x, p=1)
    labels = data.y[data.train_mask]
    manifold = geoopt.Lorentz()
    first = nn.Linear(inputs.shape[1], recipe.hidden)
    head = rh.nn.KRHead(recipe.hidden)
    layers = nn.ModuleList()
    for depth in range(1, recipe.layers + 1):
        layers.append(GCN2Conv(recipe.hidden, recipe.alpha, recipe.theta, depth, cached=True))
    proxies = geoopt.ManifoldParameter(rh.nn.Proxies(class_count(data), head.dim).weight.data, manifold=manifold)
    parameters = [*first.parameters(), *head.parameters(), *layers.parameters(), proxies]
    optimizer = geoopt.optim.RiemannianAdam(parameters, recipe.lr)

    def step() -> None:
        optimizer.zero_grad()
        initial = first(dropout(inputs, recipe.input_dropout)).relu()
        hidden = initial
        for layer in layers:
            hidden = layer(dropout(hidden, recipe.dropout), initial, data.edge_index).relu()
        features = dropout(hidden, recipe.dropout)[data.train_mask]
        distances = manifold.dist(head(features)[:, None], proxies[None])
        loss = cross_entropy(-distances / TEMPERATURE, labels) + head.penalty(features)
        loss.backward()
        optimizer.step()

    return step


def training_step(data_root: str | None, graph: str, layers: int, repeats: int) -> dict[str, Any]:
    data = rh.datasets.load_graph(graph, data_root=data_root)
    recipe = rh.graph.Recipe(layers=layers)
    model = untrained_model(data, recipe, "kr")
    times = median_seconds({"ours": full_batch_step(model, data), "stock": stock_step(data, recipe)}, repeats)
    return {"seconds": times, "speedup": times["stock"] / times["ours"]}


def random_points(count: int, dim: int) -> Tensor:
    """Points of the hyperboloid at a radius of about 1, which record their gradient."""
    tangents = torch.randn(count, dim) / math.sqrt(dim)
    return rh.Lorentz().from_tangent(tangents).requires_grad_()


def proxy_layer_cost(library: str, samples: int, proxies: int, dim: int) -> tuple[float, float]:
    """The seconds and the gigabytes that the logits and their gradients take, with ``"ours"`` or with ``"stock"``."""
    points = random_points(samples, dim)
    weight = random_points(proxies, dim)
    labels = torch.randint(proxies, (samples,))
    ours = rh.Lorentz()
    stock = geoopt.Lorentz()

    def step(rows: int) -> None:
        if library == "ours":
            distances = ours.pairwise(points[:rows], weight)
        else:
            distances = stock.dist(points[:rows, None], weight[None])
        loss = cross_entropy(-distances, labels[:rows])
        torch.autograd.grad(loss, (points, weight))

    step(rows=2)  # so that what a first call loads counts as the idle process
    idle = peak_gigabytes()
    times = median_seconds({"step": partial(step, samples)}, repeats=3)
    return times["step"], peak_gigabytes() - idle


def proxy_layer(samples: int, proxies: int, dim: int) -> dict[str, Any]:
    seconds = {}
    gigabytes = {}
    for library in ("ours", "stock"):
        seconds[library], gigabytes[library] = in_new_process(proxy_layer_cost, library, samples, proxies, dim)
    return {"seconds": seconds, "gigabytes": gigabytes, "speedup": seconds["stock"] / seconds["ours"]}


def main() -> None:
    study = Study("benchmark_classifier", __doc__)
    graph = "digits" if study.quick else "cora"
    layers = 2 if study.quick else 64
    study.run("training step", partial(training_step, study.data_root), graph=graph, layers=layers, repeats=20)
    study.run("proxy layer", proxy_layer, samples=8 if study.quick else 4096, proxies=1000, dim=256)


if __name__ == "__main__":
    main()
