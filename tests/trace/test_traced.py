"""The graphs of traced functions, as text, as DOT and from the command line."""

import math
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pytest

from autograph import (
    Assert,
    Graph,
    autograph,
    cond,
    control_dependencies,
    identity,
    name_scope,
    placeholder,
    while_loop,
)
from autograph.cli import main

AWKWARD = 'say "hi" {x}\n\\N <b> &amp; }'


def residual(anomaly, e):
    return anomaly - e * math.sin(anomaly)


def kepler(mean, e):
    assert 0.0 <= e < 1.0
    anomaly = mean
    for _ in range(50):
        step = (residual(anomaly, e) - mean) / (1.0 - e * math.cos(anomaly))
        anomaly -= step
        if abs(step) < 1e-12:
            break
    return anomaly


def graph_of(function, *args):
    return autograph(function).graph(*args)


def test_callees_branches_and_loops_open_scopes():
    graph, line = graph_of(kepler, np.ones(2), np.zeros(2)), kepler.__code__.co_firstlineno
    (sine,) = (op for op in graph.operations if op.type == "Sin")
    assert sine.name == f"kepler/while_{line + 3}/body/residual/Sin"
    assert sine.source == (__file__, residual.__code__.co_firstlineno + 1)
    assert sine.while_context.op.type == "While"
    assert {"Assert", "Cond", "While", "Placeholder"} <= {op.type for op in graph.operations}
    assert "Sin(%" in str(graph) and sine.name in str(graph)


def test_what_cannot_be_staged_is_a_bail_and_a_raise_is_a_raise():
    def noisy(x):
        if x > 1:
            print(x)
        if x < 0:
            raise ValueError(x)
        return x

    stops = [op.type for op in graph_of(noisy, np.ones(2)).operations if "cause" in op.attrs]
    assert stops == ["Bail", "Raise"]


def test_every_check_of_a_traced_function_runs_in_order():
    @autograph(fallback="error")
    def checked(x):
        with name_scope("safe"):
            check = Assert(x != 1, "first")
            Assert(x < 1, "second")
            with control_dependencies([check]):
                y = identity(x * 2)
        return while_loop(
            lambda v: v < 5, lambda v: (cond(v < 0, lambda: -v, lambda: v + 2),), [y]
        )[0]

    assert checked(np.array([0, -3])).tolist() == [6, 6]
    assert "checked/safe/Identity" in [op.name for op in checked.graph(np.arange(2)).operations]
    for x, message in [(1, "first"), (2, "second")]:
        with pytest.raises(AssertionError, match=message):
            checked(np.array([0, x]))


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_clusters_and_keeps_text_as_text():
    with Graph() as by_hand:
        Assert(placeholder(float, name='a"{b}') > 0, AWKWARD)

    def labelled(x):
        return str(x) + 'say "hi" {x}\n\\N <b> &amp; }'

    def texts(graph):
        svg = subprocess.run(["dot", "-Tsvg"], input=graph.to_dot(), text=True, capture_output=True)
        assert (svg.returncode, svg.stderr) == (0, "")
        return [node.text for node in ET.fromstring(svg.stdout).iter() if node.tag.endswith("text")]

    assert 'a"{b}: float' in texts(by_hand)
    assert any(
        '"hi"' in text and "&amp; }" in text for text in texts(graph_of(labelled, np.ones(1)))
    )
    drawn = graph_of(kepler, np.ones(2), np.zeros(2))
    assert "for _ in range(50):" in texts(drawn) and "subgraph cluster_" in drawn.to_dot()


class TestCommands:
    @pytest.fixture
    def run(self, tmp_path, monkeypatch, capsys):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.path", [*sys.path])
        (tmp_path / "pipes_model.py").write_text(
            "from autograph import autograph\n"
            "print('loading')\n"
            "@autograph\n"
            "def loss(flow, bends, unit='m'):\n"
            "    if unit == 'ft':\n"
            "        print('converting')\n"
            "    return flow * (bends * bends)\n"
        )

        def run(*argv):
            return main(argv), *capsys.readouterr()

        return run

    @pytest.mark.parametrize(
        ("flags", "start"),
        [((), "flow: float = Placeholder"), (("--dot",), "digraph {"), (("--program",), "def ")],
    )
    def test_graph(self, run, flags, start):
        status, out, _ = run("graph", "pipes_model.py:loss", "--args", "float,int", *flags)
        assert status == 0 and out.startswith(start)

    def test_explain_names_the_lines_that_would_replay(self, run):
        _, out, _ = run("explain", "pipes_model.py:loss", "--args", "float,int,unit='ft'")
        assert "pipes_model.py:6: print" in out and "print('converting')" in out
        _, out, _ = run("explain", "pipes_model.py:loss", "--args", "float,int")
        assert "pipes_model.py:7: an integer does not fit" in out
        _, out, _ = run("explain", "pipes_model.py:loss", "--args", "float,float")
        assert out == "loss: every line is vectorized\n"

    def test_explain_tells_replay_from_another_trace(self, run, tmp_path):
        (tmp_path / "facts.py").write_text("def f(n):\n    return 1 if n < 2 else n * f(n - 1)\n")
        _, out, _ = run("explain", f"{tmp_path / 'facts.py'}:f", "--args", "int")
        replayed, retraced = out.split("another trace")
        assert "recursion goes more than 200" in replayed and "64 bits" not in replayed
        assert "facts.py:2: an integer does not fit in 64 bits" in retraced

    def test_explain_names_the_lines_that_call_python(self, run, tmp_path):
        (tmp_path / "gammas.py").write_text("import math\ndef f(x):\n    return math.gamma(x)\n")
        _, out, _ = run("explain", f"{tmp_path / 'gammas.py'}:f", "--args", "float")
        assert "gammas.py:3: gamma is called in Python" in out and "every line" not in out

    @pytest.mark.parametrize("command", ["graph", "explain"])
    def test_a_file_with_a_long_ladder(self, run, tmp_path, command):
        arms = "".join(f"    elif x == {n}:\n        x = {n * n}\n" for n in range(400))
        path = tmp_path / f"ladder_{command}.py"
        path.write_text(f"def f(x):\n    if x < 0:\n        x = 0\n{arms}    return x\n")
        status, out, errors = run(command, f"{path}:f", "--args", "int")
        assert (status, errors) == (0, "") and out

    @pytest.mark.parametrize(
        ("target", "args", "message"),
        [
            ("pipes_model.py", "float", "name a function"),
            ("absent.py:loss", "float", "cannot read absent.py"),
            ("pipes_model.py:gain", "float", "no function named gain"),
            ("pipes_model.py:loss", "float", "missing a required argument: 'bends'"),
            ("pipes_model.py:loss", "float,real", "real in --args is not a literal"),
            ("pipes_model.py:loss", "float,,", "is not a list of arguments"),
        ],
    )
    def test_a_mistake_gets_one_line(self, run, target, args, message):
        status, out, err = run("graph", target, "--args", args)
        assert (status, out) == (1, "") and message in err.splitlines()[-1]
