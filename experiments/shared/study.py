"""The options that every script takes, and results that are saved as they come."""

import argparse
import fcntl
import json
import os
import platform
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from riemhbp._io.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESULTS = Path(__file__).resolve().parents[1] / "results"
FIGURES = Path(__file__).resolve().parents[2] / "docs" / "figures"
_PACKAGES = ("riemhbp", "torch", "geoopt", "torch-geometric", "numba", "numpy")


class Study:
    """One file of results: a JSON object with an entry for each run, which records its settings and environment.

    A run that is already there with the same settings is not repeated, so a stopped script resumes. Several processes
    may share a file, each with its own ``--only``.

    Args:
        name: The file's name, without ``.json``.
        description: What the script's ``--help`` says.
        takes_device: Whether the script has the option ``--device``.

    Attributes:
        quick: Whether the script should use tiny input, only to check that it works.
        data_root: A folder in which to look for data before downloading it.
        device: Where to train. It is recorded with the environment, and is no setting.
        path: The file of results.
    """

    def __init__(self, name: str, description: str | None, takes_device: bool = False) -> None:
        arguments = _parse_arguments(description, takes_device)
        arguments.out.mkdir(parents=True, exist_ok=True)
        self.quick: bool = arguments.quick
        self.data_root: str | None = arguments.data_root
        self.device: str = arguments.device if takes_device else "cpu"
        self.path: Path = arguments.out / f"{name}.json"
        self._only: str = arguments.only
        self._again: bool = arguments.again

    def run(self, name: str, function: Callable[..., dict[str, Any]], **settings: Any) -> None:
        """Record ``function(**settings)`` under ``name``, unless that is done already or not selected."""
        if not re.search(self._only, name):
            return
        if self.is_recorded(name, settings) and not self._again:
            return

        start = time.perf_counter()
        result = function(**settings)
        seconds = round(time.perf_counter() - start, 1)

        summary = {key: value for key, value in result.items() if key != "runs"}
        print(name, json.dumps(summary), flush=True)
        environment = _environment(self.device)
        self._store(name, {"settings": settings, "result": result, "seconds": seconds, "environment": environment})

    def is_recorded(self, name: str, settings: dict[str, Any]) -> bool:
        """Whether the file holds a run of this name with these settings."""
        entry = self._entries().get(name)
        return entry is not None and _comparable(entry["settings"]) == _comparable(settings)

    def results(self) -> dict[str, Any]:
        """The result of each recorded run, by its name."""
        return {name: entry["result"] for name, entry in self._entries().items()}

    def save_figure(self, name: str, figure: "Figure") -> str:
        """Save a figure with the docs, or with the results if those go elsewhere. Returns the file's name."""
        folder = FIGURES if self.path.parent == RESULTS else self.path.parent
        file = folder / f"{name}.png"
        with replacing(file) as stream:
            figure.savefig(stream, format="png", dpi=90)
        return file.name

    def _entries(self) -> dict[str, Any]:
        if not self.path.exists():
            return {}
        return json.loads(self.path.read_text())

    def _store(self, name: str, entry: dict[str, Any]) -> None:
        """Add an entry to the file. Each entry has one line, so that a diff shows which runs changed."""
        with _locked(self.path.parent):
            entries = self._entries()
            entries[name] = entry
            lines = [f"{json.dumps(key)}: {json.dumps(entries[key], allow_nan=False)}" for key in sorted(entries)]
            text = "{\n" + ",\n".join(lines) + "\n}\n"
            with replacing(self.path) as stream:
                stream.write(text.encode())


def results(study: str) -> dict[str, Any]:
    """The result of each run in a study's stored file, by the run's name. A study that has not run has none."""
    path = RESULTS / f"{study}.json"
    if not path.exists():
        return {}
    return {name: entry["result"] for name, entry in json.loads(path.read_text()).items()}


def _parse_arguments(description: str | None, takes_device: bool) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data-root", help="a folder to look in before downloading")
    parser.add_argument("--only", default="", help="a regular expression that selects runs by name")
    parser.add_argument("--again", action="store_true", help="repeat runs that are already recorded")
    parser.add_argument("--quick", action="store_true", help="tiny input, to check the script; needs --out")
    parser.add_argument("--out", type=Path, default=RESULTS, help="the folder for results")
    if takes_device:
        parser.add_argument("--device", default="cpu", help="where to train: cpu or cuda")
    arguments = parser.parse_args()
    arguments.out = arguments.out.resolve()
    if arguments.quick and arguments.out == RESULTS:
        parser.error("--quick needs --out with another folder, so that it cannot replace real results")
    return arguments


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other processes waiting. The lock is on the folder, because each write replaces the file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _comparable(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings as JSON has them, without those that are None, so that a new option does not outdate a result."""

    def without_none(table: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in table.items() if value is not None}

    return json.loads(json.dumps(settings), object_hook=without_none)


def _environment(device: str) -> dict[str, Any]:
    versions = {package: version(package) for package in _PACKAGES}
    environment = {"python": platform.python_version(), **versions, "threads": torch.get_num_threads()}
    if device != "cpu":
        environment["gpu"] = torch.cuda.get_device_name(device)
    return environment
