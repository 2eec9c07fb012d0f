"""Sampled training on generated graphs, and a step with many classes, each beside a plain linear layer."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import riemhbp as rh
from experiments.shared.measure import alone, median_seconds, peak_gigabytes, seconds
from experiments.shared.study import Study
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp.graph._nodes._classify import _classifier
from riemhbp.graph._nodes._objective import MiniBatches
from riemhbp.graph._training import optimizer_for, train_step

ARXIV_NODES, _EDGES_PER_NODE, _TRAINING_SHARE, _FEATURES, _CLASSES = 169_343, 6.91, 0.537, 128, 40


def generated(nodes: int) -> Data:
    """Each node cites random others, the earlier ones far more often, so that degrees have a heavy tail."""
    torch.manual_seed(0)
    count = round(_EDGES_PER_NODE * nodes)
    edges = torch.stack([torch.randint(nodes, (count,)), (nodes * torch.rand(count).double().square()).long()])
    edges, y = to_undirected(torch.randperm(nodes)[edges], num_nodes=nodes), torch.randint(_CLASSES, (nodes,))
    return Data(x=torch.randn(nodes, _FEATURES), edge_index=edges, y=y)


def _trainer(data: Data, preset: str, head: str) -> tuple[MiniBatches, Callable[..., float], list[int]]:
    """The objective, a training step, and a list that collects the size of each sample."""
    recipe, sizes = rh.datasets.preset(preset), []
    model = rh.graph.NodeClassifier(data.x, recipe, _classifier(recipe.hidden, _CLASSES, head, {}))
    model.preparation.register_forward_hook(lambda module, inputs, output: sizes.append(len(output)))
    objective = MiniBatches(model, data, torch.arange(int(_TRAINING_SHARE * len(data.x))), data.y, 0, ProcessGroup())
    return objective, partial(train_step, model, optimizer_for(model)), sizes


def _epoch(nodes: int, preset: str, heads: list[str], steps: int | None) -> dict[str, Any]:
    """The heads take turns, step by step. With ``steps``, only so many are run, and the epoch's time is scaled up."""
    data, spent = generated(nodes), Counter[str]()
    trainers = {head: _trainer(data, preset, head) for head in heads}
    for objective, step, sizes in trainers.values():
        step(next(iter(objective.losses(0))))
        sizes.clear()
    rounds = list(zip(*(objective.losses(1) for objective, _, _ in trainers.values()), strict=True))
    for losses in (timed := rounds[:steps]):
        for (head, (_, step, _)), loss in zip(trainers.items(), losses, strict=True):
            spent[head] += seconds(partial(step, loss))
    objective, _, sizes = trainers[heads[0]]
    found = {"nodes": nodes, "edges": data.num_edges // 2, "sampled_nodes": sum(sizes) / len(timed)}
    found |= {"microseconds_per_sampled_node": 1e6 * spent[heads[0]] / sum(sizes)}
    found |= {"epoch_seconds": {head: total * len(rounds) / len(timed) for head, total in spent.items()}}
    objective.model.eval()
    start = time.perf_counter()
    objective.features(torch.arange(nodes))
    return {**found, "inference_seconds": time.perf_counter() - start, "peak_gigabytes": peak_gigabytes()}


def sampled(nodes: int, steps: int) -> dict[str, Any]:
    small = alone(_epoch, nodes, "ogbn-arxiv", ["kr", "softmax"], None)
    large, gat = (
        alone(_epoch, 10 * nodes, "ogbn-arxiv", ["kr"], steps),
        alone(_epoch, nodes, "ogbn-products", ["kr"], steps),
    )
    cost = "microseconds_per_sampled_node"
    ratios = {"kr_to_linear": small["epoch_seconds"]["kr"] / small["epoch_seconds"]["softmax"]}
    return {**ratios, "large_to_small": large[cost] / small[cost], "small": small, "large": large, "gat": gat}


def _step_of(layer: str, classes: int) -> Callable[[], None]:
    x, labels = torch.randn(1024, _FEATURES), torch.randint(classes, (1024,))
    if layer == "linear":
        linear = nn.Linear(_FEATURES, classes)
        return partial(
            _step, torch.optim.Adam(linear.parameters()), lambda: nn.functional.cross_entropy(linear(x), labels)
        )
    model = rh.nn.ProxyClassifier(_FEATURES, classes, dim=_FEATURES, manifold=layer)
    return partial(_step, rh.nn.make_optimizer(model), partial(model.loss, x, labels))


def _step(optimizer: torch.optim.Optimizer, loss_of: Callable[[], Tensor]) -> None:
    optimizer.zero_grad()
    loss_of().backward()
    optimizer.step()


def _memory(layer: str, classes: int) -> float:
    idle, step = peak_gigabytes(), _step_of(layer, classes)
    step()
    step()
    return peak_gigabytes() - idle


def many_classes(classes: int, layers: list[str], repeats: int) -> dict[str, Any]:
    times = median_seconds({layer: _step_of(layer, classes) for layer in layers}, repeats)
    return {layer: {"seconds": times[layer], "gigabytes": alone(_memory, layer, classes)} for layer in layers}


def main() -> None:
    study = Study("benchmark_scale", __doc__)
    nodes, classes, repeats = (100, 2048, 1) if study.quick else (ARXIV_NODES, 100_000, 5)
    study.run("sampled", sampled, nodes=nodes, steps=30)
    study.run("many classes", many_classes, classes=classes, layers=["linear", "lorentz", "poincare"], repeats=repeats)


if __name__ == "__main__":
    main()
