"""How long commands take from start to end, as multiples of ``import torch`` in the same run.

Each call is a new process. Training on the mammals is brief, so nearly all of the time goes to loading libraries and,
with a cold cache, to compiling kernels.
"""

import os
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from experiments.shared.measure import median_seconds
from experiments.shared.study import Study

BASELINE = "import torch"


def call(command: list[str], kernel_cache: str) -> None:
    """Run a command, with numba's cache in that folder. A command that fails would give a false time."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": kernel_cache}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    if finished.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} ended with status {finished.returncode}:\n{finished.stderr}")


def call_with_cold_cache(command: list[str]) -> None:
    with TemporaryDirectory() as empty_cache:
        call(command, empty_cache)


def start_up(source: str, repeats: int) -> dict[str, Any]:
    """The commands take turns. The round that warms them up also fills the warm cache."""
    riemhbp = str(Path(sysconfig.get_path("scripts"), "riemhbp"))
    with TemporaryDirectory() as warm_cache, TemporaryDirectory() as output:
        embed = [riemhbp, "embed", source, "--out", str(Path(output, "embedding.npz"))]
        calls = {
            BASELINE: partial(call, [sys.executable, "-c", "import torch"], warm_cache),
            "info": partial(call, [riemhbp, "info", source], warm_cache),
            "embed, warm": partial(call, embed, warm_cache),
            "embed, cold": partial(call_with_cold_cache, embed),
        }
        medians = median_seconds(calls, repeats)
    return {name: {"seconds": seconds, "multiple": seconds / medians[BASELINE]} for name, seconds in medians.items()}


def main() -> None:
    study = Study("benchmark_start_up", __doc__)
    study.run("commands", start_up, source="wordnet-mammals", repeats=1 if study.quick else 5)


if __name__ == "__main__":
    main()
