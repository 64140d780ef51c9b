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
