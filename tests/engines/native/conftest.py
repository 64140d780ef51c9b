import importlib.util

import pytest
from autograph_runtime.execute.planner import Plan

collect_ignore_glob = [] if importlib.util.find_spec("llvmlite") else ["*.py"]


@pytest.fixture(params=[1, 2, 4, 8])
def width(request, monkeypatch):
    from autograph_runtime.engines.native import jit, state

    monkeypatch.setattr(jit, "_forced_width", request.param)
    monkeypatch.setattr(state, "_BATCH", 1000)  # so that short arrays span several


@pytest.fixture
def given_up(monkeypatch):
    """A list of the lanes that native code hands on, which could hide a fault."""
    lanes, finish = [], Plan.finish

    def recording(self, inputs, outputs, tile, some):
        lanes.extend(some.tolist())
        return finish(self, inputs, outputs, tile, some)

    monkeypatch.setattr(Plan, "finish", recording)
    return lanes


@pytest.fixture
def cut_everywhere(monkeypatch):
    from autograph_runtime.engines.native import stages

    monkeypatch.setattr(stages, "_QUEUE_WORK", 0)
    monkeypatch.setattr(stages, "_COLUMN_WORK", 0)
