"""What the scripts share: their options, and results that are saved as they come."""

import argparse
import fcntl
import json
import os
import platform
import re
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from riemhbp._io.atomic import replacing
from riemhbp._runtime.errors import given

RESULTS = Path(__file__).parents[1] / "results"
FIGURES = Path(__file__).parents[2] / "docs" / "figures"
_PACKAGES = ("riemhbp", "torch", "geoopt", "torch-geometric", "numba", "numpy")


class Study:
    """One script's results: a JSON object with an entry for each run, which records its settings and environment.

    A run that is already there with the same settings is not repeated, so a stopped script resumes. Several processes
    may share a file, each with its own ``--only``.
    """

    def __init__(self, name: str, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--data-root", help="a folder to look in before downloading")
        parser.add_argument("--only", default="", help="a regular expression that selects runs by name")
        parser.add_argument("--again", action="store_true", help="repeat runs that are already recorded")
        parser.add_argument("--quick", action="store_true", help="tiny input, to check the script; needs --out")
        parser.add_argument("--out", type=Path, default=RESULTS, help="the folder for results")
        self._arguments = arguments = parser.parse_args()
        if arguments.quick and arguments.out == RESULTS:
            parser.error("--quick needs --out, so that it cannot replace real results")
        arguments.out.mkdir(parents=True, exist_ok=True)
        self.quick, self.data_root, self.path = arguments.quick, arguments.data_root, arguments.out / f"{name}.json"

    def run(self, name: str, function: Callable[..., dict[str, Any]], **settings: Any) -> None:
        """Record ``function(**settings)``, unless that is done or not selected."""
        recorded = _plain(self.entries().get(name, {}).get("settings")) == _plain(settings)
        if not re.search(self._arguments.only, name) or (recorded and not self._arguments.again):
            return
        start = time.perf_counter()
        result = function(**settings)
        entry = {"settings": settings, "result": result, "seconds": round(time.perf_counter() - start, 1)}
        print(name, json.dumps({key: value for key, value in result.items() if key != "runs"}), flush=True)
        lock = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            entries = sorted({**self.entries(), name: {**entry, "environment": _environment()}}.items())
            lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in entries)
            with replacing(self.path) as stream:
                stream.write(f"{{\n{lines}\n}}\n".encode())
        finally:
            os.close(lock)

    def save_figure(self, name: str, figure: Any) -> str:
        """Beside the docs, or with the results if those go elsewhere. Returns the file's name."""
        file = (FIGURES if self.path.parent == RESULTS else self.path.parent) / f"{name}.png"
        with replacing(file) as stream:
            figure.savefig(stream, format="png", dpi=90)
        return file.name

    def entries(self) -> dict[str, Any]:
        return json.loads(self.path.read_text()) if self.path.exists() else {}


def _plain(settings: Any) -> Any:
    """As JSON has them, less those that are not set, so that a new option does not outdate a result."""
    return json.loads(json.dumps(settings), object_hook=lambda table: given(**table))


def _environment() -> dict[str, Any]:
    versions = {package: version(package) for package in _PACKAGES}
    return {"python": platform.python_version(), **versions, "threads": torch.get_num_threads()}
