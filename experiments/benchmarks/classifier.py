"""A training step and a layer of proxies, against stock torch-geometric and geoopt in the same run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import GCN2Conv

import riemhbp as rh
from experiments.shared.measure import alone, median_seconds, peak_gigabytes
from experiments.shared.study import Study
from riemhbp._runtime.quiet_geoopt import geoopt
from riemhbp.graph._nodes._objective import FullBatch
from riemhbp.graph._training import optimizer_for, train_step


def stock_step(data: Data, recipe: rh.graph.Recipe, classes: int) -> Callable[[], None]:
    """GCN2Conv with its adjacency cached, our KR head on the training rows, and geoopt's distance and optimiser."""
    x, space = nn.functional.normalize(data.x, p=1), geoopt.Lorentz()
    first, head = nn.Linear(x.shape[1], recipe.hidden), rh.nn.KRHead(recipe.hidden)
    layers = [GCN2Conv(recipe.hidden, recipe.alpha, recipe.theta, i + 1, cached=True) for i in range(recipe.layers)]
    proxies = geoopt.ManifoldParameter(rh.nn.Proxies(classes, head.dim).weight.data, manifold=space)
    optimizer = geoopt.optim.RiemannianAdam([*nn.ModuleList([first, head, *layers]).parameters(), proxies], recipe.lr)

    def step() -> None:
        optimizer.zero_grad()
        hidden = start = first(nn.functional.dropout(x, recipe.input_dropout)).relu()
        for layer in layers:
            hidden = layer(nn.functional.dropout(hidden, recipe.dropout), start, data.edge_index).relu()
        features = nn.functional.dropout(hidden, recipe.dropout)[data.train_mask]
        logits = space.dist(head(features)[:, None], proxies[None]) / -0.1
        (nn.functional.cross_entropy(logits, data.y[data.train_mask]) + head.penalty(features)).backward()
        optimizer.step()

    return step


def training_step(data_root: str | None, graph: str, layers: int, repeats: int) -> dict[str, Any]:
    data, recipe = rh.datasets.load_graph(graph, data_root=data_root), rh.graph.Recipe(layers=layers)
    classes = int(data.y.max()) + 1
    model = rh.graph.NodeClassifier(data.x, recipe, rh.nn.ProxyClassifier(recipe.hidden, classes))
    (loss,) = FullBatch(model, data, data.train_mask.nonzero()[:, 0], data.y).losses(1)
    ours = partial(train_step, model, optimizer_for(model), loss)
    times = median_seconds({"ours": ours, "stock": stock_step(data, recipe, classes)}, repeats)
    return {"seconds": times, "speedup": times["stock"] / times["ours"]}


def _proxy_layer(stock: bool, samples: int, proxies: int, dim: int) -> tuple[float, float]:
    x, w = (rh.Lorentz().from_tangent(torch.randn(n, dim) / dim**0.5).requires_grad_() for n in (samples, proxies))
    labels, theirs, ours = torch.randint(proxies, (samples,)), geoopt.Lorentz(), rh.Lorentz()

    def step(rows: int = samples) -> tuple[Tensor, ...]:
        distances = theirs.dist(x[:rows, None], w[None]) if stock else ours.pairwise(x[:rows], w)
        return torch.autograd.grad(nn.functional.cross_entropy(-distances, labels[:rows]), (x, w))

    step(2)
    idle = peak_gigabytes()
    return median_seconds({"step": step}, 3)["step"], peak_gigabytes() - idle


def proxy_layer(samples: int, proxies: int, dim: int) -> dict[str, Any]:
    ours, stock = (alone(_proxy_layer, stock, samples, proxies, dim) for stock in (False, True))
    return {
        "seconds": {"ours": ours[0], "stock": stock[0]},
        "gigabytes": {"ours": ours[1], "stock": stock[1]},
        "speedup": stock[0] / ours[0],
    }


def main() -> None:
    study = Study("benchmark_classifier", __doc__)
    graph, layers, samples = ("digits", 2, 8) if study.quick else ("cora", 64, 4096)
    study.run("training step", partial(training_step, study.data_root), graph=graph, layers=layers, repeats=20)
    study.run("proxy layer", proxy_layer, samples=samples, proxies=1000, dim=256)


if __name__ == "__main__":
    main()
