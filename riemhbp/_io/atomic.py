"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from riemhbp._runtime.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The file that ``path`` leads to, or an error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: the folder {target.parent} is read-only.")
    return target


def check_output(path: str | os.PathLike[str], *inputs: str | os.PathLike[str]) -> None:
    """Before long work: ``path`` can be written, and is none of the files that the work reads."""
    target = check_writable(path)
    if target.exists() and any(Path(other).exists() and target.samefile(other) for other in inputs):
        raise InputError(f"Cannot write {path}: it is also the input. Name another file.")


def check_outputs(paths: list[Path | None], *inputs: str | os.PathLike[str]) -> None:
    """``check_output`` for each that is given. No two may be the same."""
    given = [path for path in paths if path is not None]
    for position, path in enumerate(given):
        check_output(path, *inputs)
        if any(path.resolve() == other.resolve() for other in given[:position]):
            raise InputError(f"Cannot write {path} twice. Name another file.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of ``path`` only if the block ends without an exception."""
    target = check_writable(path)
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
