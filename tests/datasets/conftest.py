import functools
import hashlib
import http.server
import threading

import pytest

from riemhbp.datasets import _files


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """``publish(path, content)`` makes a loopback server the source of a data file, and gives the served copy."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def add(path, content):
            file = folder / path.replace("/", "-")
            file.write_bytes(content)
            url = f"http://127.0.0.1:{server.server_port}/{file.name}"
            monkeypatch.setitem(_files.SOURCES, path, _files.Source(url, hashlib.sha256(content).hexdigest()))
            return file

        yield add
        server.shutdown()
