"""Time and memory."""

import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import riemhbp as rh


def seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def median_seconds(functions: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """The functions take turns, so that a slow spell of the machine falls on all. The first round warms up."""
    rounds = [{name: seconds(function) for name, function in functions.items()} for _ in range(1 + repeats)]
    return {name: statistics.median(times[name] for times in rounds[1:]) for name in functions}


def timed_embedding(tree: rh.Hierarchy, **options: Any) -> tuple[rh.Embedding, float]:
    """The embedding and its seconds, once the kernels are compiled."""
    rh.embed(rh.Hierarchy([("b", "a"), ("c", "a")]), **options)
    start = time.perf_counter()
    return rh.embed(tree, **options), time.perf_counter() - start


def peak_gigabytes() -> float:
    """This process's largest resident size so far, on Linux."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a call in a new process, whose peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
