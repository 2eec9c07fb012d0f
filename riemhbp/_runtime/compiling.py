"""The notice that kernels are being compiled. It needs neither numba nor torch, so any command may import it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

NOTICE = "Compiling the kernels. This happens once, and later runs take them from a cache."
NOTICE_WITHOUT_CACHE = (
    "Compiling the kernels. This happens in every run, because no cache can be written. "
    "To keep them, set NUMBA_CACHE_DIR to a writable folder."
)


@dataclass
class _Audience:
    """It is shared by all threads, because a worker thread may be the first to call a kernel."""

    blocks: int = 0  # how many `announcing_compilation` blocks are open
    told: bool = False


_audience = _Audience()


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """If this block has to compile a kernel, say so once on standard error. Nested blocks share the one notice."""
    if _audience.blocks == 0:
        _audience.told = False
    _audience.blocks += 1
    try:
        yield
    finally:
        _audience.blocks -= 1


def report_compilation(*, will_be_cached: bool) -> None:
    """Called just before a kernel is compiled. Outside ``announcing_compilation`` it prints nothing."""
    if _audience.blocks == 0 or _audience.told:
        return
    _audience.told = True
    print(NOTICE if will_be_cached else NOTICE_WITHOUT_CACHE, file=sys.stderr, flush=True)
