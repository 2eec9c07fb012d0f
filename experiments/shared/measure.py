"""Time, memory, and means over runs."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import riemhbp as rh


def seconds(function: Callable[[], object]) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def median_seconds(functions: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The median time of each function, after one call to warm it up.

    The functions take turns, so that a slow spell of the machine falls on all of them.
    """
    for function in functions.values():
        function()
    times: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(repeats):
        for name, function in functions.items():
            times[name].append(seconds(function))
    return {name: statistics.median(times[name]) for name in functions}


def timed_embedding(tree: rh.Hierarchy, **options: Any) -> tuple[rh.Embedding, float]:
    """The embedding and its seconds. A tiny tree is embedded first, so that compiling the kernels is not timed."""
    rh.embed(rh.Hierarchy([("b", "a"), ("c", "a")]), **options)
    start = time.perf_counter()
    embedding = rh.embed(tree, **options)
    return embedding, time.perf_counter() - start


def peak_gigabytes() -> float:
    """This process's largest resident size so far. Linux reports it as ``VmHWM``, the high-water mark."""
    status = Path("/proc/self/status").read_text()
    kibibytes = int(status.partition("VmHWM:")[2].split()[0])
    return kibibytes * 1024 / 1e9


def in_new_process(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """The result of a call in a new process, whose peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments, **options).result()


def mean_scores(runs: list[dict[str, float]]) -> dict[str, float]:
    """The mean of each score over the runs."""
    return {name: statistics.fmean(run[name] for run in runs) for name in runs[0]}
