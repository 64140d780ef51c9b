"""What the decorator takes, and what the decorated function looks like."""

import base64
import copy
import functools
import inspect
import math
import pickle
import pydoc

import numpy as np
import pytest
from calls.support import assert_array, run_script

from autograph import Graph, autograph


@autograph(errors="raise")
def scaled(x: float, factor: float = 2.0, *, offset: float = 0.0) -> float:
    """Scale a number."""
    return x * factor + offset


class Meter:
    rate = 10

    def __init__(self, base):
        self.base = base

    @autograph
    def cost(self, units):
        return self.base + units * self.rate

    @autograph
    @classmethod
    def outer(cls, units):
        return units * cls.rate

    @classmethod
    @autograph
    def inner(cls, units):
        return units * cls.rate

    @autograph
    @staticmethod
    def static(units):
        return units * 10

    def __call__(self, units):
        return self.cost(units)


def test_name_doc_and_signature_are_kept():
    assert (scaled.__name__, scaled.__doc__) == ("scaled", "Scale a number.")
    assert scaled.__module__ == __name__
    assert inspect.signature(scaled) == inspect.signature(scaled.__wrapped__)
    assert inspect.isfunction(scaled.__wrapped__)
    assert list(inspect.signature(Meter(1).cost).parameters) == ["units"]


def test_defaults_and_keywords():
    assert_array(scaled([1, 2]), [2, 4], float)
    assert_array(scaled(offset=np.array([1, 2]), x=3), [7, 8], float)
    assert_array(autograph(lambda self: self)(self=[1]), [1], int)


def test_methods():
    meter = Meter(1)
    assert_array(meter.cost([1, 2]), [11, 21], int)
    meter.base = 2
    assert_array(meter.cost([1, 2]), [12, 22], int)
    assert_array(Meter.cost(Meter(3), [1]), [13], int)
    assert meter.cost(1) == 12 and meter.cost == meter.cost
    assert meter.cost.explain([1]).replayed == 0
    for name in "outer", "inner", "static":
        assert getattr(meter, name)([2])[0] == getattr(Meter, name)([2])[0] == 20


def test_other_callables():
    assert autograph(functools.partial(scaled.__wrapped__, factor=3))([1])[0] == 3
    assert autograph(Meter(1))([1])[0] == autograph(Meter(1).cost)([1])[0] == 11
    assert autograph(math.sqrt)([4])[0] == 2


def test_decorating_again_changes_only_the_given_options():
    masking = autograph(lambda x: 1 / x, errors="mask")
    again = autograph(masking, threads=1)
    assert again.__wrapped__ is masking.__wrapped__
    assert again([0, 1]).tolist() == [None, 1]


def test_only_callables_are_taken():
    with pytest.raises(TypeError, match="takes a function, not str"):
        autograph("native")


def test_graph_is_a_fresh_trace():
    graph = scaled.graph(np.ones(3), 2.0)
    assert isinstance(graph, Graph) and graph is not scaled.graph(np.ones(3), 2.0)
    assert {"Mul", "Add"} <= {op.type for op in graph.operations}


def test_graph_specialises_where_a_call_would():
    graph = autograph(lambda x, n: x + (np.eye(n) + x)[0, 0]).graph([1], 3)
    assert "Bail" not in {op.type for op in graph.operations}


def test_pickling():
    assert pickle.loads(pickle.dumps(scaled)) is copy.deepcopy(scaled) is scaled
    assert pickle.loads(pickle.dumps(Meter(1).cost))([1])[0] == 11
    root = pickle.loads(pickle.dumps(autograph(math.sqrt, errors="mask", otypes="f")))
    assert root([4, -1]).tolist() == [2, None] and root([4]).dtype == "f4"


def test_a_scripts_function_pickles(tmp_path):
    source = """
        import pickle
        from autograph import autograph

        @autograph(fallback="error")
        def double(x):
            return 2 * x

        print(pickle.loads(pickle.dumps(double))([1, 2]))
    """
    assert run_script(tmp_path, source) == "[2 4]"


def test_a_notebooks_function_stays_vectorized_in_another_process(tmp_path):
    pytest.importorskip("cloudpickle")
    notebook = """
        import linecache, pathlib, cloudpickle
        from autograph import autograph

        cells = [
            "def less(n):\\n    return n - 1\\n",
            "@autograph(fallback='error')\\ndef f(n):\\n    return n * f(less(n)) if n else 1\\n",
        ]
        for number, cell in enumerate(cells):
            name = f"<cell-{number}>"
            linecache.cache[name] = (len(cell), None, cell.splitlines(True), name)
            exec(compile(cell, name, "exec"))
        pathlib.Path("saved").write_bytes(cloudpickle.dumps(f))
    """
    worker = """
        import pathlib, pickle
        f = pickle.loads(pathlib.Path("saved").read_bytes())
        print(f.__qualname__, f([3, 4]))
    """
    run_script(tmp_path, notebook)
    assert run_script(tmp_path, worker) == "f [ 6 24]"


# autograph(colorsys.rgb_to_hsv, otypes="fff", threads=1, fallback="error"), as 0.1.0 pickles it.
STORED_PICKLE = (
    "gASVrgEAAAAAAACMEmF1dG9ncmFwaC5mdW5jdGlvbpSMClZlY3Rvcml6ZWSUk5QpgZQojBJhdXRvZ3JhcGgucGlj"
    "a2xpbmeUjAxfd2l0aF9zb3VyY2WUk5SMCGNvbG9yc3lzlIwKcmdiX3RvX2hzdpSTlH2UfZSHlFKUjBlhdXRvZ3Jh"
    "cGhfcnVudGltZS5jb250ZXh0lIwHT3B0aW9uc5STlCmBlH2UKIwHdGhyZWFkc5RLAYwIZmFsbGJhY2uUjAVlcnJv"
    "cpR1YowVYXV0b2dyYXBoLmNvbnZlbnRpb25zlIwLQ29udmVudGlvbnOUk5QpgZR9lCiMBm90eXBlc5SMBW51bXB5"
    "lIwFZHR5cGWUk5SMAmY0lImIh5RSlChLA4wBPJROTk5K/////0r/////SwB0lGJoIWghh5SMCGV4Y2x1ZGVklCiR"
    "lIwJc2lnbmF0dXJllE6MBmlucHV0c5RdlIwHb3V0cHV0c5RdlIwMcmV0dXJuc19yb3dzlImMDnNoYXBlc19yZXN1"
    "bHRzlIh1Yn2UKIwIX19uYW1lX1+UaAiMDF9fcXVhbG5hbWVfX5RoCHV0lGIu"
)


def test_a_stored_pickle_still_opens():
    hue, _, value = pickle.loads(base64.b64decode(STORED_PICKLE))([0.0, 0.5], 1.0, 0.0)
    assert (hue.dtype, hue[1], value.tolist()) == (np.float32, 0.25, [1.0, 1.0])


@pytest.mark.parametrize("head", ["class Out(NamedTuple):", "@dataclass\nclass Out:"])
def test_a_scripts_record_stays_vectorized_in_another_process(tmp_path, head):
    pytest.importorskip("cloudpickle")
    script = f"""
import pathlib, cloudpickle
from dataclasses import dataclass
from typing import NamedTuple
from autograph import autograph
{head}
    a: float
@autograph(fallback="error")
def f(x):
    return Out(x * 1.0)
pathlib.Path("saved").write_bytes(cloudpickle.dumps(f))
"""
    run_script(tmp_path, script)
    (tmp_path / "script.py").unlink()
    worker = "import pickle; print(pickle.load(open('saved', 'rb'))([3]).a)"
    assert run_script(tmp_path, worker) == "[3.]"


@pytest.mark.parametrize("function", [scaled, autograph(lambda x: x)])
def test_help_mentions_arrays_and_explain(function):
    page = pydoc.render_doc(function)
    assert "an array" in page and page.count("`explain`") == 1
    assert (function.__wrapped__.__doc__ or "") in page
