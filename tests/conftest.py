"""The model × dtype matrix.

A test that names the fixture ``model`` or ``dtype`` runs for each value. ``--manifold`` and ``--dtype`` select one
cell. A test that does not depend on an axis goes to one of its cells, so the four cells run each case exactly once.

A test that is marked ``takes_turns`` is too costly for that. Each of its other cases runs on one model and dtype, and
the remaining combinations count as slow.
"""

import gc
import os
import zlib
from collections import defaultdict

import pytest
import torch
from hypothesis import HealthCheck, settings

import riemhbp as rh

MODELS = {"poincare": rh.PoincareBall, "lorentz": rh.Lorentz}
DTYPES = {"float32": torch.float32, "float64": torch.float64}

_shared = {"deadline": None, "database": None, "derandomize": True}
_shared["suppress_health_check"] = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
settings.register_profile("quick", max_examples=20, **_shared)
settings.register_profile("long", max_examples=500, **_shared)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption("--manifold", choices=list(MODELS), help="run this model's share of the tests")
    parser.addoption("--dtype", choices=list(DTYPES), help="run this dtype's share of the tests")
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def mark_those_out_of_turn(items):
    combinations = defaultdict(list)
    for item in items:
        if item.get_closest_marker("takes_turns") and hasattr(item, "callspec"):
            others = {name: value for name, value in item.callspec.params.items() if name not in ("model", "dtype")}
            combinations[item.path, item.originalname, repr(others)].append(item)
    for turn, same_case in enumerate(combinations.values()):
        for item in same_case:
            if item is not same_case[turn % len(same_case)]:
                item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # or else each collection of garbage walks through all of torch again


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    mark_those_out_of_turn(items)

    def selected(item):
        if item.get_closest_marker("slow") and not config.option.slow:
            return False
        if item.get_closest_marker("cuda") and not torch.cuda.is_available():
            return False
        parameters = getattr(getattr(item, "callspec", None), "params", {})
        lot = zlib.crc32(item.nodeid.encode())
        model = parameters.get("model", list(MODELS)[lot % 2])
        dtype = parameters.get("dtype", list(DTYPES)[lot // 2 % 2])
        return config.option.manifold in (None, model) and config.option.dtype in (None, dtype)

    config.hook.pytest_deselected(items=[item for item in items if not selected(item)])
    items[:] = filter(selected, items)


@pytest.fixture(params=list(MODELS))
def model(request):
    """The name of a hyperbolic model."""
    return request.param


@pytest.fixture
def space(model):
    """The class of that model: ``space(c)``."""
    return MODELS[model]


@pytest.fixture(params=list(DTYPES))
def dtype(request):
    return DTYPES[request.param]


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    torch.manual_seed(0)
    monkeypatch.delenv("RIEMHBP_DATA", raising=False)
    monkeypatch.setenv("RIEMHBP_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def command(capsys):
    """Runs ``riemhbp`` in this process, and gives its status, output and error output."""
    from riemhbp.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run
