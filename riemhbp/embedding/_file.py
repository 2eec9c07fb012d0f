"""The embedding file: an npz archive without pickles. docs/files.md describes it."""

import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from riemhbp._atomic import replacing
from riemhbp._errors import InputError

FORMAT = "riemhbp-embedding"
VERSION = 1


def write(path: str | os.PathLike[str], header: dict[str, Any], **arrays: np.ndarray) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The header's entries and the arrays, by name."""
    with open(path, "rb") as stream:
        try:
            content = dict(np.lib.npyio.NpzFile(stream, allow_pickle=False))
            content |= json.loads(content.pop("header").tobytes())
            ours, newer = content["format"] == FORMAT, content["version"] > VERSION
        except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, EOFError) as error:
            raise InputError(f"{path} is not a riemhbp embedding, or it is damaged ({error!r}).") from error
    if not ours:
        raise InputError(f"{path} holds a {content['format']}, not a riemhbp embedding.")
    if newer:
        raise InputError(f"{path} has format version {content['version']}, and this reads {VERSION}. Upgrade riemhbp.")
    return content
