"""Data files: found under a data root, or downloaded once. Nothing is read before its hash matches."""

import os
import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import pooch

from riemhbp._runtime.errors import InputError

DataRoot = str | os.PathLike[str] | None

_TIMEOUT = 20  # seconds


@dataclass(frozen=True)
class Source:
    url: str
    sha256: str


def _read_sources() -> dict[str, Source]:
    tables = tomllib.loads(resources.files(__package__).joinpath("sources.toml").read_text("utf-8"))
    return {
        path: Source(table["base"] + remote, sha256)
        for table in tables.values()
        for path, (remote, sha256) in table["files"].items()
    }


SOURCES = _read_sources()


def cache_folder() -> Path:
    return Path(os.environ.get("RIEMHBP_CACHE") or pooch.os_cache("riemhbp"))


def fetch(path: str, data_root: DataRoot) -> Path:
    """The checked file at ``path`` under the data root if it is there, else in the cache, downloading if need be.

    The data root is never written to.
    """
    source = SOURCES[path]
    root = data_root or os.environ.get("RIEMHBP_DATA")
    if root and not Path(root).is_dir():
        raise InputError(f"The data root {root} is not a folder.")
    if root and (local := Path(root, path)).exists():
        if (found := pooch.file_hash(str(local))) != source.sha256:
            raise InputError(f"{local} has SHA-256 {found}, expected {source.sha256}. Replace it with {source.url}.")
        return local
    cached = cache_folder() / path
    download = pooch.HTTPDownloader(timeout=_TIMEOUT)
    try:
        return Path(pooch.retrieve(source.url, source.sha256, cached.name, cached.parent, downloader=download))
    except (OSError, ValueError) as error:  # requests' errors are OSErrors; pooch reports a wrong hash as a ValueError
        cause = "what arrived has the wrong SHA-256" if "hash" in str(error) else type(error).__name__
        target = Path(root, path) if root else cached
        raise InputError(
            f"Could not download {source.url} ({cause}). Fetch it another way and save it as {target}, "
            f"or as {path} under a folder that you name with --data-root or RIEMHBP_DATA."
        ) from error


def fetch_all(paths: list[str], data_root: DataRoot) -> list[Path]:
    """``fetch`` for files that belong together. A failure lists them all, so that one trip gets them."""
    try:
        return [fetch(path, data_root) for path in paths]
    except InputError as error:
        raise InputError(f"{error} The data set is these files: {', '.join(Path(p).name for p in paths)}.") from error
