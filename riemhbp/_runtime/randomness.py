"""Seeded work that leaves the caller's random state alone."""

import random
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor

_TURN = threading.RLock()  # All threads share the global generators, so one at a time may seed them.


def _generators() -> list[torch.Generator]:
    """The CPU's and, once CUDA is in use, the current GPU's."""
    generators = [torch.default_generator]
    if torch.cuda.is_initialized():
        generators.append(torch.cuda.default_generators[torch.cuda.current_device()])
    return generators


def seed_torch(seed: int) -> None:
    for generator in _generators():
        generator.manual_seed(int(seed))


def random_state() -> list[Tensor]:
    return [generator.get_state() for generator in _generators()]


def set_random_state(states: list[Tensor]) -> None:
    for generator, state in zip(_generators(), states, strict=False):
        generator.set_state(state)


@contextmanager
def seeded(seed: int, device: torch.device | None = None) -> Iterator[None]:
    """Seeds torch, and Python's generator, from which torch-geometric draws negative edges.

    Threads take turns: the block waits until no other thread is inside one.
    """
    with _TURN, ExitStack() as stack:
        if device is not None and device.type == "cuda":
            torch.cuda.init()
            stack.enter_context(torch.cuda.device(device))
        python_state = random.getstate()
        torch_states = random_state()
        seed_torch(seed)
        random.seed(int(seed))
        try:
            yield
        finally:
            random.setstate(python_state)
            set_random_state(torch_states)
