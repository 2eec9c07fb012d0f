import pytest

from tests.theorems.scenes import Scene


@pytest.fixture
def scene(space, dtype):
    """``scene(drawn)`` builds drawn settings on this cell's model and dtype."""
    return lambda drawn: Scene(space, dtype, *drawn)
