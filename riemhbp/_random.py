"""Seeded work that leaves the caller's random state alone."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds torch, and Python's generator, from which torch-geometric draws negative edges."""
    state = random.getstate()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        random.seed(int(seed))
        try:
            yield
        finally:
            random.setstate(state)
