"""A command loads no library that it does not use. Each case needs a process of its own."""

import subprocess
import sys

import pytest

import riemhbp as rh
from tests.trees import ANIMALS

LIBRARIES = {"numpy", "scipy", "torch", "geoopt", "numba", "sklearn", "torch_geometric", "pooch", "matplotlib"}
LIBRARIES |= {"pandas", "networkx", "rdflib", "dendropy", "obonet"}
GEOMETRY = {"numpy", "torch", "geoopt", "scipy"}  # geoopt imports scipy

PROGRAM = """
import sys
from riemhbp.cli import main

for line in sys.argv[1:]:
    try:
        main(line.split())
    except SystemExit as stop:
        assert stop.code == 0, line
print("\\n", *sys.modules)
"""


def libraries_after(*lines):
    done = subprocess.run([sys.executable, "-c", PROGRAM, *lines], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return LIBRARIES.intersection(done.stdout.splitlines()[-1].split())


def test_the_help_loads_none():
    assert libraries_after("--help", "embed --help", "classify --help") == set()


def test_info_loads_only_numpy(folder):
    (folder / "tree.csv").write_text("cat,animal\n")
    assert libraries_after("info wordnet-mammals", "info tree.csv") == {"numpy"}


def test_reading_an_embedding_needs_only_the_geometry():
    rh.embed(rh.Hierarchy(ANIMALS), dim=2).save("e.npz")
    assert libraries_after("nearest e.npz cat", "export e.npz --out e.csv", "plot e.npz --out e.html") <= GEOMETRY


@pytest.mark.slow
def test_training_and_scoring_an_embedding_add_only_numba():
    lines = ["embed wordnet-mammals --out e.npz", "evaluate e.npz", "add e.npz liger big_cat.n.01 --out e.npz"]
    assert libraries_after(*lines) <= GEOMETRY | {"numba"}
