"""Progress on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_SECONDS_BETWEEN_LOG_LINES = 10


@contextmanager
def progress_bar(title: str, total: int, show: bool) -> Iterator[Callable[[str], None]]:
    """Yield a function to call with a short status after each of ``total`` steps.

    A terminal gets a live bar. A log file gets a line now and then, and the final bar.
    """
    if not show:
        yield lambda status: None
        return
    console = Console(stderr=True)
    text = TextColumn("{task.description}", markup=False)
    with Progress(text, BarColumn(15), MofNCompleteColumn(), TimeElapsedColumn(), console=console) as bar:
        task = bar.add_task(title, total=total)
        logged = time.monotonic()

        def advance(status: str) -> None:
            nonlocal logged
            bar.update(task, advance=1, description=f"{title} {status}")
            if not console.is_terminal and time.monotonic() - logged > _SECONDS_BETWEEN_LOG_LINES:
                logged = time.monotonic()
                console.out(f"{title} {status} {bar.tasks[0].completed:.0f}/{total}")

        yield advance
