"""Compiled kernels on disk, in the folder that numba chooses.

This takes the place of numba's ``cache=True``, which has four faults:

- It watches only the kernel's own file. After a change to a function or a constant that the kernel imports, it runs the
  old code.
- It ignores ``NUMBA_BOUNDSCHECK``, so a run that asks for checks gets kernels without them.
- It numbers its files in a shared index. Two processes that compile different signatures at once may take the same
  number, and a later run then gets the wrong code.
- It raises an error if no folder can be written, or if the disk is full.
"""

import ast
import functools
import hashlib
import inspect
import pickle
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.runtime import rtsys

from riemhbp._runtime.compiling import report_compilation

_PACKAGE_FOLDER = Path(__file__).parents[1]


class KernelCache(caching.NullCache):
    """One file for each signature of a kernel. A file holds a checksum and then the pickled machine code.

    The checksum covers that code and the sources that it came from, so a stale or damaged file is never loaded.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._kernel_name = f"{function.__module__}.{function.__name__}"
        self._folder: Path | None
        try:
            self._packer = caching.CompileResultCacheImpl(function)
            self._folder = Path(self._packer.locator.get_cache_path())
            # The sources are read now, because they may be edited while this process runs.
            self._sources = _digest_of_sources(function)
        except (RuntimeError, OSError):  # no folder can be written, or the sources are not plain files
            self._folder = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled kernel, or ``None``, upon which numba compiles it."""
        payload = self._read(signature, context.codegen())
        if payload is None:
            report_compilation(will_be_cached=self._folder is not None)
            return None
        # Compiled code needs only numba's allocator. numba's own cache also loads the whole compiler here.
        rtsys.initialize(context)
        return self._packer.rebuild(context, pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._folder is None or not self._packer.check_cachable(compiled):
            return
        payload = serialize.dumps(self._packer.reduce(compiled))
        draft = self._folder / f"{secrets.token_hex(8)}.part"
        with suppress(OSError):  # a full disk costs only another compilation
            try:
                draft.write_bytes(self._checksum(payload) + payload)
                draft.replace(self._folder / self._file_name(signature, compiled.codegen))
            finally:
                draft.unlink(missing_ok=True)

    def _read(self, signature: Any, code_generator: Any) -> bytes | None:
        if self._folder is None:
            return None
        try:
            content = (self._folder / self._file_name(signature, code_generator)).read_bytes()
        except OSError:
            return None
        checksum_size = hashlib.sha256().digest_size
        payload = content[checksum_size:]
        if content[:checksum_size] != self._checksum(payload):
            return None
        return payload

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._sources + payload).digest()

    def _file_name(self, signature: Any, code_generator: Any) -> str:
        """It differs for whatever changes the machine code, apart from the sources."""
        versions = (sys.implementation.cache_tag, numba.__version__, np.__version__)
        processor = code_generator.magic_tuple()
        settings = (bool(numba.config.BOUNDSCHECK), int(numba.config.OPT))
        variant = repr((str(signature), versions, processor, settings))
        return f"{self._kernel_name}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}.nbc"


def _digest_of_sources(function: Callable[..., Any]) -> bytes:
    sources = _sources(Path(inspect.getfile(function)))
    return b"".join(hashlib.sha256(source).digest() for source in sources.values())


def _sources(file: Path) -> dict[Path, bytes]:
    """The content of a file, and of every file of riemhbp that it imports, directly or not."""
    sources = {}
    waiting = [file]
    while waiting:
        file = waiting.pop()
        if file not in sources:
            sources[file] = file.read_bytes()
            waiting += _imported_files(sources[file])
    return sources


def _imported_files(source: bytes) -> Iterator[Path]:
    for name in _imported_names(source):
        package, *parts = name.split(".")
        if package == _PACKAGE_FOLDER.name:
            path = _PACKAGE_FOLDER.joinpath(*parts)
            yield from filter(Path.is_file, [path.with_suffix(".py"), path / "__init__.py"])


@functools.cache
def _imported_names(source: bytes) -> list[str]:
    """The dotted names that may be modules, from the imports at the top level. riemhbp has no relative imports."""
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        if isinstance(statement, ast.ImportFrom) and statement.module:
            names.append(statement.module)
            names += [f"{statement.module}.{alias.name}" for alias in statement.names]
    return names
