"""The time and memory to read a generated nodes.dmp of the size of NCBI's taxonomy, and one of a tenth of that.

Each file is read in a new process that loads no torch, so that its peak memory is the reader's.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from experiments.shared.study import Study

NODES = 2_600_000
_TENTH = 10
_DEPTH_DEVIATION = 0.25  # the standard deviation of a node's depth, as a share of the mean
_INNER_SHARE = 0.1  # of a level's nodes; most taxa are species without children
_OTHER_FIELDS = "species\t|\tAB\t|\t1\t|\t1\t|\t1\t|\t1\t|\t5\t|\t1\t|\t1\t|\t0\t|\t\t|"  # as many as NCBI's

# It prints the CPU seconds of the reading alone, the process's peak memory, and what was read.
_READER = """
import json, sys, time
from riemhbp.hierarchy import read_hierarchy
start = time.process_time()
tree = read_hierarchy(sys.argv[1])
seconds = time.process_time() - start
kibibytes = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
print(json.dumps({"seconds": seconds, "gigabytes": kibibytes * 1024 / 1e9, "pairs": int(tree.depth.sum())}))
"""


def write_dump(folder: Path, nodes: int, depth: int, with_names: bool) -> Path:
    """A tree whose nodes lie about ``depth`` deep. As in NCBI's, the rows are sorted by id, which says nothing else."""
    generator = np.random.default_rng(0)
    depths = np.maximum(1, generator.normal(depth, _DEPTH_DEVIATION * depth, nodes - 1).round())
    _, level_sizes = np.unique(depths, return_counts=True)
    parents = [np.zeros(1, np.int64)]  # the root is its own parent
    start = 0
    for size in level_sizes:
        above = len(parents[-1])
        parents.append(start + generator.integers(1 + int(_INNER_SHARE * above), size=size))
        start += above
    ids = np.append(1, 2 + generator.permutation(nodes - 1))
    order = np.argsort(ids)
    rows = list(zip(ids[order].tolist(), ids[np.concatenate(parents)][order].tolist(), strict=True))

    with open(folder / "nodes.dmp", "w") as file:
        file.writelines(f"{taxon}\t|\t{parent}\t|\t{_OTHER_FIELDS}\n" for taxon, parent in rows)
    if with_names:
        with open(folder / "names.dmp", "w") as file:
            for taxon, _ in rows:
                file.write(f"{taxon}\t|\tGenus species {taxon}\t|\t\t|\tscientific name\t|\n")
                file.write(f"{taxon}\t|\tOld name {taxon}\t|\t\t|\tsynonym\t|\n")
    return folder / "nodes.dmp"


def read_dump(nodes: int, depth: int, with_names: bool) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        file = write_dump(Path(folder), nodes, depth, with_names)
        finished = subprocess.run([sys.executable, "-c", _READER, file], stdout=subprocess.PIPE, check=True)
    return json.loads(finished.stdout)


def scaling(nodes: int, depth: int, with_names: bool) -> dict[str, Any]:
    """The whole file, beside a tenth of it."""
    tenth = read_dump(nodes // _TENTH, depth, with_names)
    whole = read_dump(nodes, depth, with_names)
    return {**whole, "multiple": whole["seconds"] / tenth["seconds"]}


def main() -> None:
    study = Study("benchmark_ncbi", __doc__)
    nodes = 1000 if study.quick else NODES
    study.run("15 deep", scaling, nodes=nodes, depth=15, with_names=False)
    study.run("30 deep, with names.dmp", scaling, nodes=nodes, depth=30, with_names=True)


if __name__ == "__main__":
    main()
