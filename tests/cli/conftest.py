import pytest

from tests.cli.files import write_graph


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each command runs in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def known(folder):
    """Writes the labelled graph ``known``, which trains much faster than a named one, and gives its labels."""
    return write_graph(folder / "known", "k", labelled=True)
