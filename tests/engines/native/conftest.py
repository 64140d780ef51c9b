import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("llvmlite") else ["*.py"]


@pytest.fixture(params=[2, 4, 8])
def width(request, monkeypatch):
    from autograph_runtime.engines.native import jit

    monkeypatch.setattr(jit, "_forced_width", request.param)


@pytest.fixture
def given_up(monkeypatch):
    """A list of the lanes that native code leaves to the NumPy engine, which could hide a fault."""
    from autograph_runtime.engines.native.program import NativeProgram

    lanes, finish = [], NativeProgram._finish

    def recording(self, inputs, outputs, tile, some):
        lanes.extend(set(some.tolist()))
        finish(self, inputs, outputs, tile, some)

    monkeypatch.setattr(NativeProgram, "_finish", recording)
    return lanes


@pytest.fixture
def cut_everywhere(monkeypatch):
    from autograph_runtime.engines.native import stages

    monkeypatch.setattr(stages, "_QUEUE_WORK", 0)
    monkeypatch.setattr(stages, "_COLUMN_WORK", 0)
