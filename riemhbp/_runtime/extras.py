"""Libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtra(ImportError):
    """The message names the pip command."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps the imports of an extra's libraries."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(f'This needs {error.name}. Install it with: pip install "riemhbp[{extra}]"') from error
