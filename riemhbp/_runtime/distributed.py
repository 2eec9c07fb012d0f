"""Several processes, through ``torch.distributed``."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, distributed

from riemhbp._runtime.errors import InputError


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among those that train one model."""

    rank: int = 0
    size: int = 1

    @classmethod
    def of(cls, several: bool) -> Self:
        """torch's default process group if ``several``, or else this process alone."""
        if not several:
            return cls()
        if not (distributed.is_available() and distributed.is_initialized()):
            raise InputError("distributed=True needs a process group. Call torch.distributed.init_process_group first.")
        return cls(distributed.get_rank(), distributed.get_world_size())

    def share(self, rows: Tensor) -> Tensor:
        """This process's part of rows that all of them hold."""
        return rows.tensor_split(self.size)[self.rank]

    def weight(self, own: Tensor, whole: Tensor) -> float:
        """The factor on a mean over this process's share, so that the group's mean is the mean of the whole."""
        return self.size * own.numel() / whole.numel()

    def gather(self, rows: Tensor) -> Tensor:
        """Every process's rows in the order of their ranks, as a constant. Their numbers may differ."""
        if self.size == 1:
            return rows.detach()
        counts = torch.zeros(self.size, dtype=torch.long, device=rows.device)
        counts[self.rank] = len(rows)
        distributed.all_reduce(counts)
        whole = rows.new_empty(int(counts.sum()), *rows.shape[1:])
        for rank, part in enumerate(whole.split(counts.tolist())):
            if rank == self.rank:
                part.copy_(rows.detach())
            distributed.broadcast(part, rank)
        return whole


@contextmanager
def launched(device: str) -> Iterator[tuple[ProcessGroup, str]]:
    """Under ``torchrun``, join its group, and take this process's own GPU."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ProcessGroup(), device
        return
    if device == "cuda" and torch.cuda.is_available():
        device = f"cuda:{os.environ['LOCAL_RANK']}"
        torch.cuda.set_device(device)
    backend = "cpu:gloo,cuda:nccl" if device.startswith("cuda:") else "gloo"
    distributed.init_process_group(backend)
    try:
        yield ProcessGroup.of(several=True), device
    finally:
        distributed.destroy_process_group()
