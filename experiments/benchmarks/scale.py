"""Sampled training on generated graphs, and a step with many classes, each beside a plain linear layer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

import riemhbp as rh
from experiments.shared.graph_internals import untrained_model
from experiments.shared.measure import in_new_process, median_seconds, peak_gigabytes, seconds
from experiments.shared.study import Study
from riemhbp._runtime.distributed import ProcessGroup
from riemhbp.graph._nodes._objective import MiniBatches
from riemhbp.graph._training import Loss, optimizer_for, train_step

# The generated graphs have the proportions of ogbn-arxiv.
ARXIV_NODES = 169_343
EDGES_PER_NODE = 6.91
TRAINING_SHARE = 0.537
FEATURES = 128
CLASSES = 40

BATCH_SIZE = 1024  # of the step with many classes


def generated(nodes: int) -> Data:
    """Each node cites random others, the earlier ones far more often, so that degrees have a heavy tail."""
    torch.manual_seed(0)
    count = round(EDGES_PER_NODE * nodes)
    citing = torch.randint(nodes, (count,))
    cited = (nodes * torch.rand(count).double().square()).long()
    renumbering = torch.randperm(nodes)  # so that a node's number says nothing of its degree
    edges = to_undirected(renumbering[torch.stack([citing, cited])], num_nodes=nodes)
    labels = torch.randint(CLASSES, (nodes,))
    return Data(x=torch.randn(nodes, FEATURES), edge_index=edges, y=labels)


class TimedTrainer:
    """A model in sampled training, which adds up the time and the sampled nodes of its steps."""

    def __init__(self, data: Data, preset: str, head: str) -> None:
        self.model = untrained_model(data, rh.datasets.preset(preset), head)
        training_nodes = torch.arange(int(TRAINING_SHARE * len(data.x)))
        self.objective = MiniBatches(self.model, data, training_nodes, data.y, 0, ProcessGroup())
        self.optimizer = optimizer_for(self.model)
        self.seconds = 0.0
        self.sampled_nodes = 0

        first_loss = next(iter(self.objective.losses(0)))
        train_step(self.model, self.optimizer, first_loss)  # warms up, and is not counted
        self.model.preparation.register_forward_hook(self._count_nodes)

    def step(self, loss_of: Loss) -> None:
        self.seconds += seconds(partial(train_step, self.model, self.optimizer, loss_of))

    def _count_nodes(self, module: nn.Module, inputs: Any, features: Tensor) -> None:
        """The features of each sample are prepared once, so their rows count its nodes."""
        self.sampled_nodes += len(features)


def epoch_cost(nodes: int, preset: str, heads: list[str], steps: int | None) -> dict[str, Any]:
    """The heads take turns, step by step. With ``steps``, only so many are run, and the epoch's time is scaled up.

    The figures other than the epoch's time are those of the first head.
    """
    data = generated(nodes)
    trainers = {head: TimedTrainer(data, preset, head) for head in heads}
    losses = {head: list(trainer.objective.losses(1)) for head, trainer in trainers.items()}
    epoch_steps = len(losses[heads[0]])
    timed_steps = epoch_steps if steps is None else min(steps, epoch_steps)
    for step in range(timed_steps):
        for head, trainer in trainers.items():
            trainer.step(losses[head][step])

    first = trainers[heads[0]]
    training_cost = {
        "nodes": nodes,
        "edges": data.num_edges // 2,
        "sampled_nodes": first.sampled_nodes / timed_steps,
        "microseconds_per_sampled_node": 1e6 * first.seconds / first.sampled_nodes,
        "epoch_seconds": {head: trainer.seconds * epoch_steps / timed_steps for head, trainer in trainers.items()},
    }
    first.model.eval()
    inference_seconds = seconds(partial(first.objective.features, torch.arange(nodes)))
    return {**training_cost, "inference_seconds": inference_seconds, "peak_gigabytes": peak_gigabytes()}


def sampled(nodes: int, steps: int) -> dict[str, Any]:
    """The preset of ogbn-arxiv has SAGE, and that of ogbn-products has GAT."""
    small = in_new_process(epoch_cost, nodes, "ogbn-arxiv", ["kr", "softmax"], steps=None)
    large = in_new_process(epoch_cost, 10 * nodes, "ogbn-arxiv", ["kr"], steps)
    gat = in_new_process(epoch_cost, nodes, "ogbn-products", ["kr"], steps)
    return {
        "kr_to_linear": small["epoch_seconds"]["kr"] / small["epoch_seconds"]["softmax"],
        "large_to_small": large["microseconds_per_sampled_node"] / small["microseconds_per_sampled_node"],
        "small": small,
        "large": large,
        "gat": gat,
    }


def step_with_many_classes(layer: str, classes: int) -> Callable[[], None]:
    """A function that takes one training step. ``layer`` is ``"linear"``, or the manifold of a KR head."""
    features = torch.randn(BATCH_SIZE, FEATURES)
    labels = torch.randint(classes, (BATCH_SIZE,))
    if layer == "linear":
        model = nn.Linear(FEATURES, classes)
        optimizer = torch.optim.Adam(model.parameters())
    else:
        model = rh.nn.ProxyClassifier(FEATURES, classes, dim=FEATURES, manifold=layer)
        optimizer = rh.nn.make_optimizer(model)

    def loss() -> Tensor:
        if layer == "linear":
            return nn.functional.cross_entropy(model(features), labels)
        return model.loss(features, labels)

    def step() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return step


def step_gigabytes(layer: str, classes: int) -> float:
    """The peak memory of two steps. Only the second has the optimiser's state in memory from its start."""
    idle = peak_gigabytes()
    step = step_with_many_classes(layer, classes)
    step()
    step()
    return peak_gigabytes() - idle


def many_classes(classes: int, layers: list[str], repeats: int) -> dict[str, Any]:
    times = median_seconds({layer: step_with_many_classes(layer, classes) for layer in layers}, repeats)
    costs = {}
    for layer in layers:
        costs[layer] = {"seconds": times[layer], "gigabytes": in_new_process(step_gigabytes, layer, classes)}
    return costs


def main() -> None:
    study = Study("benchmark_scale", __doc__)
    study.run("sampled", sampled, nodes=100 if study.quick else ARXIV_NODES, steps=30)
    classes = 2048 if study.quick else 100_000
    repeats = 1 if study.quick else 5
    study.run("many classes", many_classes, classes=classes, layers=["linear", "lorentz", "poincare"], repeats=repeats)


if __name__ == "__main__":
    main()
