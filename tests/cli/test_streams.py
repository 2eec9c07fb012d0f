"""Whatever has become of standard output and standard error, a command does its work and gives no traceback."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
import torch

import riemhbp as rh
from riemhbp.cli import main


def status_of(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.fixture(params=["broken pipe", "closed", "missing"])
def unread(request):
    """A stream that nobody reads."""
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with open(writing_end, "w") as stream:
        if request.param == "closed":
            stream.close()
        yield None if request.param == "missing" else stream


@pytest.mark.parametrize("redirect", [redirect_stdout, redirect_stderr])
def test_classify_saves_its_files_though_nobody_reads(known, folder, unread, redirect):
    with redirect(unread):
        assert status_of("classify known --head softmax --seeds 2 --epochs 2 --save m.npz --predictions p.csv") == 0
    assert set(rh.graph.NodeClassifier.load("m.npz").class_names) == {"=cat", "dog", "Käse"}
    assert len((folder / "p.csv").read_bytes().splitlines()) == 1 + len(known)


def test_files_are_saved_before_anything_is_printed(known, folder):
    (folder / "tree.csv").write_text("cat,animal\ndog,animal\n")
    at_first_output = []

    class Watcher(io.StringIO):
        def write(self, text):
            at_first_output.append({file.name for file in folder.iterdir()})
            return super().write(text)

    for line, files in [
        ("classify known --seeds 1 --epochs 2 --save m.npz --predictions p.csv", {"m.npz", "p.csv"}),
        ("link known --seeds 1 --epochs 2 --plot link.svg", {"link.svg"}),
        ("embed tree.csv --out e.npz --plot e.html", {"e.npz", "e.html"}),
    ]:
        at_first_output.clear()
        with redirect_stdout(Watcher()):
            assert status_of(line) == 0
        assert files <= at_first_output[0]


def test_without_standard_error_a_warning_stays_out_of_the_json(folder, capsys):
    (folder / "reversed.csv").write_text("animal,cat\nanimal,dog\n")
    with redirect_stderr(None):
        assert status_of("info reversed.csv --json") == 0
    assert json.loads(capsys.readouterr().out)["roots"] == 2


def run_info(stdout):
    """In a real process, where Python flushes the output once more as it exits."""
    arguments = [sys.executable, "-m", "riemhbp", "info", "wordnet-mammals"]
    return subprocess.run(arguments, stdout=stdout, stderr=subprocess.PIPE, text=True)


def test_a_broken_pipe_ends_a_process_quietly():
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    with open(writing_end, "w") as pipe:
        done = run_info(pipe)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_to_a_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = run_info(full)
    assert (done.returncode, done.stderr) == (2, "Error: [Errno 28] No space left on device\n")


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [("utf-8", "犬 Käse"), ("cp1252", r"\u72ac Käse"), ("ascii", r"\u72ac K\xe4se"), ("shift_jis", r"犬 K\xe4se")],
)
def test_any_name_prints_in_any_encoding(folder, encoding, shown):
    def output_of(line):
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as stream:
            assert status_of(line) == 0
        return stream.buffer.getvalue().decode(encoding)

    rh.Embedding(["cat", "犬 Käse"], torch.eye(2) / 2, "poincare").save("e.npz")
    (folder / "tree.csv").write_text("cat,犬 Käse\n", "utf-8")
    assert output_of("nearest e.npz cat").rstrip().endswith(shown)
    assert f"1: {shown}" in output_of("info tree.csv")
    assert json.loads(output_of("nearest e.npz cat --json"))["nearest"][0]["name"] == "犬 Käse"
