"""Refusing a job that cannot fit in memory, before it starts."""

import os
from contextlib import suppress
from pathlib import Path

from riemhbp._runtime.errors import InputError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # on Linux; it holds a number of bytes, or "max"
_ADDRESS_SPACE = 2**47  # the most that a process can have on a 64-bit system
_GIGABYTE = 10**9


def total_memory() -> int:
    """The bytes of this machine's memory, or of this container's share."""
    limits = [_ADDRESS_SPACE]
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(_CONTAINER_LIMIT.read_text()))
    return min(limit for limit in limits if limit > 0)


def check_memory(dim: int, bytes_per_dimension: int, what: str) -> None:
    """``bytes_per_dimension`` is a lower bound, so that no job that fits is refused. ``what`` describes its size."""
    memory = total_memory()
    largest_dim = memory // bytes_per_dimension
    if dim > largest_dim:
        raise InputError(
            f"dim {dim:,} does not fit in memory. With {what}, the {memory / _GIGABYTE:,.1f} GB here "
            f"hold at most {largest_dim:,} dimensions."
        )
