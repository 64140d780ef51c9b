import importlib.util

import pytest


@pytest.fixture(params=["numpy", "native"])
def engine(request):
    if request.param == "native" and not importlib.util.find_spec("llvmlite"):
        pytest.skip("llvmlite is not installed")
    return request.param
