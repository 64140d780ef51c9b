import pytest
from autograph_runtime.engines.numpy import arrays, loop
from autograph_runtime.engines.numpy.codegen import stragglers
from engines.running import ENGINES


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(params=["arrays", "stragglers", "large tiles"])
def strategy(request, monkeypatch):
    """Make the NumPy engine do on a few lanes what it would do on many, or after many turns."""
    monkeypatch.setattr(stragglers, "_PATIENCE", 0 if request.param == "stragglers" else 10**9)
    if request.param == "large tiles":
        monkeypatch.setattr(arrays, "_SMALL", 2)
        monkeypatch.setattr(loop, "_PACK_ARRAY", 0)


def pytest_collection_modifyitems(items):
    """Strategies are the NumPy engine's, so one run of a test is enough for any other."""

    def repeats(item):
        given = item.callspec.params if hasattr(item, "callspec") else {}
        is_other = given.get("engine", "numpy") != "numpy"
        return is_other and given.get("strategy") in ("stragglers", "large tiles")

    items[:] = [item for item in items if not repeats(item)]
