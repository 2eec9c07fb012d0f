"""Neighbour sampling behind torch-geometric's loader: pyg-lib's where it is installed, and else in plain torch."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch_geometric import typing as pyg
from torch_geometric.data import Data
from torch_geometric.loader import NodeLoader
from torch_geometric.sampler import BaseSampler, NeighborSampler, NodeSamplerInput, SamplerOutput

from riemhbp.graph._operators._block import Block

ALL = -1


class TorchSampler(BaseSampler):
    """Draws as ``NeighborSampler`` does: for each newly reached node, some incoming edges without replacement."""

    def __init__(self, data: Data, num_neighbors: list[int]) -> None:
        sources, targets = data.edge_index
        self.num_neighbors, self._sources = num_neighbors, sources[targets.argsort(stable=True)]
        self._degrees = targets.bincount(minlength=data.num_nodes)
        self._starts = self._degrees.cumsum(0) - self._degrees
        self._place = torch.full_like(self._degrees, -1)  # in the current sample

    def sample_from_nodes(self, index: NodeSamplerInput, **kwargs: Any) -> SamplerOutput:
        hops, rows, columns, count = [index.node], [], [], len(index.node)
        self._place[index.node] = torch.arange(count)
        for most in self.num_neighbors:
            owners, offsets = _draw(self._degrees[hops[-1]], most)
            sources = self._sources[self._starts[hops[-1]][owners] + offsets]
            columns.append(owners + (count - len(hops[-1])))
            hops.append(new := sources[self._place[sources] < 0].unique())
            self._place[new] = torch.arange(count, count := count + len(new))
            rows.append(self._place[sources])
        self._place[nodes := torch.cat(hops)] = -1
        sizes = {"num_sampled_nodes": list(map(len, hops)), "num_sampled_edges": list(map(len, rows))}
        return SamplerOutput(nodes, torch.cat(rows), torch.cat(columns), None, metadata=(index.input_id, None), **sizes)

    def sample_from_edges(self, *arguments: Any, **kwargs: Any) -> SamplerOutput:
        raise NotImplementedError("This sampler serves NodeLoader only.")


def _draw(degrees: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """For each edge drawn, its node and its place among that node's edges."""
    counts = degrees if most == ALL else degrees.clamp_max(most)
    owners = torch.repeat_interleave(counts)
    offsets = torch.arange(len(owners)) - (counts.cumsum(0) - counts)[owners]
    if (crowded := counts < degrees).any():  # Floyd's algorithm, for all such nodes at once
        spare = degrees[crowded] - most
        chosen = spare.new_empty(most, len(spare))
        for turn in range(most):
            pick = (torch.rand(len(spare), dtype=torch.float64) * (spare + turn + 1)).long()
            chosen[turn] = torch.where((chosen[:turn] == pick).any(0), spare + turn, pick)
        offsets[crowded[owners]] = chosen.T.flatten()
    return owners, offsets


@dataclass(frozen=True)
class Sample:
    nodes: Tensor  # the first block's sources; each later block's are a prefix of them
    blocks: list[Block]  # one for each layer


class Neighbourhoods:
    """Samples from a graph on the CPU."""

    def __init__(self, edge_index: Tensor, nodes: int, device: torch.device) -> None:
        graph, self._device = Data(edge_index=edge_index, num_nodes=nodes), device
        self._loader = NodeLoader(graph, (NeighborSampler if pyg.WITH_PYG_LIB else TorchSampler)(graph, [ALL]))
        sources, targets = edge_index
        self.degrees = targets.bincount(minlength=nodes)
        self._others = self.degrees - targets[sources == targets].bincount(minlength=nodes)

    def __call__(self, seeds: Tensor, neighbours: tuple[int, ...]) -> Sample:
        """``neighbours`` begins at the seeds, so with the last layer."""
        self._loader.node_sampler.num_neighbors = list(neighbours)
        found = self._loader(seeds)
        edges, ids = found.edge_index.to(self._device), found.n_id
        degrees, others = self.degrees[ids].to(self._device), self._others[ids].to(self._device)
        nodes, links = found.num_sampled_nodes, found.num_sampled_edges
        blocks = [
            Block(edges[:, : sum(links[:hop])], sum(nodes[: hop + 1]), sum(nodes[:hop]), degrees, others)
            for hop in range(len(neighbours), 0, -1)
        ]
        return Sample(ids, blocks)
