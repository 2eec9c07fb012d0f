import errno
import resource
import signal
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
import torch

import riemhbp as rh
from riemhbp._io.atomic import replacing
from riemhbp._io.checkpoint import Checkpoint


def write(path, content=b"new"):
    with replacing(path) as stream:
        stream.write(content)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "kept.bin"
    path.write_bytes(b"old")
    return path


def assert_untouched(file):
    assert list(file.parent.iterdir()) == [file]
    assert file.read_bytes() == b"old"


@contextmanager
def room_for(size):
    """As on a full disk, the system refuses to write past this size."""
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_a_replaced_file_keeps_its_mode_and_its_draft_has_it_too(file, mode):
    file.chmod(mode)
    with replacing(file) as stream:
        assert {stat.S_IMODE(path.stat().st_mode) for path in file.parent.iterdir()} == {mode}
        stream.write(b"new")
    assert (file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (b"new", mode)


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(rh.InputError, match=r"kept\.bin: the file is read-only"):
        write(file)
    assert_untouched(file)


@pytest.mark.parametrize("size", [200, 200_000], ids=["fails on flushing", "fails on writing"])
def test_a_full_disk_is_reported_with_the_files_name(file, size):
    with pytest.raises(OSError, match=r"Cannot write .*kept\.bin: File too large") as caught, room_for(100):
        write(file, bytes(size))
    assert caught.value.errno == errno.EFBIG
    assert_untouched(file)


@pytest.mark.parametrize("room", [10, 5000, 300_000])
def test_a_checkpoint_on_a_full_disk_gives_its_path_and_the_cause(tmp_path, room):
    checkpoint = Checkpoint(tmp_path / "run.pt", False, lambda: ({}, {}))
    with pytest.raises(OSError, match=r"Cannot write .*run\.pt: File too large"), room_for(room):
        checkpoint.save(lambda: {"weights": torch.ones(100_000)}, last=True)
    assert list(tmp_path.iterdir()) == []


def test_an_error_about_another_file_keeps_its_own_message(file):
    with pytest.raises(FileNotFoundError, match="absent"), replacing(file):
        (file.parent / "absent").read_bytes()
    assert_untouched(file)


def test_sigterm_while_saving_leaves_no_draft(file):
    program = """
import signal, sys
from riemhbp._io.atomic import replacing
with replacing(sys.argv[1]) as stream:
    stream.write(b"new")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", program, file]).returncode == -signal.SIGTERM
    assert_untouched(file)


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_saving_leaves_the_programs_own_handler(file, handler):
    before = signal.signal(signal.SIGTERM, handler)
    write(file)
    assert signal.signal(signal.SIGTERM, before) == handler


def test_another_thread_can_save(file):
    thread = threading.Thread(target=write, args=[file])
    thread.start()
    thread.join()
    assert file.read_bytes() == b"new"
