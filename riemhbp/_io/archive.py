"""Saved files: npz archives with a JSON header and no pickles. docs/files.md describes each kind."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from riemhbp._io.atomic import replacing
from riemhbp._runtime.errors import InputError

VERSIONS = {"embedding": 1, "node-classifier": 1, "classifier": 1}


def write(path: str | os.PathLike[str], kind: str, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    text = json.dumps({"format": f"riemhbp-{kind}", "version": VERSIONS[kind], **header}, default=lambda x: x.item())
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def opened(path: str | os.PathLike[str], kind: str) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The header and the arrays. If the block cannot build its object from them, the file is reported as damaged."""
    with open(path, "rb") as stream:
        try:
            arrays = dict(np.lib.npyio.NpzFile(stream, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            ours, newer = header["format"] == f"riemhbp-{kind}", header["version"] > VERSIONS[kind]
        except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, EOFError) as error:
            raise InputError(f"{path} is not a riemhbp {kind}, or it is damaged ({error!r}).") from error
    if not ours:
        raise InputError(f"{path} holds a {header['format']}, not a riemhbp {kind}.")
    if newer:
        raise InputError(
            f"{path} has format version {header['version']}, and this reads {VERSIONS[kind]}. Upgrade riemhbp."
        )
    try:
        yield header, arrays
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path} is damaged ({error!r}).") from error
