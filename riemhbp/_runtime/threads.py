"""Threads for kernels that release the GIL. numba's own pool would triple the compile time, and is not fork-safe."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch

from riemhbp._runtime.errors import check_count


def thread_count(threads: int | None) -> int:
    """By default, as many as torch uses."""
    if threads is None:
        return torch.get_num_threads()
    check_count("threads", threads)
    return threads


@contextmanager
def thread_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that drops its waiting work on Ctrl-C."""
    pool = ThreadPoolExecutor(threads)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def share(pool: ThreadPoolExecutor, workers: int, function: Callable[..., None], *arguments: Any) -> None:
    """Run ``function(worker, workers, *arguments)`` for every worker at once, and wait."""
    others = [pool.submit(function, worker, workers, *arguments) for worker in range(1, workers)]
    function(0, workers, *arguments)
    for other in others:
        other.result()


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """Let torch use this many threads inside the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)
