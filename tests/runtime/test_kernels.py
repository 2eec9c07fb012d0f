"""The kernels' cache, and the notice that they compile."""

import errno
import importlib
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from riemhbp._runtime import kernel_cache
from riemhbp._runtime.compiling import NOTICE, NOTICE_WITHOUT_CACHE, announcing_compilation

MAIN = """
from riemhbp._runtime.kernels import kernel
from toy.steps import scaled

@kernel
def item(values, index):
    return scaled(values[index])
"""
STEPS = """
from riemhbp._runtime.kernels import inline
from toy import constants

@inline
def scaled(x):
    return constants.FACTOR * x
"""
VALUES = np.arange(5.0)[:3]


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The folder of a package that stands in for riemhbp. Its kernel inlines a function that reads a constant."""
    folder = tmp_path / "toy"
    folder.mkdir()
    for name, source in {"__init__": "", "main": MAIN, "steps": STEPS, "constants": "FACTOR = 2"}.items():
        (folder / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(kernel_cache, "_PACKAGE_FOLDER", folder)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)
    yield folder
    forget_toy()


def forget_toy():
    for name in ("toy", "toy.main", "toy.steps", "toy.constants"):
        sys.modules.pop(name, None)


def fresh_kernel():
    """The kernel as a new process would find it."""
    forget_toy()
    return importlib.import_module("toy.main").item


@pytest.fixture
def run(toy, capsys):
    """Gives the kernel's result in a new run, and what that run printed."""

    def call(index=1):
        with announcing_compilation():
            result = fresh_kernel()(VALUES, index)
        return result, capsys.readouterr().err.strip()

    return call


def test_only_the_first_run_compiles_and_says_so(run):
    assert run() == (2, NOTICE)
    assert run() == (2, "")


def test_the_notice_comes_once_and_only_on_request(toy, capsys):
    item = fresh_kernel()
    item(VALUES, 1)
    assert capsys.readouterr() == ("", "")
    with announcing_compilation():
        with announcing_compilation():
            item(VALUES, np.int32(1))
        item(VALUES, np.int16(1))
    assert capsys.readouterr() == ("", NOTICE + "\n")


def test_a_change_in_an_imported_file_is_compiled(run, toy):
    run()
    (toy / "steps.py").write_text(STEPS.replace("* x", "* x + 10"))
    assert run() == (12, NOTICE)
    (toy / "constants.py").write_text("FACTOR = 3")
    assert run() == (13, NOTICE)
    (toy / "unrelated.py").write_text("FACTOR = 4")
    assert run() == (13, "")


def test_bounds_checks_get_kernels_of_their_own(run, monkeypatch):
    assert run(3) == (6, NOTICE)
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        run(3)


def test_a_damaged_file_is_compiled_again(run, toy):
    run()
    (file,) = (toy / "__pycache__").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert run() == (2, NOTICE)
    assert run() == (2, "")


@pytest.mark.skipif(sys.platform == "win32", reason="there the home folder is not set by the environment")
def test_without_a_writable_folder_every_run_compiles(run, toy, monkeypatch):
    blocked = toy / "__pycache__"
    blocked.write_text("A file in a folder's place stops even root.")
    monkeypatch.setenv("HOME", str(blocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(blocked))
    assert run() == (2, NOTICE_WITHOUT_CACHE)
    assert run() == (2, NOTICE_WITHOUT_CACHE)


def test_a_full_disk_costs_only_the_cache(run, toy, monkeypatch):
    def fill_up(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    assert run()[0] == 2
    assert list((toy / "__pycache__").iterdir()) == []


def test_the_trainers_kernels_depend_on_the_vectors():
    package = kernel_cache._PACKAGE_FOLDER
    sources = kernel_cache._sources(package / "retrieval/_trainers/fast/gradient.py")
    assert {package / "_runtime/vectors.py", package / "retrieval/_trainers/fast/state.py"} <= set(sources)
