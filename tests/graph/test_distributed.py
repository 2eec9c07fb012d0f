"""Two processes on loopback."""

import json

import pytest
import torch

from tests import long_runs
from tests.processes import torchrun


@pytest.mark.slow
def test_two_processes_train_as_one_does(tmp_path):
    torchrun("tests.long_runs", tmp_path)
    alone = [long_runs.shared(options) for options in long_runs.SHARED]
    for rank in range(2):
        for ours, expected in zip(torch.load(tmp_path / f"{rank}.result"), [*alone, alone[0], alone[0]], strict=True):
            torch.testing.assert_close(ours["weights"], expected["weights"], atol=1e-8, rtol=0)
            torch.testing.assert_close(ours["scores"], expected["scores"], atol=1e-8, rtol=0)
    assert [file.name for file in tmp_path.glob("*.checkpoint")] == ["0.checkpoint"]


@pytest.mark.slow
def test_the_command_runs_under_torchrun_and_reports_once(tmp_path):
    options = ["--backbone=sage", "--batch-size=256", "--neighbours=5,3", "--epochs=3", "--seeds=1", "--json"]
    output = torchrun("riemhbp", "classify", "digits", *options, "--predictions", tmp_path / "labels.csv")
    assert json.loads(output)["accuracy"] > 0.8
    assert len((tmp_path / "labels.csv").read_text().splitlines()) == 1 + 1797
