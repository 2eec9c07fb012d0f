import pytest

import riemhbp as rh


@pytest.fixture
def read(tmp_path):
    def run(content, name="tree.csv", **options):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return rh.read_hierarchy(file, **options)

    return run
