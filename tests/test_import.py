import subprocess
import sys

import pytest


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


def test_help_loads_nothing_heavy():
    report = "import atexit, sys; atexit.register(lambda: print({'torch', 'numba', 'numpy'} & set(sys.modules)))"
    output = python(f"{report}; from riemhbp.cli import main; main(['--help'])").stdout
    assert "classify" in output
    assert output.endswith("set()\n")


@pytest.mark.slow
def test_importing_everything_is_silent_and_changes_no_global_state():
    state = "(torch.get_default_dtype(), torch.get_num_threads(), torch.get_rng_state().tolist())"
    result = python(f"import torch; before = {state}; from riemhbp import *; assert before == {state}")
    assert result.stdout + result.stderr == ""
