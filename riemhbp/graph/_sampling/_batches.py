"""A graph that stays on the CPU, and reaches the model a batch at a time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from riemhbp._runtime.distributed import ProcessGroup
from riemhbp._runtime.errors import InputError
from riemhbp._runtime.randomness import seed_torch
from riemhbp.graph._sampling._sampler import ALL, Neighbourhoods

if TYPE_CHECKING:
    from riemhbp.graph._graph_model import GraphModel

_INFERENCE_EDGES = 2**17  # in one step of layer-wise inference, counting one more for each node


class Batches:
    def __init__(self, model: "GraphModel", x: Tensor, edge_index: Tensor, group: ProcessGroup) -> None:
        self._model, self._x, self._team = model, x.cpu(), group
        self._sample = Neighbourhoods(edge_index.cpu(), len(x), model._weight.device)

    def check(self, nodes: int) -> None:
        if (least := nodes // self._count(nodes)) < self._team.size:
            raise InputError(f"Batches of {least} nodes are too small to share among {self._team.size} processes.")

    def epoch(self, nodes: Tensor, seed: int, epoch: int) -> Iterator[Tensor]:
        """This process's share of each batch. The batches are equally large, and the same for any group."""
        shared, *own = np.random.SeedSequence([seed, epoch]).generate_state(1 + self._team.size).tolist()
        seed_torch(own[self._team.rank])
        order = torch.randperm(len(nodes), generator=torch.Generator().manual_seed(shared))
        return map(self._team.share, nodes[order].tensor_split(self._count(len(nodes))))

    def sampled(self, seeds: Tensor) -> Tensor:
        """The backbone's features from sampled neighbours."""
        backbone, sample = self._model.backbone, self._sample(seeds, self._model.recipe.neighbours)
        hidden = first = self._first(sample.nodes)
        for layer, block in enumerate(sample.blocks):
            hidden = backbone.layer(layer, hidden, first[: block.targets], block)
        return hidden

    @torch.no_grad()
    def exact(self, nodes: Tensor) -> Tensor:
        """The backbone's features from all neighbours, on the CPU. One layer is finished before the next begins."""
        model, hidden = self._model, self._x
        for layer in range(model.recipe.layers):
            mine = self._team.share(nodes if layer == model.recipe.layers - 1 else torch.arange(len(self._x)))
            result, done = model._weight.new_empty(len(mine), model.recipe.hidden, device="cpu"), 0
            steps = (self._sample.degrees[mine] + 1).cumsum(0) // _INFERENCE_EDGES
            for seeds in mine.split(steps.unique_consecutive(return_counts=True)[1].tolist()) if len(mine) else ():
                sample = self._sample(seeds, (ALL,))
                x = hidden[sample.nodes].to(model._weight.device) if layer else self._first(sample.nodes)
                found = model.backbone.layer(layer, x, self._first(seeds), sample.blocks[0])
                result[done : (done := done + len(seeds))] = found
            hidden = self._team.gather(result)
        return hidden

    def _count(self, nodes: int) -> int:
        return -(-nodes // self._model.recipe.batch_size)

    def _first(self, nodes: Tensor) -> Tensor:
        model = self._model
        x, degrees = self._x.index_select(0, nodes).to(model._weight), self._sample.degrees[nodes]
        return model.backbone.start(model.preparation(x, degrees.to(x.device)))
