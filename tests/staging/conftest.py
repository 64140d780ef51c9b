import importlib.util

import pytest
from autograph_runtime.engines import cuda


@pytest.fixture(params=["numpy", "native", *([] if cuda.ENGINE.obstacle() else ["cuda"])])
def engine(request):
    if request.param == "native" and not importlib.util.find_spec("llvmlite"):
        pytest.skip("llvmlite is not installed")
    return request.param
